// Package scripts runs the testscript files of fsmgen's own tests. It adds these commands to testscript:
//
//	exits CODE PROGRAM ARG...   runs a program, and requires that exit code
//	paste FILE...               replaces each <<PAGE LANGUAGE N>> in the files with that code block of the manual
//	shell PAGE N OLD=NEW...     runs the Nth sh block of a page, after those replacements
//	edit FILE PAGE N            applies the Nth diff block of a page to a file
//	printed STREAM PAGE N       requires the Nth text block of a page in the last command's stdout or stderr
//
// All but the first keep the manual's samples and commands working. They find PAGE below $CHECKOUT.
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

// Run runs each script in dir, with the extra environment variables in env. The go command in a script shares the
// caller's caches, and cannot use the network.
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
			e.Vars = append(e.Vars, env...)
			e.Vars = append(e.Vars, "GOPROXY=off", "GOTOOLCHAIN=local")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "paste": paste, "shell": shell, "edit": edit, "printed": printed,
		},
	})
}

// exits takes CODE PROGRAM ARG..., and is like exec but requires that exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}
