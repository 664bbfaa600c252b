package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/gen"
)

// conflict is another machine's generated file that stands where a plan would write.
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
	for _, file := range []struct{ path, flag string }{{code, "--out"}, {driver, "--tests"}} {
		owner := readOrigin(file.path)
		if owner.source == "" || owner.isGone() || owner.is(p.source.Path) {
			continue
		}
		inTheWay := slices.DeleteFunc([]string{code, driver, diagram}, func(path string) bool { return !isGenerated(path) })
		return &conflict{
			path:  file.path,
			cause: fmt.Sprintf("it was generated from %s, not from %s", owner, p.source.Path),
			fix: fmt.Sprintf("rename one of the .fsm files, or give another %s; if it is no longer needed, delete %s",
				file.flag, diag.Join(inTheWay, "and")),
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
