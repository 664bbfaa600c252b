package main

import (
	"bufio"
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// TestMain lets the test binary act as the command, so that tests can start and kill real processes.
func TestMain(m *testing.M) {
	if os.Getenv("BILLING_REPLICA") == "" {
		m.Run()
		return
	}
	// The test holds standard input open, so a replica cannot outlive it.
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(3)
	}()
	main()
}

// replica is a running process of the command.
type replica struct {
	url     string
	process *exec.Cmd
	// exited is closed when the process has ended. Only then may output be read.
	exited chan struct{}
	output strings.Builder
}

// startReplica returns once the process is listening.
func startReplica(t *testing.T, args ...string) (*replica, error) {
	r := &replica{exited: make(chan struct{})}
	r.process = exec.Command(os.Args[0], append([]string{"-listen", "127.0.0.1:0"}, args...)...)
	r.process.Env = append(os.Environ(), "BILLING_REPLICA=1")
	if _, err := r.process.StdinPipe(); err != nil {
		return nil, err
	}
	stderr, err := r.process.StderrPipe()
	if err != nil {
		return nil, err
	}
	if err := r.process.Start(); err != nil {
		return nil, err
	}
	t.Cleanup(r.kill)
	listening := make(chan string, 1)
	go r.watch(stderr, listening)
	select {
	case r.url = <-listening:
		return r, nil
	case <-r.exited:
		return nil, fmt.Errorf("the replica did not start: %s", &r.output)
	}
}

func (r *replica) watch(stderr io.Reader, listening chan<- string) {
	lines := bufio.NewScanner(stderr)
	for lines.Scan() {
		r.output.WriteString(lines.Text() + "\n")
		if _, address, ok := strings.Cut(lines.Text(), "listening url="); ok {
			listening <- address
		}
	}
	_ = r.process.Wait()
	close(r.exited)
}

// kill is kill -9.
func (r *replica) kill() {
	_ = r.process.Process.Kill()
	<-r.exited
}

// stop sends a signal, and requires a clean exit.
func (r *replica) stop(t *testing.T, signal syscall.Signal) {
	t.Helper()
	require.NoError(t, r.process.Process.Signal(signal))
	<-r.exited
	require.Zero(t, r.process.ProcessState.ExitCode(), r.output.String())
}

func newSQLite(t *testing.T) string { return filepath.Join(t.TempDir(), "billing.db") }

// newPostgres returns the URL of an empty database, or skips the test if there is no server.
func newPostgres(t *testing.T) string {
	server := os.Getenv("FSMGEN_POSTGRES")
	if server == "" {
		t.Skip("it needs PostgreSQL: run it under .ci/with-postgres")
	}
	admin, err := sql.Open("pgx", server)
	require.NoError(t, err)
	admin.SetMaxIdleConns(0) // An idle connection would not survive the crash test.
	name := "billing_" + strings.ToLower(rand.Text())
	_, err = admin.Exec("CREATE DATABASE " + name)
	require.NoError(t, err)
	t.Cleanup(func() {
		_, _ = admin.Exec("DROP DATABASE " + name + " WITH (FORCE)")
		_ = admin.Close()
	})
	address, err := url.Parse(server)
	require.NoError(t, err)
	address.Path = name
	return address.String()
}

var testClient = &http.Client{Timeout: time.Minute, Transport: &http.Transport{MaxIdleConnsPerHost: 16}}

// request is a call of the API. It is a POST if it has a body.
type request struct{ path, key, body string }

type response struct {
	status int
	body   string
}

func (r request) send(ctx context.Context, base string) (response, error) {
	method := http.MethodGet
	if r.body != "" {
		method = http.MethodPost
	}
	req, err := http.NewRequestWithContext(ctx, method, base+r.path, strings.NewReader(r.body))
	if err != nil {
		return response{}, err
	}
	if r.key != "" {
		req.Header.Set("Idempotency-Key", r.key)
	}
	resp, err := testClient.Do(req)
	if err != nil {
		return response{}, err
	}
	defer func() { _ = resp.Body.Close() }()
	body, err := io.ReadAll(resp.Body)
	return response{resp.StatusCode, strings.TrimSpace(string(body))}, err
}
