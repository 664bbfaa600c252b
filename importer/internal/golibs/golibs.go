// Package golibs reads Go programs that use github.com/looplab/fsm or github.com/qmuntal/stateless.
//
// Package goeval reports the calls that a program makes of the two libraries. They are recorded for each machine
// (golibs.go), and then turned into a chart by looplab.go or stateless.go. builder.go has what those two share.
package golibs

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/importer/internal/chart"
	"github.com/fsmgen/fsmgen/importer/internal/goeval"
)

// recording has the calls that make up one machine.
type recording struct {
	// creation is the call that made the machine. If that was not found, it is the first call on the machine.
	creation goeval.Call
	// calls are those on the machine, and on the configurations of its states.
	calls []recordedCall
	// escapes are the calls of unreadable functions that got the machine.
	escapes []goeval.Call
	convert func(*goeval.Program, *recording) (*chart.Machine, error)
}

// recordedCall is a call on a machine. configure is nil unless it is on the result of that call of Configure.
type recordedCall struct {
	goeval.Call
	configure *goeval.Call
}

// recorder collects recordings.
type recorder struct {
	all []*recording
	// strays has the machines that are configured where their creation is not known, by the text that names them.
	strays map[string]*recording
}

// Read returns the machines that a file creates, or gives transitions to.
func Read(source *chart.Source, sources goeval.Sources) ([]*chart.Machine, error) {
	program, err := goeval.Parse(source, sources)
	if err != nil {
		return nil, err
	}
	r := &recorder{strays: map[string]*recording{}}
	program.Follow(r.looplab(), r.stateless())
	r.adoptStrays()

	var machines []*chart.Machine
	var hints [][]string
	// unreadable has the error for each creation that has given no machine. It is nil for one that has.
	unreadable := map[chart.Pos]error{}
	isSeen := map[string]bool{}
	for _, recorded := range r.all {
		m, err := recorded.convert(program, recorded)
		at := recorded.creation.Site.Pos()
		if _, isKnown := unreadable[at]; !isKnown || err == nil {
			unreadable[at] = err
		}
		if err != nil || !touches(m, source) {
			continue
		}
		m.Fingerprint = fingerprint(m)
		if isSeen[m.Fingerprint] {
			continue
		}
		isSeen[m.Fingerprint] = true
		machines = append(machines, m)
		hints = append(hints, slices.Concat(recorded.creation.Hints, []string{at.Source.Stem(), program.PackageName()}))
	}
	if err := program.Err(); err != nil {
		return nil, err
	}
	nameMachines(machines, hints)
	return withUnreadable(source, machines, r.all, unreadable)
}

// withUnreadable reports the file's machines that could not be read: as warnings if another could, and otherwise as the error.
func withUnreadable(source *chart.Source, machines []*chart.Machine, all []*recording, unreadable map[chart.Pos]error) ([]*chart.Machine, error) {
	for _, recorded := range all {
		at := recorded.creation.Site.Pos()
		finding, ok := errors.AsType[*chart.Finding](unreadable[at])
		if !ok || at.Source != source {
			continue
		}
		if machines == nil || finding.Code != diag.NoMachine {
			return nil, finding
		}
		machines[0].Root.Warn(diag.NotImported, finding.At, "this is not imported, since %s", finding.Message)
	}
	if machines == nil {
		return nil, chart.Errorf(diag.NoMachine, source.At(0), "the file neither calls NewFSM of looplab/fsm, nor configures a machine of qmuntal/stateless")
	}
	return machines, nil
}

// touches reports whether a file creates a machine, or has one of its transitions.
func touches(m *chart.Machine, source *chart.Source) bool {
	for s := range m.Root.All() {
		if slices.ContainsFunc(s.Rules, func(r *chart.Rule) bool { return r.At.Source == source }) {
			return true
		}
	}
	return m.Root.At.Source == source
}

// fingerprint is the same for the machines that one piece of code makes when it is called from several places, even
// if they start in different states.
func fingerprint(m *chart.Machine) string {
	var lines []string
	for s := range m.Root.All() {
		var line strings.Builder
		fmt.Fprintf(&line, "%q", s.Label)
		if s.Parent != nil {
			fmt.Fprintf(&line, " in %q", s.Parent.Label)
		}
		for _, use := range s.Hooks {
			fmt.Fprint(&line, use.When, use.Hook.Origin, use.Hook.At)
		}
		for _, rule := range s.Rules {
			fmt.Fprintf(&line, "%v %q", rule.At, rule.Events[0].Label)
			for _, to := range targetsOf(s, rule) {
				fmt.Fprintf(&line, "%q", to.Label)
			}
			for _, hook := range rule.Actions {
				fmt.Fprint(&line, hook.Origin, hook.At)
			}
			for _, condition := range rule.If {
				if condition.Guard != nil {
					fmt.Fprint(&line, condition.Guard.Origin, condition.Guard.At)
				}
			}
		}
		// A state that only starts the machine does not count.
		if s.Rules != nil || s.Hooks != nil {
			lines = append(lines, line.String())
		}
	}
	slices.Sort(lines)
	return fmt.Sprintln(filepath.Clean(m.Root.At.Source.Path), m.Root.At.Offset) + strings.Join(lines, "\n")
}
