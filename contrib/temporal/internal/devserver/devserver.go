// Package devserver starts Temporal's development server for tests.
package devserver

import (
	"log/slog"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/testsuite"
)

// Start runs a server on a free loopback port until the test ends. It skips the test if `temporal` is not
// installed.
func Start(t testing.TB, flags ...string) *testsuite.DevServer {
	path, err := exec.LookPath("temporal")
	if err != nil {
		t.Skip("this needs Temporal's command line, 1.7 or later, on the PATH")
	}
	server, err := testsuite.StartDevServer(t.Context(), testsuite.DevServerOptions{
		ExistingPath: path, ExtraArgs: flags, LogLevel: "never",
		ClientOptions: &client.Options{Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler))},
	})
	require.NoError(t, err)
	t.Cleanup(func() {
		server.Client().Close()
		_ = server.Stop() // A test may have stopped it.
	})
	return server
}
