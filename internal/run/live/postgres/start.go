package postgres

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"github.com/lockbench/lockbench/internal/run/live/node"
	"github.com/lockbench/lockbench/internal/text/tail"
)

// ErrNoProgram says how to get a PostgreSQL server.
var ErrNoProgram = errors.New(`store: postgres needs a PostgreSQL server, and none is installed
  install one:      apt install postgresql, dnf install postgresql-server, or brew install postgresql
  or name one:      put the folder with its initdb and postgres on PATH
  or use your own:  --postgres postgres://user@127.0.0.1:5432/database`)

// folders are where packages put the server when they keep it off PATH: those of Debian
// and Ubuntu, of the PostgreSQL project's RPMs, of Alpine, of Homebrew, and of Postgres.app.
var folders = []string{
	"/usr/lib/postgresql/*/bin", "/usr/pgsql-*/bin", "/usr/libexec/postgresql*",
	"/opt/homebrew/opt/postgresql*/bin", "/usr/local/opt/postgresql*/bin", "/Applications/Postgres.app/Contents/Versions/*/bin",
}

var firstNumber = regexp.MustCompile(`\d+`)

// Find returns the folder with the server's programs: the first on PATH, or else that of the latest version.
func Find() (string, error) {
	var installed []string
	for _, pattern := range folders {
		found, _ := filepath.Glob(pattern)
		installed = append(installed, found...)
	}
	version := func(folder string) int {
		number, _ := strconv.Atoi(firstNumber.FindString(folder))
		return number
	}
	slices.SortStableFunc(installed, func(a, b string) int { return version(b) - version(a) })
	for _, folder := range append(filepath.SplitList(os.Getenv("PATH")), installed...) {
		_, noInit := exec.LookPath(filepath.Join(folder, "initdb"))
		if _, noServer := exec.LookPath(filepath.Join(folder, "postgres")); noInit == nil && noServer == nil && filepath.IsAbs(folder) {
			return folder, nil
		}
	}
	return "", ErrNoProgram
}

// supervisor is a shell script that makes a database in a new folder and runs its server.
// Its input ends when this process does, however that happens. It then stops the server and
// removes the folder. A SIGKILL would not do: it leaves the server's shared memory behind.
const supervisor = `
trap '' HUP INT TERM PIPE
programs=$1; shift
read -r password || exit
dir=$(mktemp -d "$TMPDIR/lockbench-postgres-XXXXXX") || exit
trap 'rm -rf "$dir"' EXIT
echo "$password" >"$dir/password"
"$programs/initdb" -D "$dir/data" -U lockbench -A scram-sha-256 --pwfile="$dir/password" -E UTF8 --no-locale --no-sync >/dev/null || exit
exec 3<&0
"$programs/postgres" -D "$dir/data" "$@" &
server=$!
{ read -r line <&3; while kill -s QUIT $server; do sleep 1; done; } >/dev/null 2>&1 &
wait $server
kill -s KILL $!
`

// settings keep the server on loopback, and its files in its folder. Like the Redis
// servers beside it, it does not wait for the disk.
var settings = []string{
	"listen_addresses=127.0.0.1", "unix_socket_directories=", "dynamic_shared_memory_type=mmap", "fsync=off",
	"max_connections=1000", "shared_buffers=32MB", "max_wal_size=128MB", "log_min_messages=log", "log_min_error_statement=panic",
}

// Start runs an empty server on a free loopback port, for so many runs at once. more are further settings.
func Start(ctx context.Context, runs int, more ...string) (s *Server, err error) {
	programs, err := Find()
	if err != nil {
		return nil, err
	}
	if err := node.OnFreePort(func(port string) error {
		s, err = startOn(ctx, port, programs, runs, more)
		return err
	}); err != nil {
		return nil, fmt.Errorf("cannot start the PostgreSQL in %s: %w", programs, err)
	}
	return s, nil
}

func startOn(ctx context.Context, port, programs string, runs int, more []string) (*Server, error) {
	cmd := exec.Command("/bin/sh", "-c", supervisor, "lockbench-postgres", programs, "-p", port)
	for _, setting := range slices.Concat(settings, more) {
		cmd.Args = append(cmd.Args, "-c", setting)
	}
	log := new(tail.Buffer)
	cmd.Dir, cmd.Stdout, cmd.Stderr = "/", log, log
	tmp, err := Unprivileged(cmd)
	if err != nil {
		return nil, err
	}
	cmd.Env = []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH"), "LC_ALL=C", "TMPDIR=" + tmp}
	input, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait()
		close(exited)
	}()
	stop := func() {
		_ = input.Close()
		<-exited
	}
	password := rand.Text()
	_, _ = fmt.Fprintln(input, password) // AwaitReady sees a script that has ended.
	var s *Server
	if err = node.AwaitReady(ctx, exited, log, "ready to accept connections"); err == nil {
		s, err = Connect(ctx, "postgres://lockbench:"+password+"@127.0.0.1:"+port+"/postgres?sslmode=disable", runs)
	}
	if err != nil {
		stop()
		return nil, err
	}
	s.stop = stop
	return s, nil
}
