package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/cmd/internal/cli"
	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/gen"
	"github.com/fsmgen/fsmgen/gen/marker"
)

// origin is the source that the header of a generated Go file names.
type origin struct {
	// source is the absolute path of the .fsm file, or "" if the header does not give it.
	source string
	// machine is the machine's name. It is "" for a test driver, whose header does not have it.
	machine string
}

// readOrigin reads the header of a machine's Go code or test driver. The file need not exist.
func readOrigin(path string) origin {
	content := readHead(path)
	source, marked := marker.Source(content)
	machine := marker.Machine(content)
	// The marker of a machine file with no "Machine:" line gives only the base name of the .fsm file, not its path.
	hasPath := machine != "" || strings.HasSuffix(path, gen.DriverSuffix)
	if !marked || !hasPath {
		return origin{}
	}
	return origin{source: filepath.Join(cli.RealPath(filepath.Dir(path)), source), machine: machine}
}

// is reports whether the origin is the .fsm file at path.
func (o origin) is(path string) bool {
	first, firstErr := os.Stat(o.source)
	second, secondErr := os.Stat(path)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

// isGone reports whether the .fsm file is known, and is no longer where it was.
func (o origin) isGone() bool {
	_, err := os.Stat(o.source)
	return o.source != "" && errors.Is(err, fs.ErrNotExist)
}

func (o origin) String() string {
	path, err := filepath.Rel(cli.RealPath("."), o.source)
	if err != nil {
		path = o.source
	}
	if o.machine == "" {
		return path
	}
	return path + " (machine " + o.machine + ")"
}

func readHead(path string) []byte {
	content, _ := cli.ReadUpTo(path, marker.Head) // Treat an unreadable file as one without a marker.
	return content
}

func isGenerated(path string) bool {
	_, marked := marker.Source(readHead(path))
	return marked
}

// conflict is a file that a plan would overwrite, but that was generated from another machine.
type conflict struct{ path, cause, fix string }

func (c *conflict) Error() string {
	return fmt.Sprintf("will not replace %s: %s; %s", c.path, c.cause, c.fix)
}

// findConflict returns nil unless the plan would replace the output of another .fsm file that still exists.
func (p *plan) findConflict() *conflict {
	stem := gen.Stem(p.job.Source)
	code := filepath.Join(p.home.dir, stem+gen.MachineSuffix)
	driver := filepath.Join(p.tests.dir, stem+gen.DriverSuffix)
	diagram := filepath.Join(p.home.dir, stem+gen.DiagramSuffix)
	testsAreApart := p.tests.dir != p.home.dir
	for _, path := range []string{code, driver} {
		owner := readOrigin(path)
		if owner.source == "" || owner.isGone() || owner.is(p.sourcePath) {
			continue
		}
		flag := "--out"
		blocking := slices.DeleteFunc([]string{code, driver, diagram}, func(path string) bool { return !isGenerated(path) })
		if path == driver && testsAreApart {
			flag = "--tests"
			blocking = []string{driver}
		}
		return &conflict{
			path:  path,
			cause: fmt.Sprintf("it was generated from %s, not from %s", owner, p.sourcePath),
			fix: fmt.Sprintf("rename one of the .fsm files, or give another %s; if it is no longer needed, delete %s",
				flag, diag.Join(blocking, "and")),
		}
	}
	return nil
}

// refuseConflicts fails if any plan would replace another machine's output.
func refuseConflicts(plans ...*plan) error {
	var refusals error
	for _, p := range plans {
		found := p.findConflict()
		if found != nil {
			refusals = errors.Join(refusals, found)
		}
	}
	return refusals
}
