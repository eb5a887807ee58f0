package outdir

import (
	"fmt"
	"hash/fnv"
	"strings"
)

// SafeName turns a user's text into part of a file name. Text that had to be
// changed gets a hash, so that different texts keep different names, even where
// file names ignore case.
func SafeName(text string) string {
	safe := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' || r == '-' {
			return r
		}
		return '_'
	}, strings.ToLower(text))
	if safe = safe[:min(len(safe), 48)]; safe == text && text != "" {
		return safe
	}
	hash := fnv.New32a()
	hash.Write([]byte(text))
	return fmt.Sprintf("%s-%08x", safe, hash.Sum32())
}
