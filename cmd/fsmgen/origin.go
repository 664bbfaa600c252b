package main

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/fsmgen/fsmgen/cmd/internal/cli"
	"github.com/fsmgen/fsmgen/gen"
	"github.com/fsmgen/fsmgen/gen/marker"
)

// origin is what the head of a generated Go file says that it was made from.
type origin struct {
	// source is the absolute path of the .fsm file, or "" if the head does not give it.
	source string
	// machine is "" for a test driver, whose head does not name it.
	machine string
}

// readOrigin reads the head of a machine's Go code or test driver. The file need not exist.
func readOrigin(path string) origin {
	content := head(path)
	source, marked := marker.Source(content)
	machine := marker.Machine(content)
	// In Go code that names no machine, the marker has the .fsm file's name without its folder.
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

func head(path string) []byte {
	content, _ := cli.ReadUpTo(path, marker.Head) // What cannot be read has no marker.
	return content
}

func isGenerated(path string) bool {
	_, marked := marker.Source(head(path))
	return marked
}
