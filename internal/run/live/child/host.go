package child

import (
	"context"
	"encoding/gob"
	"errors"
	"os"
	"sync"
	"time"

	"github.com/redis/go-redis/v9/logging"

	"github.com/lockbench/lockbench/internal/run/live/execlock"
	"github.com/lockbench/lockbench/internal/run/live/journal"
	"github.com/lockbench/lockbench/internal/run/live/proc"
	"github.com/lockbench/lockbench/internal/run/live/queue"
	"github.com/lockbench/lockbench/strategies"
)

// host is what the servers of one process share. They all have the same strategy.
type host struct {
	registry strategies.Registry
	journal  *journal.Writer
	// adapter starts the adapter when it is first called. It is nil for a lock in Go.
	adapter func() (*execlock.Adapter, error)
	beating sync.Once

	sending sync.Mutex
	notices *gob.Encoder
}

// ServeIfChild never returns in a process that the live engine started.
func ServeIfChild(registry strategies.Registry) {
	if os.Getenv(Variable) == "" {
		return
	}
	_ = os.Unsetenv(Variable) // An adapter may be a program that calls this too.
	logging.Disable()
	proc.FileLimit()
	h := &host{registry: registry, notices: gob.NewEncoder(proc.Inherit(NoticesFile))}
	var err error
	if h.journal, err = journal.NewWriter(proc.Inherit(JournalFile)); err != nil {
		h.notify(Notice{Failure: err.Error()})
	} else {
		h.dispatch(gob.NewDecoder(proc.Inherit(OrdersFile)))
	}
	os.Exit(1)
}

// dispatch gives each server its orders, until the harness has gone. A server that
// is slow to obey holds up no other.
func (h *host) dispatch(orders *gob.Decoder) {
	seats := map[int]*queue.Queue[Order]{}
	for {
		var order Order
		if orders.Decode(&order) != nil {
			return
		}
		if job := order.Job; job != nil {
			if job.Adapter != "" && h.adapter == nil {
				h.adapter = sync.OnceValues(func() (*execlock.Adapter, error) { return h.startAdapter(job) })
			}
			seats[order.Seat] = queue.New[Order]()
			go newServer(h, order.Seat, job).serve(seats[order.Seat])
		} else if seat := seats[order.Seat]; seat != nil {
			if seat.Put(order); order.Close {
				seat.Close()
				delete(seats, order.Seat)
			}
		}
	}
}

func (h *host) startAdapter(job *Job) (*execlock.Adapter, error) {
	adapter, err := execlock.Start(context.Background(), job.Adapter, job.Target)
	if err != nil {
		return nil, err
	}
	go func() {
		<-adapter.Done()
		if exit, ok := errors.AsType[*execlock.ExitError](adapter.Err()); ok {
			h.notify(Notice{AdapterExit: exit.Error()})
		} else {
			h.notify(Notice{Failure: adapter.Err().Error()})
		}
	}()
	return adapter, nil
}

// beat shows the harness, at every pulse, that neither this process nor its adapter is starved.
func (h *host) beat(pulse time.Duration, adapter *execlock.Adapter) {
	for ; ; time.Sleep(pulse) {
		if adapter != nil {
			adapter.Ping()
		}
		h.journal.Beat()
	}
}

func (h *host) notify(n Notice) {
	h.sending.Lock()
	defer h.sending.Unlock()
	_ = h.notices.Encode(n) // It fails only once the harness has gone.
}
