package node

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

// Keys selects the keys of one run. Its prefix holds no glob character, and is
// too random for another's key to hold it by chance.
type Keys struct {
	// Prefix may follow a prefix of a lock library's own.
	Prefix string
	// Only, if set, narrows the selection.
	Only func(key string) bool
}

// each runs a command on each key. In a cluster, no command may name keys of several slots.
func (s *Server) each(ctx context.Context, keys Keys, command func(pipe redis.Pipeliner, key string)) error {
	// SCAN may return a key twice.
	seen := map[string]bool{}
	for cursor := uint64(0); ; {
		batch, next, err := s.Client.Scan(ctx, cursor, "*"+keys.Prefix+"*", 1000).Result()
		pipe := s.Client.Pipeline()
		for _, key := range batch {
			if !seen[key] && strings.Contains(key, keys.Prefix) && (keys.Only == nil || keys.Only(key)) {
				if s.inCluster {
					pipe.Do(ctx, "asking") // The key's slot may be on its way here.
				}
				command(pipe, key)
			}
			seen[key] = true
		}
		if err == nil {
			_, err = pipe.Exec(ctx)
		}
		if cursor = next; err != nil || cursor == 0 {
			return err
		}
	}
}

// Find returns the least of the keys, or "".
func (s *Server) Find(ctx context.Context, keys Keys) (least string, err error) {
	err = s.each(ctx, keys, func(_ redis.Pipeliner, key string) { least = min(cmp.Or(least, key), key) })
	return least, err
}

// Delete removes keys.
func (s *Server) Delete(ctx context.Context, keys Keys) error {
	return s.each(ctx, keys, func(pipe redis.Pipeliner, key string) { pipe.Del(ctx, key) })
}

// A PEXPIRE of zero or less deletes its key.
const ageScript = `
local left = redis.call('pttl', KEYS[1])
if left >= 0 then redis.call('pexpire', KEYS[1], string.format('%d', left - ARGV[1])) end
return 0`

// Age brings the expiry of keys nearer, as a jump of the server's clock would.
func (s *Server) Age(ctx context.Context, keys Keys, by time.Duration) error {
	return s.each(ctx, keys, func(pipe redis.Pipeliner, key string) { pipe.Eval(ctx, ageScript, []string{key}, by.Milliseconds()) })
}

// empty removes all keys and scripts from a server of our own.
func (s *Server) empty(ctx context.Context) error {
	return errors.Join(s.Client.ScriptFlush(ctx).Err(), s.Client.FlushAll(ctx).Err())
}
