package live

import (
	"bufio"
	"encoding/gob"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"

	"github.com/lockbench/lockbench/internal/run/live/child"
	"github.com/lockbench/lockbench/internal/run/live/journal"
	"github.com/lockbench/lockbench/internal/run/live/proc"
	"github.com/lockbench/lockbench/internal/run/live/queue"
	"github.com/lockbench/lockbench/internal/text/tail"
	"github.com/lockbench/lockbench/internal/text/words"
)

// process is this program, run again to host application servers: one, or in a search many.
type process struct {
	group   *proc.Group
	journal *journal.Reader
	orders  *queue.Queue[child.Order]
	output  tail.Buffer
	censor  *strings.Replacer

	mu sync.Mutex
	// seats holds the notices for each server that has not left. joined counts all that ever came.
	seats  map[int]*queue.Queue[child.Notice]
	joined int
	// failure is the notice that made the process useless, if one has.
	failure *child.Notice
}

func (e *Engine) startProcess() (_ *process, err error) {
	p := &process{orders: queue.New[child.Order](), censor: e.censor, seats: map[int]*queue.Queue[child.Notice]{}}
	if p.journal, err = journal.NewReader(); err != nil {
		return nil, err
	}
	if err := p.start(&e.options); err != nil {
		p.orders.Close()
		p.journal.Close()
		return nil, err
	}
	return p, nil
}

func (p *process) start(options *Options) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	theirOrders, orders, err := os.Pipe()
	if err != nil {
		return err
	}
	defer theirOrders.Close()
	go func() {
		defer orders.Close()
		encoder := gob.NewEncoder(orders)
		for order := range p.orders.All() {
			_ = encoder.Encode(order) // listen reports a process that has gone.
		}
	}()
	notices, theirNotices, err := os.Pipe()
	if err != nil {
		return err
	}
	defer theirNotices.Close()
	cmd := exec.Command(self, options.Args...)
	cmd.Env = slices.Concat(os.Environ(), []string{child.Variable + "=1", "GOTRACEBACK=single"}, options.Env)
	cmd.ExtraFiles = []*os.File{child.OrdersFile: theirOrders, child.NoticesFile: theirNotices, child.JournalFile: p.journal.File}
	cmd.Stdout, cmd.Stderr = &p.output, &p.output
	if p.group, err = proc.Start(cmd); err != nil {
		_ = notices.Close()
		return err
	}
	go p.listen(notices)
	return nil
}

func (p *process) listen(notices *os.File) {
	defer notices.Close()
	for decoder := gob.NewDecoder(bufio.NewReader(notices)); ; {
		var n child.Notice
		if decoder.Decode(&n) != nil {
			p.group.Kill()
			p.pass(child.Notice{Failure: "the process of a server died: " + p.lastWords()})
			return
		}
		p.pass(n)
	}
}

// pass gives a notice to its seat, or to all of them.
func (p *process) pass(n child.Notice) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if seat := p.seats[n.Seat]; seat != nil {
		seat.Put(n)
	} else if n.Seat == 0 {
		p.failure = &n
		for _, seat := range p.seats {
			seat.Put(n)
		}
	}
}

// lastWords prefers a panic's first line to the end of its stack.
func (p *process) lastWords() string {
	output := strings.TrimSpace(p.output.String())
	for line := range strings.Lines(output) {
		if strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ") {
			output = strings.TrimSpace(line)
			break
		}
	}
	if output == "" {
		return fmt.Sprint(p.group.Err())
	}
	return words.Clip(p.censor.Replace(output[strings.LastIndexByte(output, '\n')+1:]), 300)
}

// join returns the number of a new seat, and the notices for it.
func (p *process) join() (seat int, notices *queue.Queue[child.Notice]) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.joined++
	notices = queue.New[child.Notice]()
	if p.seats[p.joined] = notices; p.failure != nil {
		notices.Put(*p.failure)
	}
	p.journal.Follow(p.joined)
	return p.joined, notices
}

// leave ends a seat's notices.
func (p *process) leave(seat int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.seats[seat].Close()
	delete(p.seats, seat)
	p.journal.Forget(seat)
}

// usable reports that the process has not failed, and has had fewer than so many seats.
func (p *process) usable(seats int) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.failure == nil && p.joined < seats
}

// close kills the process. It may be repeated.
func (p *process) close() {
	p.group.Kill()
	p.orders.Close()
	p.journal.Close()
}
