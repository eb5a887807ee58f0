package node

import (
	"cmp"
	"errors"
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
		if name != "skip_verify" && name != "db" {
			return redis.Options{}, errors.New("the only options are skip_verify and db: the scenario sets the client's timeouts")
		}
	}
	o, err := redis.ParseURL(text)
	if err != nil {
		return redis.Options{}, errURL
	}
	return redis.Options{
		Network: o.Network, Addr: o.Addr, DB: o.DB, TLSConfig: o.TLSConfig,
		Username: o.Username, Password: o.Password, AuthEmptyPassword: true,
	}, nil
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
