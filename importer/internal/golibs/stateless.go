package golibs

import (
	"slices"
	"strconv"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/importer/internal/chart"
	"github.com/fsmgen/fsmgen/importer/internal/goeval"
)

// statelessBuilder turns the calls on a StateMachine into a chart.
type statelessBuilder struct {
	*builder
	// superstates has the calls of SubstateOf, and initials those of InitialTransition.
	superstates, initials map[*chart.State]*chart.State
	// openRules are the dynamic transitions that may lead to any state.
	openRules []*chart.Rule
	// filtered are the actions of OnEntryFrom and OnExitWith.
	filtered []filteredAction
	// afterEach are the callbacks of OnTransitioned.
	afterEach []*chart.Hook
	// canExitFail is set if an exit action can fail, and hasPayloads if the program calls SetTriggerParameters.
	canExitFail, hasPayloads bool
}

func convertStateless(program *goeval.Program, recorded *recording) (*chart.Machine, error) {
	b := &statelessBuilder{
		builder:     newBuilder(program, recorded.creation, "qmuntal/stateless"),
		superstates: map[*chart.State]*chart.State{}, initials: map[*chart.State]*chart.State{},
	}
	b.tellsTypesApart = true
	initial := b.readInitial(recorded)
	// The states come in the order in which they are configured, and not as transitions first name them.
	configured := map[*goeval.Call]*chart.State{}
	for _, call := range recorded.calls {
		b.hasPayloads = b.hasPayloads || call.Name == "SetTriggerParameters"
		if call.Name == "Configure" {
			b.configure(call.Call)
		}
	}
	for _, call := range recorded.calls {
		if call.configure == nil {
			b.machineCall(call.Call)
			continue
		}
		if _, isKnown := configured[call.configure]; !isKnown {
			configured[call.configure] = b.stateOf(call.configure.Arg(0), "the configuration of a state")
		}
		if s := configured[call.configure]; s != nil {
			b.stateCall(s, call.Call)
		}
	}
	if len(b.m.Events) == 0 {
		return nil, b.noTransitions()
	}
	for _, call := range recorded.escapes {
		b.m.Root.Warn(diag.NotImported, call.Site.Pos(), "the code of %s cannot be followed, so anything that it adds to the machine is left out", chart.Quote(call.Name))
	}
	b.setInitial(initial)
	if err := b.nest(); err != nil {
		return nil, err
	}
	b.finishHooks()
	b.markFinalStates()
	b.warnOfGuesses()
	return b.m, nil
}

func (b *statelessBuilder) readInitial(recorded *recording) *chart.State {
	if recorded.isStray() {
		return nil
	}
	if !strings.Contains(recorded.creation.Name, "ExternalStorage") {
		return b.knownInitial(recorded.creation.Arg(0))
	}
	b.m.Root.Warn(diag.NotImported, recorded.creation.Site.Pos(), "the functions that load and save the state are left out; load it with Restore and save it after Fire, or use package sqlstore")
	return nil
}

func (b *statelessBuilder) configure(call goeval.Call) {
	if s := b.stateOf(call.Arg(0), "the configuration of a state"); s != nil {
		s.AddDoc(b.comments.Take(call.Site))
	}
}

// stateOf returns the state that an argument names, or nil.
func (b *statelessBuilder) stateOf(arg goeval.Arg, what string) *chart.State {
	if c := b.constant(arg, what); c != nil {
		return b.state(c, arg.Site)
	}
	return nil
}

// eventOf returns the event that is the first argument of a call, or nil.
func (b *statelessBuilder) eventOf(call goeval.Call) *chart.Event {
	if c := b.constant(call.Arg(0), "this call of "+call.Name); c != nil {
		return b.event(c, call.Arg(0).Site)
	}
	return nil
}

func (b *statelessBuilder) machineCall(call goeval.Call) {
	switch call.Name {
	case "SetTriggerParameters":
		b.setPayload(call)
	case "OnTransitioning", "OnTransitioned":
		b.addObservers(call)
	case "OnUnhandledTrigger":
		f := function(call.Arg(0))
		b.m.IgnoresUndecided = f != nil && f.NeverFails()
		b.m.Root.Warn(diag.NotImported, call.Site.Pos(), "no hook runs for an event without a transition; the sender gets ErrRejected, or FireWithResult says that it was ignored")
	}
}

