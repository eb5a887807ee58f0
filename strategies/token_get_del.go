package strategies

import (
	"context"
	"errors"

	"github.com/redis/go-redis/v9"
)

// token-get-del checks its token before it deletes, but in a separate command.
// It is not for production: the lock can change hands between the two.
func init() {
	register(60, Strategy{
		Name:      "token-get-del",
		Summary:   "A token, released by GET, a comparison and DEL",
		Flaw:      "the lock can change hands between GET and DEL",
		Kind:      Fixed,
		Nodes:     1,
		NewLocker: lease{value: randomToken, release: getThenDel}.locker,
	})
}

func getThenDel(ctx context.Context, k ownedKey) error {
	owner, err := k.node.Get(ctx, k.key).Result()
	if err != nil && !errors.Is(err, redis.Nil) {
		return err
	}
	if owner != k.value {
		return ErrNotHeld
	}
	return del(ctx, k)
}
