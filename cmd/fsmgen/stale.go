package main

import (
	"errors"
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

var staleMessages = map[cli.Status]struct{ message, fix string }{
	cli.Missing: {"this generated file is missing", "run go generate; if it writes elsewhere, give --check the same --out and --tests"},
	cli.Stale:   {"this generated file is out of date", "run go generate, or this command without --check"},
	cli.Foreign: {"this file stands where generated output belongs", "move it away, then generate"},
}

// reportStale reports each output that the disk lacks, and generated files whose machine is gone.
func reportStale(reader cli.Reader, outputs []cli.Output) (findings error) {
	report := func(path, message, fix string) {
		var found diag.List
		found.Add(diag.StaleOutput, diag.FileStart, "%s", message).Suggest("%s", fix)
		findings = errors.Join(findings, reader.Report(path, "", found))
	}
	var dirs []string
	expected := map[string]bool{}
	for _, o := range outputs {
		status, err := o.Status()
		if err != nil {
			return err
		}
		if status != cli.Current {
			report(o.Path, staleMessages[status].message, staleMessages[status].fix)
		}
		if expected[o.Path] = true; !slices.Contains(dirs, filepath.Dir(o.Path)) {
			dirs = append(dirs, filepath.Dir(o.Path))
		}
	}
	for _, stem := range orphanedStems(dirs) {
		for _, dir := range dirs {
			for _, suffix := range []string{gen.MachineSuffix, gen.DriverSuffix, gen.DiagramSuffix} {
				path := filepath.Join(dir, stem+suffix)
				if _, marked := markedSource(path); marked && !expected[path] {
					report(path, "this generated file is left over from a .fsm file that is gone", "delete it")
				}
			}
		}
	}
	return findings
}

// orphanedStems goes by the test drivers, whose markers hold the way to their .fsm files.
func orphanedStems(dirs []string) (stems []string) {
	for _, dir := range dirs {
		entries, _ := os.ReadDir(dir) // A folder that is not there has none.
		for _, entry := range entries {
			stem, isDriver := strings.CutSuffix(entry.Name(), gen.DriverSuffix)
			if !isDriver || slices.Contains(stems, stem) {
				continue
			}
			source, marked := markedSource(filepath.Join(dir, entry.Name()))
			if _, err := os.Stat(filepath.Join(cli.RealPath(dir), source)); marked && errors.Is(err, fs.ErrNotExist) {
				stems = append(stems, stem)
			}
		}
	}
	return stems
}

func markedSource(path string) (source string, marked bool) {
	head, _ := cli.ReadUpTo(path, marker.Head) // What cannot be read has no marker.
	return marker.Source(head)
}
