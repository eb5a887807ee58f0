//go:build unix

package main

import (
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/lockbench/lockbench/internal/fixture/livetest"
)

func TestASignalLeavesNoKeysOnTheUsersServer(t *testing.T) {
	// A signal that this process ignores would be ignored by lockbench too.
	caught := make(chan os.Signal, 1)
	signal.Notify(caught, syscall.SIGHUP)
	defer signal.Stop(caught)

	for name, test := range map[string]struct {
		signal       syscall.Signal
		shell, pause string
		stops        bool
	}{
		"hang-up":             {syscall.SIGHUP, "", "1h", true},
		"quit":                {syscall.SIGQUIT, "", "1h", true},
		"hang-up under nohup": {syscall.SIGHUP, "trap '' HUP;", "1s", false},
	} {
		t.Run(name, func(t *testing.T) {
			client := livetest.Start(t).Client
			var output strings.Builder
			cmd := exec.CommandContext(t.Context(), "sh", "-c", test.shell+`exec lockbench "$@"`, "sh",
				"run", "--redis", "redis://"+client.Options().Addr, "--strategy", "atomic", "--scenario", "long-pause",
				"--runs", "1", "--set", "stock=3", "--set", "ttl=1s", "--set", "pause="+test.pause, "--out=")
			cmd.Stdout, cmd.Stderr = &output, &output
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			ended := make(chan error, 1)
			go func() { ended <- cmd.Wait() }()
			for client.DBSize(t.Context()).Val() == 0 {
				select {
				case err := <-ended:
					t.Fatalf("it ended before it had written a key (%v):\n%s", err, &output)
				case <-time.After(2 * time.Millisecond):
				}
			}
			_ = cmd.Process.Signal(test.signal)
			err := <-ended
			stopped := strings.Contains(output.String(), "lockbench: interrupted") && cmd.ProcessState.ExitCode() == 3
			if finished := strings.Contains(output.String(), "Verdicts of 1 run"); stopped != test.stops || finished == test.stops {
				t.Errorf("it ended with %v:\n%s", err, &output)
			}
			if keys, err := client.Keys(t.Context(), "*").Result(); len(keys) > 0 || err != nil {
				t.Errorf("the server is left with the keys %q (error: %v)", keys, err)
			}
		})
	}
}
