package child

import (
	"context"
	"net"
	"net/netip"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/lockbench/lockbench/internal/run"
	"github.com/lockbench/lockbench/internal/run/live/postgres"
	"github.com/lockbench/lockbench/internal/run/wire"
)

// openPool connects each worker to PostgreSQL, where it sees only the run's schema.
func (s *server) openPool(to wire.Endpoint, url string) (*pgxpool.Pool, error) {
	config, err := postgres.ParseURL(url)
	if err != nil {
		return nil, err
	}
	c := config.ConnConfig
	dial := c.DialFunc
	c.RuntimeParams["search_path"], to.Dial = s.setup.Schema(), dial
	if s.Direct {
		to.Dial = func(ctx context.Context, network, addr string) (net.Conn, error) {
			conn, err := dial(ctx, network, addr)
			if err != nil {
				return nil, err
			}
			return &directConn{Conn: conn, server: s, node: to.Node}, nil
		}
	} else {
		// The link must read the traffic, so TLS starts only on its far side.
		link := netip.MustParseAddrPort(to.Addrs[0])
		c.Host, c.Port, c.TLSConfig, c.Fallbacks, c.SSLNegotiation = link.Addr().String(), link.Port(), nil, nil, ""
	}
	workers := int(s.Scenario.Workers)
	if s.Server == run.Newcomer {
		workers = 1
	}
	return wire.NewPool(s.life, config, to, workers)
}
