package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/machine"
	"github.com/fsmgen/fsmgen/gen/gocode/internal/layout"
)

// Joint is a quick step that takes arcs in several regions of one parallel state. It is planned only where that
// is simple: no rule has outcomes or defers, no arc leaves its region, and guarded rules end in an unguarded one.
type Joint struct {
	// Regions are asked in order. The rule of each is kept in m.arcs, at the same index.
	Regions []JointRegion
	// These have the calls of each stage of the step, in order. A region without any is left out.
	Refusing      []JointSwitch
	BeforeEach    []HookCall
	Exits, Enters []JointSwitch
}

// JointRegion says how to find one region's rule.
type JointRegion struct {
	// Row is an expression for its row of the table.
	Row string
	// These are set if any of its rules does so.
	HasGuards, Rejects bool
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
	// rule is the number of its rule, or 0 if that is the source's only one.
	rule int
	own  []HookCall
	crossing
}

// jointRegion is one region's part in a joint step.
type jointRegion struct {
	JointRegion
	layout *layout.Region
	// index is its place in Joint.Regions.
	index int
	arcs  []jointArc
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
			b.plan.joints = append(b.plan.joints, joint.Joint)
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
		joint := jointRegion{JointRegion: JointRegion{Row: b.tree.activeRow(region)}, layout: region, index: len(regions)}
		for _, source := range region.State.Members() {
			if ok := b.addSource(&joint, source, c.event); !ok {
				return nil
			}
		}
		regions = append(regions, joint)
	}
	return regions
}

// addSource adds a source's rules to its region, or returns false if they need the general way.
func (b *quickBuilder) addSource(region *jointRegion, source *machine.State, e *machine.Event) bool {
	chain := source.Chain(e)
	if len(chain) == 0 {
		return true
	}
	last := chain[len(chain)-1]
	if last.If != nil || isWeak(last, source) && (len(chain) > 1 || last.Kind == machine.Reject) {
		return false
	}
	region.HasGuards = region.HasGuards || len(chain) > 1
	number := b.rules.addChain(source, e)
	for _, rule := range chain {
		switch rule.Kind {
		case machine.Multiple, machine.Defer:
			return false
		case machine.Reject:
			region.Rejects = true
		case machine.Single:
			arc, ok := b.jointArc(rule, source, e)
			if !ok {
				return false
			}
			if len(chain) > 1 {
				arc.rule = number
			}
			region.arcs = append(region.arcs, arc)
		case machine.Ignore:
		}
		if rule.If != nil {
			number = b.rules.plan.List[number-1].Next
		}
	}
	return true
}

func (b *quickBuilder) jointArc(rule *machine.Rule, source *machine.State, e *machine.Event) (joint jointArc, ok bool) {
	region := source.Region()
	arc := rule.Arcs(source)[0]
	c := b.rules.crossings.of(arc)
	joint = jointArc{source: source, crossing: c}
	if rule.Hook != nil {
		joint.own = []HookCall{b.rules.calls.ofRule(rule.Call, e)}
	}
	staysInside := arc.Within != nil && region.Contains(arc.Within)
	usesHistory := c.entering.destination.Recall != 0 || c.leaving.records != nil
	hasBeforeEach := c.each.size != b.rules.crossings.around(region.Parent).size
	return joint, staysInside && c.isSmall() && !usesHistory && !hasBeforeEach
}

func (b *quickBuilder) joint(parallel *machine.State, regions []jointRegion) *Joint {
	joint := &Joint{BeforeEach: b.rules.crossings.around(parallel).before}
	for _, region := range regions {
		joint.Regions = append(joint.Regions, region.JointRegion)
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
			calls := slices.Clone(callsOf(arc))
			if len(calls) == 0 {
				continue
			}
			for i := 0; i < len(calls) && arc.rule != 0; i++ {
				isTaken := fmt.Sprintf("m.arcs[%d].rule == %d", region.index, arc.rule)
				calls[i].When = strings.TrimSuffix(isTaken+" && "+calls[i].When, " && ")
			}
			value := b.tree.active(arc.source).First
			if len(cases) == 0 || cases[len(cases)-1].Value != value {
				cases = append(cases, JointCase{Value: value})
			}
			cases[len(cases)-1].Calls = append(cases[len(cases)-1].Calls, calls...)
			b.size += len(calls)
		}
		if cases != nil {
			switches = append(switches, JointSwitch{b.tree.mask(region.layout), cases})
		}
	}
	return switches
}

// HasJoints reports whether any case takes a joint step.
func (q Quick) HasJoints() bool { return q.joints != nil }

// JointsDecide reports whether any joint step has guards or rejects.
func (q Quick) JointsDecide() bool {
	return slices.ContainsFunc(q.joints, func(joint *Joint) bool {
		return slices.ContainsFunc(joint.Regions, func(r JointRegion) bool { return r.HasGuards || r.Rejects })
	})
}
