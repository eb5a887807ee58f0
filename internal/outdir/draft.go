package outdir

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// writeDraft writes a temporary file beside path, which the caller must rename or remove.
func writeDraft(path string, write func(io.Writer) error) (draft string, err error) {
	draft = filepath.Join(filepath.Dir(path), ".lockbench-"+rand.Text()+".tmp")
	file, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return "", cannotWrite(path, err)
	}
	buffered := bufio.NewWriterSize(file, 1<<16)
	if err := errors.Join(write(buffered), buffered.Flush(), file.Close()); err != nil {
		_ = os.Remove(draft)
		return "", cannotWrite(path, err)
	}
	return draft, nil
}

// cannotWrite names the file that was meant, where the cause would name its draft.
func cannotWrite(path string, err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}
