package execlock

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"testing"
)

// FuzzReplies checks that whatever the reader lets through is safe to act on.
func FuzzReplies(f *testing.F) {
	f.Add([]byte(`{"id":1,"ok":true,"valid_ms":9990}` + "\r\n\n" + `{"renewed":1,"valid_ms":-3.5}`))
	f.Add([]byte(`{"id":2,"ok":false,"error":"text","more":[1]}` + "\n" + `{"id":3,"ok":true,"valid_ms":1e300}`))
	f.Add([]byte(`{"id":4,"ok":true,"token":7}` + "\n" + `{"lost":4}` + "\n" + `{"lost":4,"id":5,"ok":true}`))
	f.Add([]byte("null\n[]\n{\"renewed\":1}"))
	f.Fuzz(func(t *testing.T, output []byte) {
		lines := newLineReader(bytes.NewReader(output))
		for {
			r, err := lines.reply()
			if errors.Is(err, io.EOF) {
				return
			} else if most := bytes.Count(output, []byte("\n")) + 1; lines.number > most {
				t.Fatalf("read line %d of %d", lines.number, most)
			} else if err != nil {
				return
			}
			answer := r.ID != nil && (r.OK != nil || r.Error != nil)
			renewal, loss := r.Renewed != nil && r.Valid != nil, r.Lost != nil
			if kinds := slices.DeleteFunc([]bool{answer, renewal, loss}, func(is bool) bool { return !is }); len(kinds) != 1 {
				t.Fatalf("%q is not exactly one of an answer, a renewal and a loss", lines.scanner.Text())
			}
			if r.Valid != nil && (r.validFor() < 0 || r.validFor() > maxValid) {
				t.Fatalf("%q is valid for %v", lines.scanner.Text(), r.validFor())
			}
		}
	})
}
