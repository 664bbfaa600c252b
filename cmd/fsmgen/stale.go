package main

import (
	"errors"
	"path/filepath"
	"slices"

	"github.com/fsmgen/fsmgen/cmd/internal/cli"
	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/gen"
)

var staleMessages = map[cli.Status]struct{ message, fix string }{
	cli.Missing: {"this generated file is missing", "run go generate; if it writes elsewhere, give --check the same --out and --tests"},
	cli.Stale:   {"this generated file is out of date", "run go generate, or this command without --check"},
	cli.Foreign: {"this file stands where generated output belongs", "move it away, then generate"},
}

// reportStale reports each output that the disk lacks, and the files that are left over.
func reportStale(reader cli.Reader, outputs []cli.Output, leftOver []string) (findings error) {
	expected := map[string]bool{}
	for _, o := range outputs {
		expected[o.Path] = true
		status, err := o.Status()
		if err != nil {
			return err
		}
		if status != cli.Current {
			findings = errors.Join(findings, reportFile(reader, o.Path, staleMessages[status].message, staleMessages[status].fix))
		}
	}
	for _, path := range leftOver {
		if !expected[path] {
			findings = errors.Join(findings, reportFile(reader, path, "this generated file is left over from a .fsm file that is gone", "delete it"))
		}
	}
	return findings
}

func reportFile(reader cli.Reader, path, message, fix string) error {
	var found diag.List
	found.Add(diag.StaleOutput, diag.FileStart, "%s", message).Suggest("%s", fix)
	return reader.Report(path, "", found)
}

// leftOverFiles returns the generated files in the plans' folders whose .fsm file is gone.
func leftOverFiles(plans []*plan) []string {
	var paths []string
	seen := map[[2]*folder]bool{}
	for _, p := range plans {
		folders := [2]*folder{p.home, p.tests}
		if seen[folders] {
			continue
		}
		seen[folders] = true
		for _, dir := range slices.Compact([]string{p.home.dir, p.tests.dir}) {
			for _, stem := range orphanedStems(dir) {
				files := []string{filepath.Join(dir, stem+gen.DriverSuffix)}
				// Go code of the same name may be another machine's, which has a driver of its own.
				if isOrphan(findDriver(p.home.dir, dir, stem)) {
					files = onlyGenerated(generatedFiles(p.home.dir, dir, stem))
				}
				for _, path := range files {
					if !slices.Contains(paths, path) {
						paths = append(paths, path)
					}
				}
			}
		}
	}
	return paths
}
