// Package postgres provides the PostgreSQL server of live runs: a throw-away one, or the
// user's. Each run has a schema of its own there, and touches nothing else.
package postgres

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgxpool"
)

// patience is how long the harness waits for the server before it gives up.
const patience = 30 * time.Second

// Server is a PostgreSQL server. It is safe for concurrent use.
type Server struct {
	// URL may hold a password.
	URL string
	// Version is such as "PostgreSQL 15.8".
	Version string
	// Pool is the harness's own, and passes no link.
	Pool *pgxpool.Pool
	// stop is nil for a server of the user's.
	stop func()
}

var errURL = errors.New("want postgres://user:password@host:port/database for one host, with any of / ? # % @ in the password percent-encoded")

// ParseURL reads a URL, with the usual PG variables and files for what it leaves out. Its
// error never quotes the URL, in which a mistyped password could be anywhere.
func ParseURL(text string) (*pgxpool.Config, error) {
	u, err := url.Parse(text)
	// An unescaped / ? or # in a password leaves the @ outside the authority.
	if err != nil || !strings.HasPrefix(text, u.Scheme+"://") || u.Scheme != "postgres" && u.Scheme != "postgresql" ||
		u.Fragment != "" || strings.Contains(u.Path+u.RawQuery, "@") {
		return nil, errURL
	}
	for option := range u.Query() {
		if strings.Contains(strings.ToLower(option), "password") {
			return nil, errors.New("no option may hold a password: put it before the @, or set PGPASSWORD")
		}
	}
	config, err := pgxpool.ParseConfig(text)
	if err != nil {
		return nil, fmt.Errorf("%w, and with only options that pgx can use", errURL)
	}
	c := config.ConnConfig
	if slices.ContainsFunc(c.Fallbacks, func(f *pgconn.FallbackConfig) bool { return f.Host != c.Host || f.Port != c.Port }) {
		return nil, errURL
	}
	if c.ConnectTimeout == 0 {
		c.ConnectTimeout = patience
	}
	c.DefaultQueryExecMode, c.RuntimeParams["application_name"] = pgx.QueryExecModeExec, "lockbench"
	return config, nil
}

// Connect returns the server at a URL, for so many runs at once.
func Connect(ctx context.Context, url string, runs int) (*Server, error) {
	config, err := ParseURL(url)
	if err != nil {
		return nil, err
	}
	config.MaxConns = int32(2 * runs) // A run pings while it audits.
	s := &Server{URL: url}
	if s.Pool, err = pgxpool.NewWithConfig(ctx, config); err != nil {
		return nil, err
	}
	if err := s.Pool.QueryRow(ctx, "SELECT 'PostgreSQL ' || split_part(current_setting('server_version'), ' ', 1)").Scan(&s.Version); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// CreateSchema makes a schema, which must be new.
func (s *Server) CreateSchema(ctx context.Context, name string) error {
	return s.exec(ctx, "CREATE SCHEMA "+pgx.Identifier{name}.Sanitize())
}

// DropSchema removes a schema with all that is in it.
func (s *Server) DropSchema(ctx context.Context, name string) error {
	return s.exec(ctx, "DROP SCHEMA IF EXISTS "+pgx.Identifier{name}.Sanitize()+" CASCADE")
}

// Ping returns once the server has answered.
func (s *Server) Ping(ctx context.Context) error { return s.exec(ctx, "SELECT 1") }

// exec goes on after an interruption, so that the harness knows what it has to clean up.
func (s *Server) exec(ctx context.Context, statement string) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	_, err := s.Pool.Exec(ctx, statement)
	return err
}

// Dial opens a connection, with TLS if the URL asks for it. It does not log in.
func (s *Server) Dial(ctx context.Context) (conn net.Conn, err error) {
	c := s.Pool.Config().ConnConfig
	network, addr := pgconn.NetworkAddress(c.Host, c.Port)
	for _, way := range append([]*pgconn.FallbackConfig{{TLSConfig: c.TLSConfig}}, c.Fallbacks...) {
		if conn, err = c.DialFunc(ctx, network, addr); err != nil || way.TLSConfig == nil {
			return conn, err
		}
		secure := tls.Client(conn, way.TLSConfig)
		if c.SSLNegotiation != "direct" {
			err = askForTLS(conn)
		}
		if err == nil {
			if err = secure.HandshakeContext(ctx); err == nil {
				return secure, nil
			}
		}
		_ = conn.Close()
	}
	return nil, err
}

func askForTLS(conn net.Conn) error {
	request, _ := new(pgproto3.SSLRequest).Encode(nil)
	if _, err := conn.Write(request); err != nil {
		return err
	}
	var answer [1]byte
	if _, err := io.ReadFull(conn, answer[:]); err != nil || answer[0] == 'S' {
		return err
	}
	return errors.New("the server refused TLS")
}

// Close hangs up, and ends the server and removes its files if Start started it.
func (s *Server) Close() {
	if s.Pool.Close(); s.stop != nil {
		s.stop()
	}
}
