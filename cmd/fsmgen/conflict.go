package main

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/fsmgen/fsmgen/cmd/internal/cli"
	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/gen"
)

// conflict is another machine's generated file that stands where a plan would write.
type conflict struct{ path, cause, fix string }

func (c *conflict) Error() string {
	return fmt.Sprintf("will not replace %s: %s; %s", c.path, c.cause, c.fix)
}

// findConflict returns nil if the generated files that the plan would replace are its own.
func (p *plan) findConflict() *conflict {
	stem := gen.Stem(p.job.Source)
	files := generatedFiles(p.home.dir, p.tests.dir, stem)
	code, driver := files[0], files[1]
	refuse := func(path, flag, cause string) *conflict {
		fix := fmt.Sprintf("rename one of the .fsm files, or give another %s; if it is no longer needed, delete %s", flag, diag.Join(onlyGenerated(files), "and"))
		return &conflict{path, "it was generated from " + cause, fix}
	}
	if isGenerated(code) {
		origin := markedSource(cmp.Or(findDriver(p.home.dir, p.tests.dir, stem), code))
		if p.isOtherSource(origin) {
			return refuse(code, "--out", shortPath(origin)+", not from "+p.source.Path)
		}
		// The .fsm file is not where it was. It has only moved if this is the same machine.
		earlier := generatedMachine(p.home.dir, stem)
		if !exists(origin) && earlier != "" && earlier != p.job.Machine.Name {
			return refuse(code, "--out", fmt.Sprintf("machine %s, not from machine %s in %s", earlier, p.job.Machine.Name, p.source.Path))
		}
	}
	origin := markedSource(driver)
	if p.isOtherSource(origin) {
		return refuse(driver, "--tests", shortPath(origin)+", not from "+p.source.Path)
	}
	return nil
}

// isOtherSource reports whether path is a file that says something else than the plan's .fsm file.
func (p *plan) isOtherSource(path string) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || cli.RealPath(path) == cli.RealPath(p.source.Path) {
		return false
	}
	content, err := cli.ReadUpTo(path, int64(len(p.source.Content))+1)
	return err != nil || !bytes.Equal(content, p.source.Content)
}

// generatedFiles returns the paths of a machine's Go code, test driver and diagram, in that order.
func generatedFiles(home, tests, stem string) []string {
	return []string{
		filepath.Join(home, stem+gen.MachineSuffix),
		filepath.Join(tests, stem+gen.DriverSuffix),
		filepath.Join(home, stem+gen.DiagramSuffix),
	}
}

func onlyGenerated(paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !isGenerated(path) })
}

// shortPath spells an absolute path from the working folder, if it can.
func shortPath(path string) string {
	relative, err := filepath.Rel(cli.RealPath("."), path)
	if err != nil {
		return path
	}
	return relative
}
