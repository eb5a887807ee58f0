package node

import (
	"cmp"
	"context"
	"errors"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/lockbench/lockbench/internal/text/tail"
	"github.com/lockbench/lockbench/internal/text/words"
)

const loopback = "127.0.0.1"

// Listen listens on a free loopback port.
func Listen() (net.Listener, error) { return net.Listen("tcp", loopback+":0") }

// FreePort returns a loopback port that was free a moment ago.
func FreePort() (string, error) {
	listener, err := Listen()
	if err != nil {
		return "", err
	}
	return portOf(listener), listener.Close()
}

func portOf(listener net.Listener) string { return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port) }

var errPortTaken = errors.New("its port was taken")

// OnFreePort calls start with a free port. Another process can take that before the server
// binds it, so it tries again if the error is one from AwaitReady that says so.
func OnFreePort(start func(port string) error) error {
	const tries = 5
	for try := 1; ; try++ {
		port, err := FreePort()
		if err == nil {
			err = start(port)
		}
		if !errors.Is(err, errPortTaken) || try == tries {
			return err
		}
	}
}

// AwaitReady waits until a server that is starting has logged a text. It goes by the
// log, since an answer on the port could be a stranger's.
func AwaitReady(ctx context.Context, exited <-chan struct{}, log *tail.Buffer, ready string) error {
	const limit = 2 * time.Minute // PostgreSQL's initdb takes a second of work, and a busy machine can stretch that far.
	return pollFor(ctx, limit, "it did not get ready", func() (bool, error) {
		if !isClosed(exited) {
			return strings.Contains(log.String(), ready), nil
		} else if strings.Contains(log.String(), "Address already in use") {
			return false, errPortTaken
		}
		return false, errors.New("it exited: " + cmp.Or(words.ClipStart(strings.Join(strings.Fields(log.String()), " "), 300), "its log is empty"))
	})
}
