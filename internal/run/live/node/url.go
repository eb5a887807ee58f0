package node

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"
)

// ParseURL returns the address and the credentials in a redis://, rediss:// or
// unix:// URL. Its error never quotes the URL, in which a mistyped password
// could be anywhere.
func ParseURL(text string) (redis.Options, error) {
	u, err := url.Parse(text)
	// An unescaped / ? or # in a password leaves the @ outside the authority.
	if err != nil || u.Opaque != "" || u.Fragment != "" || strings.Contains(u.RawQuery, "@") || u.Host == "" && u.Scheme != "unix" {
		return redis.Options{}, errURL
	}
	for name := range u.Query() {
		if name != "skip_verify" && name != "db" && name != masterOption {
			return redis.Options{}, errors.New("the only options are skip_verify, db and master_name: the scenario sets the client's timeouts")
		}
	}
	o, err := redis.ParseURL(without(u, masterOption).String())
	if err != nil {
		return redis.Options{}, errURL
	}
	return redis.Options{
		Network: o.Network, Addr: o.Addr, DB: o.DB, TLSConfig: o.TLSConfig,
		Username: o.Username, Password: o.Password, AuthEmptyPassword: true,
	}, nil
}

// masterOption names the primary in a sentinel's URL, as it does for go-redis.
const masterOption = "master_name"

func without(u *url.URL, option string) *url.URL {
	query := u.Query()
	query.Del(option)
	u.RawQuery = query.Encode()
	return u
}

var errURL = errors.New("want redis://[user:password@]host:port[/db], or rediss:// for TLS, with any of / ? # % in the password percent-encoded")

// parsed is for a URL that ParseURL has accepted.
func parsed(text string) *url.URL {
	u, err := url.Parse(text)
	if err != nil {
		return new(url.URL)
	}
	return u
}

// WithoutPassword returns a valid URL as it may be shown.
func WithoutPassword(text string) string {
	u := parsed(text)
	if password, _ := u.User.Password(); password != "" {
		if u.User = url.User(u.User.Username()); u.User.Username() == "" {
			u.User = nil
		}
	}
	return u.String()
}

// WithPassword adds a password to a valid URL that has none. It reports false if
// a lone word is left before the @, which redis-cli would take for a password and
// go-redis for a user.
func WithPassword(text, password string) (string, bool) {
	u := parsed(text)
	if _, has := u.User.Password(); has || password == "" {
		return text, has || u.User == nil
	}
	u.User = url.UserPassword(u.User.Username(), password)
	return u.String(), true
}

// AddrOf returns the address in a valid URL.
func AddrOf(text string) string {
	options, _ := ParseURL(text)
	return options.Addr
}

// MasterOf returns the name of the primary in a sentinel's URL, or "".
func MasterOf(text string) string { return parsed(text).Query().Get(masterOption) }

// WithAddr returns a valid URL for another server of the same deployment.
func WithAddr(text, addr string) string {
	u := without(parsed(text), masterOption)
	if u.Scheme == "unix" {
		return Through(text, addr)
	}
	u.Host = addr
	return u.String()
}

// OrHostOf completes an announced address that has no host, which means that of its announcer.
func OrHostOf(announcer, addr string) string {
	if host, port, _ := net.SplitHostPort(addr); host == "" {
		host, _, _ = net.SplitHostPort(announcer)
		return net.JoinHostPort(host, port)
	}
	return addr
}

// forSentinel returns a valid URL with no database, and perhaps with no credentials.
func forSentinel(text string, credentials bool) string {
	u := without(parsed(text), "db")
	if u.Scheme != "unix" {
		u.Path = ""
	}
	if !credentials {
		u.User = nil
	}
	return u.String()
}

// Through returns the URL that reaches the same database as the same user, by
// way of a proxy that speaks plain TCP.
func Through(text, proxy string) string {
	u := url.URL{Scheme: "redis", User: parsed(text).User, Host: proxy}
	if options, _ := ParseURL(text); options.DB != 0 {
		u.Path = "/" + strconv.Itoa(options.DB)
	}
	return u.String()
}

// Censor returns a replacer that hides the passwords of valid URLs: as they were
// typed, decoded, and encoded again.
func Censor(urls []string) *strings.Replacer {
	var secrets, pairs []string
	for _, text := range urls {
		if password, _ := parsed(text).User.Password(); password != "" {
			_, typed, _ := strings.Cut(text[strings.Index(text, "//"):strings.LastIndex(text, "@")], ":")
			secrets = append(secrets, typed, password, url.UserPassword("", password).String()[1:], url.QueryEscape(password))
		}
	}
	// One password may be the start of another.
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, secret := range secrets {
		pairs = append(pairs, secret, "xxxxx")
	}
	return strings.NewReplacer(pairs...)
}
