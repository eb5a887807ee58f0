package cli

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/lockbench/lockbench/internal/suite"
	"github.com/lockbench/lockbench/report"
	"github.com/lockbench/lockbench/results"
)

// programName stands for this program in the commands that results and reports
// hold. It has no folder, since those are read on other machines.
func programName() string {
	if command, ok := goRun(); ok {
		return command
	}
	return shellescape.Quote(filepath.Base(os.Args[0]))
}

// invocation is what runs this program again from the user's own shell.
func invocation() string {
	found, err := exec.LookPath(filepath.Base(os.Args[0]))
	if _, ok := goRun(); ok || err == nil && found == os.Args[0] {
		return programName()
	}
	return shellescape.Quote(os.Args[0])
}

// goRun returns the "go run" command that started this program, if one did.
func goRun() (command string, ok bool) {
	// "go run" builds in a folder of this name, where the program does not stay.
	info, ok := debug.ReadBuildInfo()
	if !ok || !strings.Contains(os.Args[0], "go-build") || info.Main.Path == "" {
		return "", false
	}
	dir, inModule := strings.CutPrefix(info.Path, info.Main.Path)
	return "go run " + shellescape.Quote("."+dir), inModule
}

// forThisShell prints in a format, and starts each indented command with the invocation,
// so that it can be pasted even if the program is not on PATH.
func forThisShell(format report.Format) report.Format {
	command := regexp.MustCompile(`(?m)^( +)` + regexp.QuoteMeta(programName()) + ` (replay|bench) `)
	return func(w io.Writer, r *results.Results) error {
		var text bytes.Buffer
		if err := format(&text, r); err != nil {
			return err
		}
		_, err := w.Write(command.ReplaceAll(text.Bytes(), []byte("${1}"+strings.ReplaceAll(invocation(), "$", "$$")+" ${2} ")))
		return err
	}
}

// relativeSources names each scenario file under the working folder by its path
// from there, which is the same in every checkout of a project.
func relativeSources(variants []suite.Variant) {
	here, _ := os.Getwd() // Without one, no path is relative to it.
	for i, v := range variants {
		if path, err := filepath.Rel(here, v.Source); err == nil && filepath.IsAbs(v.Source) && filepath.IsLocal(path) {
			variants[i].Source = "./" + filepath.ToSlash(path)
		}
	}
}
