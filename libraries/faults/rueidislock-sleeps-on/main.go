// rueidislock 1.0.80: if Redis answers an attempt with an error, WithContext waits for
// the key to change. Nobody holds it, so it never does.
//
//	go run . HOST:PORT
package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/redis/rueidis"
	"github.com/redis/rueidis/rueidislock"
)

func main() {
	if len(os.Args) != 2 {
		panic("give the HOST:PORT of a scratch Redis server")
	}
	locker, err := rueidislock.NewLocker(rueidislock.LockerOption{ClientOption: rueidis.ClientOption{InitAddress: os.Args[1:]}})
	if err != nil {
		panic(err)
	}
	requireReplicas := func(n string) {
		set := locker.Client().B().ConfigSet().ParameterValue().ParameterValue("min-replicas-to-write", n).Build()
		if err := locker.Client().Do(context.Background(), set).Error(); err != nil {
			panic(err)
		}
	}

	// For a second Redis refuses writes, as when it has lost its replica.
	requireReplicas("1")
	time.AfterFunc(time.Second, func() { requireReplicas("0") })

	ctx, cancel := context.WithTimeout(context.Background(), 7*time.Second)
	defer cancel()
	if _, _, err := locker.WithContext(ctx, "lockbench:sleeps-on"); err != nil {
		fmt.Println("FAULT: Redis has been well for 6 s and the lock was always free, but its waiter did not get it:", err)
		os.Exit(1)
	}
	fmt.Println("The waiter got the lock.")
}
