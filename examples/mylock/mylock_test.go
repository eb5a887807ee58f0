package mylock_test

import (
	"testing"

	"github.com/lockbench/lockbench"
	"github.com/lockbench/lockbench/examples/mylock"
)

func TestLock(t *testing.T) {
	// Leave the options out for the full search.
	lockbench.Test(t, mylock.Strategy, lockbench.Runs(1), lockbench.Budget(200))
}
