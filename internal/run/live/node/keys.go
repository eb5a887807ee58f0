package node

import (
	"context"
	"slices"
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

func (s *Server) each(ctx context.Context, keys Keys, do func(batch []string) error) error {
	// SCAN may return a key twice.
	seen := map[string]bool{}
	for cursor := uint64(0); ; {
		batch, next, err := s.Client.Scan(ctx, cursor, "*"+keys.Prefix+"*", 1000).Result()
		batch = slices.DeleteFunc(batch, func(key string) bool {
			skip := seen[key] || !strings.Contains(key, keys.Prefix) || keys.Only != nil && !keys.Only(key)
			seen[key] = true
			return skip
		})
		if err == nil && len(batch) > 0 {
			err = do(batch)
		}
		if cursor = next; err != nil || cursor == 0 {
			return err
		}
	}
}

// Delete removes keys.
func (s *Server) Delete(ctx context.Context, keys Keys) error {
	return s.each(ctx, keys, func(batch []string) error { return s.Client.Del(ctx, batch...).Err() })
}

// A PEXPIRE of zero or less deletes its key.
const ageScript = `
for _, key in ipairs(KEYS) do
  local left = redis.call('pttl', key)
  if left >= 0 then redis.call('pexpire', key, string.format('%d', left - ARGV[1])) end
end`

// Age brings the expiry of keys nearer, as a jump of the server's clock would.
func (s *Server) Age(ctx context.Context, keys Keys, by time.Duration) error {
	return s.each(ctx, keys, func(batch []string) error {
		if err := s.Client.Eval(ctx, ageScript, batch, by.Milliseconds()).Err(); err != redis.Nil { //nolint:errorlint // It is never wrapped.
			return err
		}
		return nil
	})
}
