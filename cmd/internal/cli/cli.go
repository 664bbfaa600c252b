// Package cli holds what the fsmgen and fsmdraw commands share.
//
// [Main] parses flags and turns a command's error into an exit code. [Reader] finds and compiles .fsm files, and
// prints the findings. [Write] and [Rewrite] put output on disk. They write every file under a temporary name before
// they rename any, so that a failed or interrupted command leaves no partial output.
package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime/debug"

	"github.com/alecthomas/kong"
)

// ErrFindings is returned by a command that has already printed its findings. Main then exits with code 1, and
// prints nothing more.
var ErrFindings = errors.New("findings")

const (
	exitFindings = 1 // The input has mistakes.
	exitError    = 2 // The usage was wrong, or I/O failed.
)

// Main parses the arguments into grammar, which is a kong command struct, and runs the chosen command. If that
// fails, Main exits the process.
func Main[G any](name, description string, grammar *G) {
	parser := kong.Must(grammar, kong.Name(name), kong.Description(description),
		kong.Vars{"version": name + " " + version()}, kong.ConfigureHelp(kong.HelpOptions{Compact: true, WrapUpperBound: 100}))
	command, err := parser.Parse(os.Args[1:])
	if err != nil {
		err = fmt.Errorf("%w\nRun \"%s --help\" for usage and examples", err, name)
	} else {
		err = command.Run()
	}
	switch {
	case errors.Is(err, ErrFindings):
		os.Exit(exitFindings)
	case err != nil:
		fmt.Fprintf(os.Stderr, "%s: %v\n", name, err)
		os.Exit(exitError)
	}
}

func version() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		info = &debug.BuildInfo{}
	}
	return cmp.Or(info.Main.Version, "(devel)")
}
