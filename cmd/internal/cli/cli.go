// Package cli is what fsmgen and fsmdraw share: flags and exit codes, reading
// machines, and writing output safely.
package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime/debug"

	"github.com/alecthomas/kong"
)

// ErrFindings ends a command whose findings are already printed.
var ErrFindings = errors.New("findings")

const (
	exitFindings = 1
	exitTrouble  = 2
)

// Main parses the arguments into grammar, runs the chosen command and exits.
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
		os.Exit(exitTrouble)
	}
}

func version() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		info = &debug.BuildInfo{}
	}
	return cmp.Or(info.Main.Version, "(devel)")
}
