// Package tail keeps the end of a child process's output.
package tail

import "sync"

const limit = 256 << 10

// Buffer is an io.Writer that keeps at least the last 256 KiB written to it.
// The zero value is ready, and safe for concurrent use.
type Buffer struct {
	mu   sync.Mutex
	text []byte
}

func (b *Buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.text = append(b.text, p...); len(b.text) > 2*limit {
		b.text = b.text[:copy(b.text, b.text[len(b.text)-limit:])]
	}
	return len(p), nil
}

func (b *Buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return string(b.text)
}
