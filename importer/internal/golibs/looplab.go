package golibs

import (
	"cmp"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/syntax"
	"github.com/fsmgen/fsmgen/importer/internal/chart"
	"github.com/fsmgen/fsmgen/importer/internal/goeval"
)

const looplabTypes = `package fsm
type EventDesc struct { Name string; Src []string; Dst string }
type Events []EventDesc
type Callbacks map[string]func()`

func (r *recorder) looplab() *goeval.Library {
	return &goeval.Library{Path: "looplab/fsm", Types: looplabTypes, Names: []string{"NewFSM"}, IsBuiltAtOnce: true, Call: func(call goeval.Call) goeval.Value {
		if !call.Receiver.IsZero() {
			return nil // The library has no such method.
		}
		recorded := &recording{creation: call, convert: convertLooplab}
		r.all = append(r.all, recorded)
		return &goeval.Object{Method: func(call goeval.Call) goeval.Value {
			recorded.calls = append(recorded.calls, recordedCall{Call: call})
			return nil
		}}
	}}
}

// looplabBuilder turns a call of NewFSM into a chart.
type looplabBuilder struct {
	*builder
	// arcs has the arc of each state and event, and arcsOn lists those of each event.
	arcs   map[stateAndEvent]*looplabArc
	arcsOn map[*chart.Event][]*looplabArc
}

type stateAndEvent struct {
	state *chart.State
	event *chart.Event
}

type looplabArc struct {
	*chart.Rule
	from, to *chart.State
}

func convertLooplab(program *goeval.Program, recorded *recording) (*chart.Machine, error) {
	call := recorded.creation
	b := &looplabBuilder{newBuilder(program, call, "looplab/fsm"), map[stateAndEvent]*looplabArc{}, map[*chart.Event][]*looplabArc{}}
	initial := b.knownInitial(call.Arg(0))
	for _, entry := range b.entries(call.Arg(1), "events") {
		b.addEvent(entry)
		if len(b.arcs) > syntax.MaxRuleEvents {
			return nil, chart.TooManyRules(entry.Site.Pos())
		}
	}
	if len(b.arcs) == 0 {
		return nil, b.noTransitions()
	}
	for _, s := range b.order {
		b.m.Root.Adopt(s)
	}
	if err := b.m.CheckSize(); err != nil {
		return nil, err
	}
	if star := b.states[key{value: "*"}]; star != nil {
		star.Warn(diag.Guessed, star.At, "looplab/fsm has no wildcard, so this is an ordinary state; a rule that stands directly in the machine applies to all")
	}
	b.setInitial(initial)
	b.setTargets()
	b.addCallbacks(b.entries(call.Arg(2), "callbacks"))
	b.warnIfEnteredAtStart(b.m.Root.Initial[0].State)
	b.markFinalStates()
	b.warnOfGuesses()
	for _, later := range recorded.calls {
		if later.Name == "SetState" && b.isFirst("SetState") {
			b.m.Root.Warn(diag.NotImported, later.Site.Pos(), "a machine's state cannot be set; make a new machine with Restore")
		}
	}
	return b.m, nil
}

// entries returns the known elements of a slice or map, and warns of the others.
func (b *looplabBuilder) entries(arg goeval.Arg, what string) (known []goeval.Entry) {
	warn := func(site goeval.Site) {
		site = cmp.Or(site, b.creation.Site)
		b.m.Root.Warn(diag.NotImported, site.Pos(), "some %s are left out, because not all of %s is known before the program runs", what, chart.Quote(site.Text()))
	}
	value, isSure := goeval.First(arg.Value)
	list, ok := value.(*goeval.Composite)
	if !isSure || ok && list.IsOpen() || !ok && value != (goeval.Nil{}) {
		warn(arg.Site)
	}
	if !ok {
		return nil
	}
	for _, entry := range list.Entries {
		if entry.IsSpread {
			warn(entry.Site)
		} else {
			known = append(known, entry)
		}
	}
	return known
}

// addEvent reads an EventDesc.
func (b *looplabBuilder) addEvent(entry goeval.Entry) {
	const what = "a transition"
	value, _ := goeval.First(entry.Value)
	description, ok := value.(*goeval.Composite)
	if !ok {
		b.warnOfUnknown(entry.Site, what)
		return
	}
	field := func(name string) goeval.Arg {
		arg := description.Field(name)
		arg.Site = cmp.Or(arg.Site, entry.Site)
		return arg
	}
	name, destination := b.constant(field("Name"), what), b.constant(field("Dst"), what)
	if name == nil || destination == nil {
		return
	}
	event := b.event(name, field("Name").Site)
	doc := b.comments.Take(entry.Site) + "\n" + b.comments.Take(field("Name").Site)
	for _, source := range b.entries(field("Src"), "transitions") {
		from := b.constant(source.Arg, what)
		if from == nil {
			continue
		}
		arc := b.arc(b.state(from, source.Site), event, entry.Site.Pos())
		arc.to = b.state(destination, field("Dst").Site)
		arc.AddDoc(doc)
		doc = ""
		b.warnIfConditional(&arc.Comment, entry.Branch)
		b.warnIfConditional(&arc.Comment, source.Branch)
	}
	event.AddDoc(doc)
}

// arc returns the arc for a state and event. If the table has two, the later one replaces the earlier.
func (b *looplabBuilder) arc(from *chart.State, event *chart.Event, at chart.Pos) *looplabArc {
	arc := b.arcs[stateAndEvent{from, event}]
	if arc == nil {
		arc = &looplabArc{Rule: &chart.Rule{At: at, Events: []*chart.Event{event}}, from: from}
		b.arcs[stateAndEvent{from, event}] = arc
		b.arcsOn[event] = append(b.arcsOn[event], arc)
		from.Rules = append(from.Rules, arc.Rule)
	} else if arc.At != at {
		arc.Warn(diag.NotImported, arc.At, "this transition from %q is left out, because the later one at %s replaces it, as it did before", from.Stored, at)
		arc.At = at
	}
	return arc
}

func (b *looplabBuilder) setTargets() {
	for _, event := range b.m.Events {
		for _, arc := range b.arcsOn[event] {
			if arc.to != arc.from {
				arc.Target = chart.To(arc.to)
			} else if b.isFirst("stay") {
				arc.Warn(diag.ChangedMeaning, arc.At, "for this and every other transition to the same state, Fire returns nil where Event returned a NoTransitionError")
			}
		}
	}
}
