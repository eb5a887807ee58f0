package story_test

import (
	"os"
	"testing"

	"github.com/lockbench/lockbench/internal/fixture/testenv"
)

func TestMain(m *testing.M) {
	testenv.SeedRapid()
	os.Exit(m.Run())
}
