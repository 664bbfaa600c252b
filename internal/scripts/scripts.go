// Package scripts runs the testscript files of fsmgen's own tests.
package scripts

import (
	"errors"
	"flag"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "rewrite the expectations in scripts; read them before you keep them")

// Run runs each script in dir, with the go command's caches shared and its
// network off. Scripts gain `exits CODE PROGRAM ARG...`, an exec that wants one exit code.
// They also gain paste, shell, edit and printed, which take blocks from the manual.
func Run(t *testing.T, dir string, env ...string) {
	t.Helper()
	names := []string{"GOCACHE", "GOMODCACHE", "GOFLAGS"}
	values, err := exec.Command("go", append([]string{"env"}, names...)...).Output()
	require.NoError(t, err)
	for i, value := range strings.Split(string(values), "\n")[:len(names)] {
		env = append(env, names[i]+"="+value)
	}
	testscript.Run(t, testscript.Params{
		Dir: dir, UpdateScripts: *update, RequireExplicitExec: true,
		Setup: func(e *testscript.Env) error {
			e.Vars = append(append(e.Vars, env...), "GOPROXY=off", "GOTOOLCHAIN=local")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "paste": paste, "shell": shell, "edit": edit, "printed": printed,
		},
	})
}

func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	var exit *exec.ExitError
	if err := ts.Exec(args[1], args[2:]...); errors.As(err, &exit) {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}
