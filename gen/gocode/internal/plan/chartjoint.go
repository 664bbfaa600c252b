package plan

import (
	"slices"

	"github.com/fsmgen/fsmgen/dsl/machine"
	"github.com/fsmgen/fsmgen/gen/gocode/internal/layout"
)

// Joint is a quick step that takes arcs in several regions of one parallel state. It is planned only where
// the regions cannot disagree: no rule has a guard or outcomes, rejects or defers, and no arc leaves its region.
type Joint struct {
	// Rows has an expression for the row of each region. Their rules give the next state.
	Rows []string
	// These have the calls of each stage of the step, in order. A region without any is left out.
	Refusing      []JointSwitch
	BeforeEach    []HookCall
	Exits, Enters []JointSwitch
}

// JointSwitch has the calls of one region in one stage. It branches on the bits of the old state in Mask.
type JointSwitch struct {
	Mask  string
	Cases []JointCase
}

// JointCase has the calls for one source.
type JointCase struct {
	Value string
	Calls []HookCall
}

// jointArc is one source's part in a joint step.
type jointArc struct {
	source *machine.State
	own    []HookCall
	crossing
}

// jointRegion is one region's part in a joint step.
type jointRegion struct {
	*layout.Region
	arcs []jointArc
}

// joints returns a switch for each parallel state in which an event takes a joint step.
func (b *quickBuilder) joints(c *column) []QuickSwitch {
	var switches []QuickSwitch
	var seen []*machine.State
	for _, region := range c.asked {
		parallel := region.State.Parent
		if parallel == nil || slices.Contains(seen, parallel) || b.size >= maxQuickSize {
			continue
		}
		seen = append(seen, parallel)
		if regions := b.jointRegions(parallel, c); len(regions) > 1 {
			active := b.tree.active(parallel)
			joint := &QuickCase{Values: []string{active.First}, Joint: b.joint(parallel, regions)}
			switches = append(switches, QuickSwitch{active.Mask, []*QuickCase{joint}})
		}
	}
	return switches
}

// jointRegions returns the regions of a parallel state that are asked, or nil if the step needs the general way.
func (b *quickBuilder) jointRegions(parallel *machine.State, c *column) []jointRegion {
	var regions []jointRegion
	for _, region := range c.asked {
		if region.State.Parent != parallel {
			if !region.State.Contains(parallel) && region.State.CanBeActiveWith(parallel) {
				return nil
			}
			continue
		}
		arcs, ok := b.jointArcs(region.State, c.event)
		if !ok {
			return nil
		}
		regions = append(regions, jointRegion{region, arcs})
	}
	return regions
}

func (b *quickBuilder) jointArcs(region *machine.State, e *machine.Event) (arcs []jointArc, ok bool) {
	outside := b.rules.crossings.around(region.Parent)
	for _, source := range region.Members() {
		chain := source.Chain(e)
		if len(chain) == 0 || chain[0].If == nil && chain[0].Kind == machine.Ignore {
			continue
		}
		rule := chain[0]
		if rule.If != nil || rule.Kind != machine.Single {
			return nil, false
		}
		arc := rule.Arcs(source)[0]
		c := b.rules.crossings.of(arc, &rule.Targets[0])
		staysInside := arc.Within != nil && region.Contains(arc.Within)
		usesHistory := c.entering.destination.Recall != 0 || c.leaving.records != nil
		if !staysInside || usesHistory || !c.isSmall() || c.each.size != outside.size {
			return nil, false
		}
		joint := jointArc{source: source, crossing: c}
		if rule.Hook != nil {
			joint.own = []HookCall{b.rules.calls.ofRule(rule.Call, e)}
		}
		arcs = append(arcs, joint)
	}
	return arcs, true
}

func (b *quickBuilder) joint(parallel *machine.State, regions []jointRegion) *Joint {
	joint := &Joint{BeforeEach: b.rules.crossings.around(parallel).before}
	for _, region := range regions {
		joint.Rows = append(joint.Rows, b.tree.activeRow(region.Region))
		b.size++
	}
	backward := slices.Clone(regions)
	slices.Reverse(backward)
	joint.Refusing = slices.Concat(
		b.stage(regions, func(arc jointArc) []HookCall { return arc.own }),
		b.stage(backward, func(arc jointArc) []HookCall { return arc.leaving.before }),
		b.stage(regions, func(arc jointArc) []HookCall { return arc.entering.before }),
	)
	joint.Exits = b.stage(backward, func(arc jointArc) []HookCall { return arc.leaving.hooks })
	joint.Enters = b.stage(regions, func(arc jointArc) []HookCall { return arc.entering.hooks })
	return joint
}

// stage collects the calls of one kind from each region.
func (b *quickBuilder) stage(regions []jointRegion, callsOf func(jointArc) []HookCall) []JointSwitch {
	var switches []JointSwitch
	for _, region := range regions {
		var cases []JointCase
		for _, arc := range region.arcs {
			if calls := callsOf(arc); len(calls) > 0 {
				cases = append(cases, JointCase{b.tree.active(arc.source).First, calls})
				b.size += len(calls)
			}
		}
		if cases != nil {
			switches = append(switches, JointSwitch{b.tree.mask(region.Region), cases})
		}
	}
	return switches
}

// HasJoints reports whether any case takes a joint step.
func (q Quick) HasJoints() bool {
	return slices.ContainsFunc(q.Events, func(e QuickEvent) bool { return e.Switches[len(e.Switches)-1].Cases[0].Joint != nil })
}
