package node

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"

	"github.com/redis/go-redis/v9"
)

const (
	masterName = "lockbench"
	sentinels  = 3
	quorum     = 2
)

// The time, in milliseconds, after which a sentinel takes a silent server for dead. It is
// short only during an election, so that a busy machine starts none.
const (
	calmDownAfter  = 3_600_000
	alertDownAfter = 300
)

// formSentinel gives the first member its replica, and has three sentinels watch the two.
func (d *Deployment) formSentinel(ctx context.Context) error {
	primary := d.members[0]
	if err := errors.Join(primary.partner.replicate(ctx, primary.announced), primary.awaitReplica(ctx)); err != nil {
		return err
	}
	host, port, _ := net.SplitHostPort(primary.announced)
	config := fmt.Sprintf("sentinel monitor %s %s %s %d\nsentinel down-after-milliseconds %[1]s %[5]d\nsentinel failover-timeout %[1]s 4000\n",
		masterName, host, port, quorum, calmDownAfter)
	for i := range sentinels {
		file := filepath.Join(d.dir, "sentinel-"+strconv.Itoa(i)+".conf")
		if err := os.WriteFile(file, []byte(config), 0o600); err != nil {
			return err
		}
		s, err := start(ctx, d.supply.program, "+monitor", func(port string) []string {
			return []string{file, "--sentinel", "--bind", loopback, "--port", port, "--dir", d.dir}
		})
		if err != nil {
			return err
		}
		d.sentinels, d.servers[s.addr()], d.Seeds = append(d.sentinels, s), s, append(d.Seeds, s.URL)
	}
	d.Master = masterName
	return d.awaitSentinels(ctx)
}

// awaitSentinels returns once each sentinel, if there are any, knows the others and has a replica that it could promote.
func (d *Deployment) awaitSentinels(ctx context.Context) error {
	return pollAll(ctx, "the sentinels did not find one another and the replica", d.sentinels, func(s *Server) (bool, error) {
		others, othersErr := s.askSentinel(ctx, "sentinels", masterName)
		replicas, err := s.askSentinel(ctx, "replicas", masterName)
		return len(others) == sentinels-1 && len(replicas) == 1 && replicas[0]["flags"] == "slave" && replicas[0]["master-link-status"] == "ok",
			errors.Join(othersErr, err)
	})
}

// askSentinel runs a subcommand of SENTINEL that lists servers, and returns the fields of each.
func (s *Server) askSentinel(ctx context.Context, args ...any) ([]map[string]string, error) {
	cmd := redis.NewMapStringStringSliceCmd(ctx, append([]any{"sentinel"}, args...)...)
	_ = s.Client.Process(ctx, cmd)
	return cmd.Result()
}

// primaryOf asks a sentinel for the address of a primary.
func (s *Server) primaryOf(ctx context.Context, master string) (string, error) {
	addr, err := s.Client.Do(ctx, "sentinel", "get-master-addr-by-name", master).StringSlice()
	if errors.Is(err, redis.Nil) || err == nil && len(addr) != 2 {
		return "", fmt.Errorf("the sentinel watches no primary named %q", master)
	} else if err != nil {
		return "", err
	}
	return net.JoinHostPort(addr[0], addr[1]), nil
}

// setDownAfter changes only a quorum of the sentinels. Then at most two stand for
// election, and the vote cannot be tied.
func (d *Deployment) setDownAfter(ctx context.Context, milliseconds int) (err error) {
	for _, s := range d.sentinels[:quorum] {
		err = errors.Join(err, s.Client.Do(ctx, "sentinel", "set", masterName, "down-after-milliseconds", milliseconds).Err())
	}
	return err
}

// electBySentinels returns once every sentinel names the partner of a primary that is cut off.
func (d *Deployment) electBySentinels(ctx context.Context, old *member) error {
	if err := d.setDownAfter(ctx, alertDownAfter); err != nil {
		return err
	}
	// The sentinels must be calm again before they watch the new primary, whose connections they have just closed.
	err := poll(ctx, "the sentinels elected no primary", func() (bool, error) {
		promoted, _ := old.partner.says(ctx, "role:master")
		return promoted, nil
	})
	if err = errors.Join(err, d.setDownAfter(ctx, calmDownAfter)); err != nil {
		return err
	}
	return pollAll(ctx, "the sentinels did not announce their new primary", d.sentinels, func(s *Server) (bool, error) {
		addr, err := s.primaryOf(ctx, masterName)
		return addr == old.partner.announced, err
	})
}
