// go-zero 1.11.0: its circuit breaker counts NOSCRIPT as a failure of Redis. So a burst of
// lock calls on a server that has not seen the scripts opens it. It then drops releases,
// and those locks stay until they expire.
//
//	go run . HOST:PORT
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"sync"
	"sync/atomic"

	goredis "github.com/redis/go-redis/v9"
	"github.com/zeromicro/go-zero/core/breaker"
	"github.com/zeromicro/go-zero/core/logx"
	"github.com/zeromicro/go-zero/core/stores/redis"
)

func main() {
	if len(os.Args) != 2 {
		panic("give the HOST:PORT of a scratch Redis server")
	}
	logx.Disable()
	admin := goredis.NewClient(&goredis.Options{Addr: os.Args[1]})
	// DisableIdentity rules out the one cause of an open breaker that go-zero documents.
	store := redis.MustNewRedis(redis.RedisConf{Host: os.Args[1], Type: redis.NodeType, DisableIdentity: true})

	// The breaker drops calls at random, so it may take more than one burst.
	for burst := range 50 {
		// A restart or a failover empties the script cache too. The pause lets the callers arrive together.
		if err := errors.Join(admin.ScriptFlush(context.Background()).Err(), admin.Do(context.Background(), "CLIENT", "PAUSE", 50).Err()); err != nil {
			panic(err)
		}
		var callers sync.WaitGroup
		var left atomic.Int32
		for caller := range 20 {
			callers.Go(func() {
				key := "lockbench:breaker:" + strconv.Itoa(burst) + ":" + strconv.Itoa(caller)
				lock := redis.NewRedisLock(store, key)
				lock.SetExpire(10)
				if won, _ := lock.Acquire(); !won {
					return
				}
				if _, err := lock.Release(); errors.Is(err, breaker.ErrServiceUnavailable) && admin.Exists(context.Background(), key).Val() == 1 {
					left.Add(1)
				}
			})
		}
		callers.Wait()
		if left.Load() > 0 {
			fmt.Printf("FAULT: Redis is well, but in burst %d the breaker dropped %d of the releases, and their locks are still set.\n", burst+1, left.Load())
			os.Exit(1)
		}
	}
	fmt.Println("Every release reached Redis.")
}
