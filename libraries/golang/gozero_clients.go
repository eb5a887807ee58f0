package golang

import (
	"net"
	"strings"
	"sync"
	_ "unsafe" // for go:linkname

	goredis "github.com/redis/go-redis/v9"
	"github.com/zeromicro/go-zero/core/stores/redis"
)

// go-zero keeps one client for each address for the life of the process, and exports no
// way to close it. A search hosts thousands of servers in one process, on ports that
// come round again. This file gives each of them a client of its own, and frees it.

var spellings = struct {
	sync.Mutex
	used map[string]int
}{used: map[string]int{}}

// freshSpelling returns the address in a form that go-zero has not seen: with more zeros before its port.
func freshSpelling(addr string) string {
	spellings.Lock()
	defer spellings.Unlock()
	host, port, err := net.SplitHostPort(addr)
	if err != nil {
		return addr
	}
	zeros := strings.Repeat("0", spellings.used[addr])
	spellings.used[addr]++
	return net.JoinHostPort(host, zeros+port)
}

//go:linkname goZeroClient github.com/zeromicro/go-zero/core/stores/redis.getClient
func goZeroClient(store *redis.Redis) (*goredis.Client, error)

func closeGoZero(store *redis.Redis) {
	if client, err := goZeroClient(store); err == nil {
		_ = client.Close()
	}
}
