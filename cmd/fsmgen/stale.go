package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/fsmgen/fsmgen/cmd/internal/cli"
	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/gen"
)

// staleMessages says what gen --check reports for each status of a file.
var staleMessages = map[cli.Status]struct{ message, fix string }{
	cli.Missing: {"this generated file is missing", "run go generate; if it writes elsewhere, give --check the same --out and --tests"},
	cli.Stale:   {"this generated file is out of date", "run go generate, or this command without --check"},
	cli.Foreign: {"this file stands where generated output belongs", "move it away, then generate"},
}

// checkOutputs implements gen --check. It reports each file that gen would write, replace or remove.
func checkOutputs(reader cli.Reader, plans []*plan) error {
	if err := reportConflicts(reader, plans); err != nil {
		return err
	}
	outputs, err := generate(plans)
	if err != nil {
		return err
	}
	var findings error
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
	for _, path := range misplacedDrivers(plans) {
		findings = errors.Join(findings, reportFile(reader, path, "this generated file is left over: --tests puts it in another folder", staleMessages[cli.Stale].fix))
	}
	for _, path := range leftOverFiles(plans) {
		if !expected[path] {
			findings = errors.Join(findings, reportFile(reader, path, "this generated file is left over from a .fsm file that is gone", "delete it"))
		}
	}
	return findings
}

func reportConflicts(reader cli.Reader, plans []*plan) (findings error) {
	for _, p := range plans {
		found := p.findConflict()
		if found != nil {
			findings = errors.Join(findings, reportFile(reader, found.path, "this file is not this machine's: "+found.cause, found.fix))
		}
	}
	return findings
}

// reportFile prints a finding about a whole file, and returns cli.ErrFindings.
func reportFile(reader cli.Reader, path, message, fix string) error {
	var found diag.List
	found.Add(diag.StaleOutput, diag.FileStart, "%s", message).Suggest("%s", fix)
	return reader.Report(path, "", found)
}

// misplacedDrivers returns the test drivers that were generated beside their machines, and that --tests now puts elsewhere.
func misplacedDrivers(plans []*plan) []string {
	var paths []string
	for _, p := range plans {
		driver := filepath.Join(p.home.dir, gen.Stem(p.job.Source)+gen.DriverSuffix)
		if p.home != p.tests && readOrigin(driver).is(p.sourcePath) {
			paths = append(paths, driver)
		}
	}
	return paths
}

// leftOverFiles returns the generated files in the plans' folders whose .fsm file is gone.
func leftOverFiles(plans []*plan) []string {
	var paths []string
	seen := map[*folder]bool{}
	for _, p := range plans {
		for _, f := range []*folder{p.home, p.tests} {
			if !seen[f] {
				seen[f] = true
				paths = append(paths, leftOverIn(f.dir)...)
			}
		}
	}
	return paths
}

func leftOverIn(dir string) []string {
	var paths []string
	entries, _ := os.ReadDir(dir) // A missing folder has no left-over files.
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		stem, isCode := strings.CutSuffix(path, gen.MachineSuffix)
		isDriver := strings.HasSuffix(path, gen.DriverSuffix)
		if !isCode && !isDriver || !readOrigin(path).isGone() {
			continue
		}
		paths = append(paths, path)
		// A diagram belongs with the Go code beside it.
		if isCode && isGenerated(stem+gen.DiagramSuffix) {
			paths = append(paths, stem+gen.DiagramSuffix)
		}
	}
	return paths
}
