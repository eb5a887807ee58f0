package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// untilSignalled returns a context that ends when the program is asked to stop, so
// that it can save its work and take its keys off the user's servers.
func untilSignalled() (context.Context, context.CancelFunc) {
	// A write to a closed pipe then returns an error, where it would kill the program.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	stopping := []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGQUIT}
	if !signal.Ignored(syscall.SIGHUP) { // Under nohup, the work goes on.
		stopping = append(stopping, syscall.SIGHUP)
		// A terminal that closes may send two, and the second must not cut the clean-up short.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), stopping...)
	context.AfterFunc(ctx, stop) // Any other second signal ends the program at once.
	return ctx, stop
}
