// The simulator that is built for such a lock has no race detector.

//go:build !race

package lockbench_test

import (
	"testing"

	"github.com/lockbench/lockbench"
)

func TestALockThatHoldsAMutexAcrossARedisCallNeedsNoFlag(t *testing.T) {
	lockbench.Test(t, named(t, "holds-mutex"), lockbench.Runs(1), lockbench.Budget(100))
}
