//go:build unix

package main

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/internal/scripts"
)

func manual(t *testing.T, name string) (checkout string, blocks []string) {
	checkout, err := filepath.Abs("../../..")
	require.NoError(t, err)
	page, err := os.ReadFile(filepath.Join(checkout, "docs", name))
	require.NoError(t, err)
	return checkout, scripts.Blocks(string(page), "sh")
}

func shell(dir, text string) *exec.Cmd {
	command := exec.Command("sh", "-ec", text)
	command.Dir, command.Env = dir, append(os.Environ(), "TEMPORAL_API_KEY=", "PWD="+dir)
	return command
}

// They get a free port and a folder of the test's own.
func TestManualsCommandsCountWords(t *testing.T) {
	if _, err := exec.LookPath("temporal"); err != nil {
		t.Skip("this needs Temporal's command line on the PATH")
	}
	checkout, blocks := manual(t, "temporal.md")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	address, shared := listener.Addr().String(), t.TempDir()
	require.NoError(t, listener.Close())
	lines := strings.Split(strings.ReplaceAll(blocks[0], "/tmp/shared", shared), "\n")
	inTerminal := func(line, flags string) {
		line, _, _ = strings.Cut(line, "#")
		command := shell(checkout, line+flags)
		command.SysProcAttr, command.Stderr = &syscall.SysProcAttr{Setpgid: true}, t.Output()
		require.NoError(t, command.Start())
		t.Cleanup(func() { _, _ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL), command.Wait() })
	}
	inTerminal(lines[0], " --port "+strings.TrimPrefix(address, "127.0.0.1:"))
	// The commands must find the server up, and their build done.
	require.NoError(t, shell(checkout, "go -C contrib/temporal run ./wordcount --help").Run())
	require.Eventually(t, func() bool {
		return shell(checkout, "temporal operator namespace describe -n default --address "+address).Run() == nil
	}, time.Minute, 200*time.Millisecond)
	inTerminal(lines[1], " --address "+address)
	output, err := shell(checkout, lines[2]+" --address "+address).CombinedOutput()
	require.NoError(t, err, "%s", output)
	counts, err := os.ReadFile(filepath.Join(shared, "counts", "part-00000"))
	require.NoError(t, err)
	assert.Contains(t, string(counts), "\nTemporal\t")
}

// `go mod tidy` may use the module proxy.
func TestManualsCommandsAddTheModule(t *testing.T) {
	checkout, blocks := manual(t, "temporal.md")
	_, vendoring := manual(t, "vendoring.md")
	dir := t.TempDir()
	require.NoError(t, os.Symlink(checkout, filepath.Join(dir, "fsmgen")))
	output, err := shell(dir, "mkdir app; cd app; go mod init app; cp ../fsmgen/contrib/temporal/example_test.go ../fsmgen/contrib/temporal/go.sum .\n"+
		vendoring[0]+blocks[1]+"go vet").CombinedOutput()
	require.NoError(t, err, "%s", output)
}
