package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strings"

	"al.essio.dev/pkg/shellescape"
)

// programName is what the user types to run this program again.
func programName() string {
	// "go run" builds in a folder of this name, where the program does not stay.
	if info, ok := debug.ReadBuildInfo(); ok && strings.Contains(os.Args[0], "go-build") {
		if dir, inModule := strings.CutPrefix(info.Path, info.Main.Path); inModule && info.Main.Path != "" {
			return "go run " + shellescape.Quote("."+dir)
		}
	}
	if found, err := exec.LookPath(filepath.Base(os.Args[0])); err == nil && found == os.Args[0] {
		return shellescape.Quote(filepath.Base(found))
	}
	return shellescape.Quote(os.Args[0])
}
