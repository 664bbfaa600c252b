package gocode

import (
	"fmt"
	"strconv"

	"github.com/dave/jennifer/jen"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

// reentry is an outcome of a reenter rule, for consecutive leaves that the rule decides.
// Grouping the leaves keeps an inherited rule to one row.
type reentry struct {
	first, last *machine.State
	rule        *machine.Rule
	outcome     string
}

// reentries collects a machine's reenter arcs, by event index. Every other arc's two ends
// tell which states it leaves, so StaysIn needs no data for those.
type reentries struct {
	byEvent [][]*reentry
	latest  map[reentryKey]*reentry
}

type reentryKey struct {
	rule   *machine.Rule
	event  *machine.Event
	target int
}

func newReentries(m *machine.Machine) *reentries {
	return &reentries{byEvent: make([][]*reentry, len(m.Events)), latest: map[reentryKey]*reentry{}}
}

// add notes the reenter arcs of one decision. Leaves must come in order.
func (r *reentries) add(leaf *machine.State, d machine.Decision) {
	for i, target := range d.Rule.Targets {
		if target.Kind != machine.Reenter {
			continue
		}
		outcome := d.Rule.Arcs(leaf)[i].Outcome
		for _, e := range d.Events {
			key := reentryKey{d.Rule, e, i}
			row := r.latest[key]
			if row == nil || row.last.Index != leaf.Index-1 {
				row = &reentry{first: leaf, rule: d.Rule, outcome: outcome}
				r.latest[key] = row
				r.byEvent[e.Index] = append(r.byEvent[e.Index], row)
			}
			row.last = leaf
		}
	}
}

// visits appends StaysIn and its tables.
func (f *file) visits(known facts, r *reentries) {
	var parents, events []jen.Code
	for _, s := range f.m.Scopes() {
		if s.IsLeaf() {
			continue
		}
		leaves := s.Leaves()
		row := fmt.Sprintf("{%s, %s, %d}", strconv.Quote(s.As), f.leafRange(leaves[0], leaves[len(leaves)-1]), s.Depth)
		parents = append(parents, jen.Id(row))
	}
	for _, e := range f.m.Events {
		var list []jen.Code
		for _, row := range r.byEvent[e.Index] {
			list = append(list, jen.Id(fmt.Sprintf("{%s, %q, %d}", f.leafRange(row.first, row.last), row.outcome, row.rule.Holder.Depth)))
		}
		if list != nil {
			events = append(events, keyed(f.names.Kind(e), rows(list)))
		}
	}
	known.Reenters = events != nil
	f.template("visits", known, slots{"parentRows": rows(parents), "reentryRows": rows(events)})
}

func (f *file) leafRange(first, last *machine.State) string {
	return f.names.State(first) + ", " + f.names.State(last)
}
