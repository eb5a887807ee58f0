package wire

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
	"testing"
	"testing/iotest"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/lockbench/lockbench/internal/run"
	"github.com/lockbench/lockbench/internal/run/plan"
	"github.com/lockbench/lockbench/workload"
)

func encode(t *testing.T, messages ...pgproto3.Message) (stream []byte) {
	for _, m := range messages {
		var err error
		if stream, err = m.Encode(stream); err != nil {
			t.Fatal(err)
		}
	}
	return stream
}

func TestACommandIsAllUpToAQueryOrASyncHoweverItIsCut(t *testing.T) {
	commands := [][]byte{
		encode(t, &pgproto3.StartupMessage{ProtocolVersion: pgproto3.ProtocolVersion30, Parameters: map[string]string{"user": "u"}}),
		encode(t, &pgproto3.PasswordMessage{Password: "p"}),
		encode(t, &pgproto3.Query{String: " BEGIN; SET x = 1"}),
		encode(t, &pgproto3.Parse{Name: "s", Query: "Select 1"}, &pgproto3.Bind{}, &pgproto3.Execute{}, &pgproto3.Sync{}),
		encode(t, &pgproto3.Bind{PreparedStatement: "s"}, &pgproto3.Execute{}, &pgproto3.Sync{}),
	}
	whole := slices.Concat(append(commands, encode(t, &pgproto3.Terminate{}))...)
	for piece := 1; piece <= len(whole); piece++ {
		var (
			session sqlSession
			pending []byte
			raw     [][]byte
			names   []string
		)
		for more := range slices.Chunk(whole, piece) {
			pending = append(pending, more...)
			for size := -1; size != len(pending); {
				size = len(pending)
				command, rest, err := session.next(pending)
				if pending = rest; err != nil {
					t.Fatal(err)
				} else if command != nil {
					raw, names = append(raw, command.Bytes()), append(names, command.Name)
				}
			}
		}
		if !slices.EqualFunc(raw, commands, bytes.Equal) || !slices.Equal(names, []string{"hello", "hello", "begin", "select", "execute"}) || len(pending) > 0 {
			t.Fatalf("in pieces of %d bytes, the commands are %q, and %q is left", piece, names, pending)
		}
	}
	if _, _, err := (&sqlSession{started: true}).next(encode(t, &pgproto3.Flush{})); !errors.Is(err, errUnframed) {
		t.Errorf("a Flush gave %v", err)
	}
}

func TestAReplyIsAllUpToReadyForQuery(t *testing.T) {
	ready := &pgproto3.ReadyForQuery{TxStatus: 'I'}
	want := [][]byte{
		encode(t, &pgproto3.AuthenticationSASLContinue{Data: []byte("salt")}),
		encode(t, &pgproto3.AuthenticationSASLFinal{Data: []byte("proof")}, &pgproto3.AuthenticationOk{}, ready),
		encode(t, &pgproto3.NotificationResponse{Channel: "c"}),
		encode(t, &pgproto3.DataRow{Values: [][]byte{[]byte("Z")}}, &pgproto3.NotificationResponse{Channel: "c"}, ready),
		encode(t, &pgproto3.ErrorResponse{Severity: "FATAL"}),
	}
	for _, wrap := range []func(io.Reader) io.Reader{iotest.OneByteReader, iotest.DataErrReader} {
		var got [][]byte
		values := bufio.NewScanner(wrap(bytes.NewReader(slices.Concat(want...))))
		for values.Split(SplitSQL); values.Scan(); {
			got = append(got, slices.Clone(values.Bytes()))
		}
		if !slices.EqualFunc(got, want, bytes.Equal) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestACommandWinsByALockOrACommittedChange(t *testing.T) {
	server := &Server{link: &Link{keys: newLockKeys(&run.Setup{Items: []string{"sku-1"}})}}
	for _, c := range []struct {
		step     workload.Step
		row, tag string
		status   byte
		want     bool
	}{
		{workload.Write, "", "UPDATE 10", 'I', true},
		{workload.Write, "", "COMMIT", 'I', true},
		{workload.Write, "", "UPDATE 1", 'T', false},
		{workload.Write, "", "UPDATE 0", 'I', false},
		{workload.Write, "", "ROLLBACK", 'I', false},
		{workload.Read, "t", "SELECT 1", 'I', false},
		{workload.Acquire, "t", "SELECT 1", 'I', true},
		{workload.Acquire, "f", "SELECT 1", 'I', false},
		{workload.Acquire, "", "", 'I', false}, // an error
	} {
		var outcome pgproto3.Message = &pgproto3.CommandComplete{CommandTag: []byte(c.tag)}
		if c.tag == "" {
			outcome = &pgproto3.ErrorResponse{}
		}
		command := &Command{conn: &Conn{server: server}, raw: []byte("Q"), point: plan.Point{Place: plan.Place{Step: c.step}}}
		new(sqlSession).read(command, encode(t, &pgproto3.DataRow{Values: [][]byte{[]byte(c.row)}}, outcome, &pgproto3.ReadyForQuery{TxStatus: c.status}))
		if command.won != c.want {
			t.Errorf("%+v: won is %v", c, command.won)
		}
	}
}
