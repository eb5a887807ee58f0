// redsync 4.18.1 on redigo: the driver does not pass the context to its commands. So one
// silent node of three holds up Lock, past redsync's own timeout and the caller's deadline.
//
//	go run . HOST:PORT HOST:PORT HOST:PORT
package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/go-redsync/redsync/v4"
	redsyncredis "github.com/go-redsync/redsync/v4/redis"
	"github.com/go-redsync/redsync/v4/redis/redigo"
	"github.com/gomodule/redigo/redis"
)

func main() {
	if len(os.Args) != 4 {
		panic("give the HOST:PORT of each of three scratch Redis servers")
	}
	var pools []redsyncredis.Pool
	for _, addr := range os.Args[1:] {
		pools = append(pools, redigo.NewPool(&redis.Pool{DialContext: func(ctx context.Context) (redis.Conn, error) {
			return redis.DialContext(ctx, "tcp", addr)
		}}))
	}

	admin, err := redis.Dial("tcp", os.Args[1])
	if err == nil {
		_, err = admin.Do("CLIENT", "PAUSE", 5000) // This node answers nobody for 5 s.
	}
	if err != nil {
		panic(err)
	}

	start := time.Now()
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	err = redsync.New(pools...).NewMutex("lockbench:silent-node").LockContext(ctx)
	if took := time.Since(start); took > 3*time.Second {
		fmt.Printf("FAULT: LockContext took %.1f s, with a deadline of 1 s and two nodes of three well. Its error: %v\n", took.Seconds(), err)
		os.Exit(1)
	}
	fmt.Println("LockContext returned in time. Its error:", err)
}