func (b *statelessBuilder) setPayload(call goeval.Call) {
	event := b.eventOf(call)
	if event == nil {
		return
	}
	event.Params = nil
	for i, arg := range call.Args[1:] {
		typ, ok := arg.Value.(goeval.TypeName)
		if !ok {
			typ = "any"
			event.Warn(diag.Guessed, arg.Site.Pos(), "the type of %s cannot be read, so the parameter is an any for now", chart.Quote(arg.Site.Text()))
		}
		event.Params = append(event.Params, chart.Param{Name: "arg" + strconv.Itoa(i+1), Type: string(typ)})
	}
}

func (b *statelessBuilder) stateCall(s *chart.State, call goeval.Call) {
	switch call.Name {
	case "SubstateOf":
		b.superstates[s] = b.stateOf(call.Arg(0), "this call of SubstateOf")
		s.AddDoc(b.comments.Take(call.Site))
		b.warnIfConditional(&s.Comment, call.Branch)
	case "InitialTransition":
		b.initials[s] = b.stateOf(call.Arg(0), "this initial transition")
		s.InitialComment.AddDoc(b.comments.Take(call.Site))
		b.warnIfConditional(&s.InitialComment, call.Branch)
	case "Permit", "PermitReentry", "PermitDynamic", "InternalTransition", "Ignore":
		b.addRule(s, call)
	case "OnEntry", "OnEntryFrom", "OnExit", "OnExitWith":
		b.addAction(s, call)
	case "OnActive", "OnDeactivate":
		s.Warn(diag.NotImported, call.Site.Pos(), "this %s action is left out, because a machine is not activated; run it where you load or unload the machine", call.Name)
	default:
		s.Warn(diag.NotImported, call.Site.Pos(), "this call of %s is left out", call.Name)
	}
}

func (b *statelessBuilder) addRule(s *chart.State, call goeval.Call) {
	event := b.eventOf(call)
	if event == nil {
		return
	}
	rule := &chart.Rule{At: call.Site.Pos(), Events: []*chart.Event{event}}
	rule.AddDoc(b.comments.Take(call.Site))
	b.warnIfConditional(&rule.Comment, call.Branch)
	guards := call.Args[min(2, len(call.Args)):]
	switch call.Name {
	case "Permit":
		to := b.stateOf(call.Arg(1), "this transition")
		if to == nil {
			return
		}
		rule.Target = chart.To(to)
	case "PermitReentry":
		rule.Target, guards = chart.Target{Reenter: true}, call.Args[1:]
	case "Ignore":
		rule.Verb, guards = chart.Ignore, call.Args[1:]
	case "InternalTransition":
		rule.Actions = []*chart.Hook{b.hook(call.Arg(1), "action", "on "+event.Label+" in "+s.Label)}
	default:
		b.addOutcomes(rule, call.Arg(1))
	}
	for _, guard := range guards {
		if guard.Value != (goeval.Nil{}) {
			rule.If = append(rule.If, chart.Condition{Guard: b.hook(guard, "guard", "can "+event.Label)})
		}
	}
	s.Rules = append(s.Rules, rule)
}

// addOutcomes gives a dynamic transition an outcome for each state that its selector can return.
func (b *statelessBuilder) addOutcomes(rule *chart.Rule, selector goeval.Arg) {
	rule.Actions = []*chart.Hook{b.hook(selector, "selector", "choose on "+rule.Events[0].Label)}
	results := []goeval.Value{nil}
	if f := function(selector); f != nil {
		results = b.program.Results(f)
	}
	var targets []*chart.State
	isKnown := true
	for _, result := range results {
		c, ok := result.(*goeval.Const)
		isKnown = isKnown && ok
		// A selector that fails has to return some state along with its error.
		if ok && c.String() != "" && !slices.Contains(targets, b.state(c, selector.Site)) {
			targets = append(targets, b.state(c, selector.Site))
		}
	}
	if !isKnown || targets == nil {
		rule.Warn(diag.Guessed, selector.Site.Pos(), "it is not known which states this selector returns, so each is an outcome; remove those that it cannot")
		b.openRules = append(b.openRules, rule)
		return
	}
	rule.Outcomes = outcomesFor(targets)
}

func outcomesFor(targets []*chart.State) []chart.Outcome {
	outcomes := make([]chart.Outcome, len(targets))
	for i, s := range targets {
		outcomes[i].Target = chart.To(s)
	}
	return outcomes
}
