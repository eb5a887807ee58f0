package store

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"

	"github.com/redis/go-redis/v9"
	"github.com/tidwall/redcon"

	"github.com/lockbench/lockbench/internal/run"
	"github.com/lockbench/lockbench/internal/run/wire"
	"github.com/lockbench/lockbench/strategies"
)

// Redis keeps each item's stock in a key, as a decimal number. dial opens a connection that is logged in.
func Redis(setup *run.Setup, dial func(context.Context) (net.Conn, error)) Store {
	return redisStore{setup, dial}
}

type redisStore struct {
	*run.Setup
	dial func(context.Context) (net.Conn, error)
}

func (s redisStore) Seed(ctx context.Context) error {
	return s.forEachItem(ctx, "SET", []string{strconv.Itoa(int(s.Scenario.Stock))}, func(string) error { return nil })
}

func (s redisStore) Audit(ctx context.Context) (stock []int64, err error) {
	err = s.forEachItem(ctx, "GET", nil, func(reply string) error {
		left, err := strconv.ParseInt(reply, 10, 64)
		if stock = append(stock, left); err != nil {
			return errors.New("it does not hold a whole number")
		}
		return nil
	})
	return stock, err
}

// forEachItem sends a command for each item's key, in one pipeline, and visits the replies.
func (s redisStore) forEachItem(ctx context.Context, command string, args []string, visit func(reply string) error) error {
	conn, err := s.dial(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	var pipeline []byte
	for _, item := range s.Items {
		pipeline = wire.AppendCommand(pipeline, append([]string{command, s.StockKey(item)}, args...)...)
	}
	if _, err := conn.Write(pipeline); err != nil {
		return err
	}
	replies := bufio.NewScanner(conn)
	replies.Buffer(make([]byte, 64), bufio.MaxScanTokenSize) // A search makes thousands of runs a second.
	replies.Split(wire.SplitValues)
	for _, item := range s.Items {
		if !replies.Scan() {
			return cmp.Or(replies.Err(), io.ErrUnexpectedEOF)
		}
		if _, reply := redcon.ReadNextRESP(replies.Bytes()); reply.Type == redcon.Error {
			err = errors.New(reply.String())
		} else {
			err = visit(reply.String())
		}
		if err != nil {
			return fmt.Errorf("the stock of %s: %w", item, err)
		}
	}
	return nil
}

type redisClient struct {
	setup  *run.Setup
	client *redis.Client
}

func (c redisClient) Address(order *strategies.Order, item string) {
	order.Store, order.Key = c.client, c.setup.StockKey(item)
}

func (c redisClient) Close() { _ = c.client.Close() }
