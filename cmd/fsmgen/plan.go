package main

import (
	"cmp"
	"errors"
	"fmt"
	"go/build"
	"io"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/fsmgen/fsmgen/cmd/internal/cli"
	"github.com/fsmgen/fsmgen/dsl"
	"github.com/fsmgen/fsmgen/gen"
)

// outputFlags say where a machine's files go.
type outputFlags struct {
	Out     string `help:"Folder for the machine. Default: that of the .fsm file." placeholder:"DIR"`
	Package string `help:"Its package. Default: the one in that folder, else the folder's name." placeholder:"NAME"`
	Tests   string `help:"Folder for the tests, when the hooks live in another package." placeholder:"DIR"`
}

// plan is one machine and the folders that it is written to.
type plan struct {
	// sourcePath is the path of the .fsm file. A plan lives until its files are written, so it does
	// not hold the cli.Source, whose syntax tree would add half as much again to the peak memory.
	sourcePath string
	job        gen.Job
	// home gets the machine and its diagram, and tests gets the test driver. They may be the same.
	home, tests *folder
}

// outputs gives each generated file its path on disk.
func (p *plan) outputs(files []gen.File) []cli.Output {
	outputs := make([]cli.Output, len(files))
	for i, file := range files {
		dir := p.home.dir
		if file.InTests {
			dir = p.tests.dir
		}
		outputs[i] = cli.Output{Path: filepath.Join(dir, file.Name), Content: file.Content}
	}
	return outputs
}

// dirs returns the folders for a machine and for its tests.
func (f outputFlags) dirs(source *cli.Source) (home, tests string) {
	home = cmp.Or(f.Out, filepath.Dir(source.Path))
	return home, cmp.Or(f.Tests, home)
}

// plan reads the machines, and checks that each one's names fit the package that it goes into.
func (f outputFlags) plan(input inputFlags) ([]*plan, error) {
	if f.Tests == "true" || f.Tests == "false" {
		return nil, fmt.Errorf("--tests takes a folder, and the test file is always written; for a folder named %s, write ./%[1]s", f.Tests)
	}
	sources, err := input.reader().Read(input.Paths)
	if err != nil {
		return nil, err
	}
	replaced, err := f.replacedFiles(sources)
	if err != nil {
		return nil, err
	}
	known := folderCache{replaced: replaced, byPath: map[string]*folder{}}
	var plans []*plan
	var findings error
	for _, source := range sources {
		p, err := f.place(source, known)
		if err != nil {
			return nil, err
		}
		found := dsl.CheckPlacement(source.Machine, source.Path, p.job.Home, p.job.Tests)
		findings = errors.Join(findings, input.reader().Report(source.Path, source.Syntax.Source, found))
		plans = append(plans, p)
	}
	return plans, findings
}

// replacedFiles maps the real path of each Go file that this run generates to its .fsm file. It fails if two
// machines would write the same file.
func (f outputFlags) replacedFiles(sources []*cli.Source) (map[string]string, error) {
	replaced := map[string]string{}
	for _, source := range sources {
		home, tests := f.dirs(source)
		stem := gen.Stem(filepath.Base(source.Path))
		if !isBuiltEverywhere(stem + gen.MachineSuffix) {
			return nil, fmt.Errorf("rename %s, to letters, digits and _ with a letter first: the go command would not build its output", source.Path)
		}
		for _, path := range []string{filepath.Join(home, stem+gen.MachineSuffix), filepath.Join(tests, stem+gen.DriverSuffix)} {
			if other := replaced[cli.RealPath(path)]; other != "" {
				return nil, fmt.Errorf("%s and %s would both write %s; rename one", other, source.Path, path)
			}
			replaced[cli.RealPath(path)] = source.Path
		}
	}
	return replaced, nil
}

// place makes the plan for one machine.
func (f outputFlags) place(source *cli.Source, known folderCache) (*plan, error) {
	homeDir, testsDir := f.dirs(source)
	home, err := known.open(homeDir, f.Package)
	if err != nil {
		return nil, err
	}
	tests, err := known.open(testsDir, "")
	if err != nil {
		return nil, err
	}
	fromHome, err := slashPathFrom(homeDir, source.Path)
	if err != nil {
		return nil, err
	}
	fromTests, err := slashPathFrom(testsDir, source.Path)
	if err != nil {
		return nil, err
	}
	job := gen.Job{
		Machine: source.Machine, Content: source.Content, Source: fromHome, SourceFromTests: fromTests,
		Home: &home.Package, Tests: &tests.Package,
	}
	switch {
	case home == tests:
	case home.ImportPath == "":
		return nil, fmt.Errorf("--tests must import the machine's package, but no go.mod is in or above %s", homeDir)
	case home.Name == "main":
		return nil, fmt.Errorf("--tests must import the machine's package, but %s is package main; use --out", homeDir)
	}
	return &plan{sourcePath: source.Path, job: job, home: home, tests: tests}, nil
}

// slashPathFrom returns the path of file relative to dir, with forward slashes.
func slashPathFrom(dir, file string) (string, error) {
	// A file that is a link keeps its own name, since its output is named after it.
	resolved := filepath.Join(cli.RealPath(filepath.Dir(file)), filepath.Base(file))
	relative, err := filepath.Rel(cli.RealPath(dir), resolved)
	return filepath.ToSlash(relative), err
}

// isBuiltEverywhere reports whether the go command builds a file of this name on every system. It does not if the
// name ends in _linux.go or starts with an underscore, for example.
func isBuiltEverywhere(name string) bool {
	anySystem := build.Context{OpenFile: func(string) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader("package p")), nil }}
	matches, _ := anySystem.MatchFile("", name) // Opening cannot fail.
	first, _ := utf8.DecodeRuneInString(name)
	return matches && (unicode.IsLetter(first) || unicode.IsDigit(first))
}
