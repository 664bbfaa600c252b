package resolve

import (
	"slices"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/machine"
	"github.com/fsmgen/fsmgen/dsl/syntax"
)

// targetKinds gives the meaning of each keyword that can stand for a state after an arrow.
var targetKinds = map[string]machine.TargetKind{syntax.Stay: machine.Stay, syntax.Reenter: machine.Reenter, syntax.Reject: machine.Refuse}

// target resolves what follows an arrow. After a mistake it returns a ToState target without places.
func (t *stateTable) target(stmt *syntax.Target) machine.Target {
	target := machine.Target{Span: stmt.Span()}
	name := stmt.Name()
	kind, isKeyword := targetKinds[name.Text]
	switch {
	case stmt.IsName() && isKeyword:
		target.Kind = kind
	case stmt.IsName() && (name.Text == syntax.Ignore || name.Text == syntax.Defer) && !t.has(name.Text):
		t.report.Add(diag.InvalidArc, name.Span, "`%s` is not a target", name.Text).
			Suggest("write `stay` here, or `%s Event` in place of the arc", name.Text)
	default:
		target.Places = t.places(stmt)
		if stmt.Reenter && target.Places != nil {
			target.Kind = machine.Reenter
		}
	}
	return target
}

// places resolves the states that a target names. After a mistake it returns nil.
func (t *stateTable) places(stmt *syntax.Target) machine.Places {
	var places machine.Places
	for _, part := range stmt.Parts {
		place, ok := t.place(part)
		if !ok {
			return nil
		}
		// In `history P else A + B`, B belongs to the else if it lies inside P.
		if n := len(places); n > 0 && places[n-1].Else != nil && place.State != places[n-1].State && places[n-1].State.Contains(place.State) {
			places[n-1].Else = append(places[n-1].Else, place)
			continue
		}
		places = append(places, place)
	}
	ok := t.checkTogether(places, stmt.Span())
	for _, p := range places {
		ok = ok && t.checkTogether(p.Else, stmt.Span())
	}
	if !ok {
		return nil
	}
	return places
}

// place resolves one part of a target. After a mistake, ok is false.
func (t *stateTable) place(part *syntax.TargetPart) (place machine.Place, ok bool) {
	at := part.State.Span
	// A state that is declared with such a name has been reported already.
	if syntax.IsTargetKeyword(part.State.Text) && !t.has(part.State.Text) {
		t.report.Add(diag.InvalidTarget, at, "`%s` is no state, so it cannot stand here", part.State.Text).Suggest("name a state")
		return place, false
	}
	place.State = t.lookUp(part.State)
	switch {
	case place.State == nil:
		return place, false
	case !part.History && part.Else != nil:
		t.report.Add(diag.InvalidTarget, part.Else.Span, "`else` belongs to a history, as in `history Parent else State`").
			Suggest("for the case that a guard does not hold, add a second rule without `if`")
		return place, false
	case !part.History:
		return place, true
	case place.State.IsLeaf():
		t.reportLeafHistory(place.State, at)
		return place, false
	case part.Deep:
		place.History = machine.Deep
	default:
		place.History = machine.Shallow
	}
	if part.Else == nil {
		return place, true
	}
	fallback := t.lookUp(*part.Else)
	if fallback == nil {
		return place, false
	}
	if fallback == place.State || !place.State.Contains(fallback) {
		t.report.Add(diag.InvalidTarget, part.Else.Span, "%s is not inside %s, so it cannot stand in for its history", fallback.Name, place.State.Describe()).
			Suggest("name a state inside %s, such as %s", place.State.Name, place.State.Children[0].Name)
		return place, false
	}
	place.Else = machine.Places{{State: fallback}}
	return place, true
}

func (t *stateTable) reportLeafHistory(leaf *machine.State, at diag.Span) {
	if t.gaps.HasErrors(leaf) {
		return
	}
	d := t.report.Add(diag.InvalidTarget, at, "state %s has no states inside, so it has no history", leaf.Name).
		Suggest("write %s alone", leaf.Name)
	if leaf.Parent.Parent != nil {
		d.Fix += ", or name its parent: `history " + leaf.Parent.Name + "`"
	}
}

// checkTogether reports two places that are not in different regions, and returns false if there are any.
func (t *stateTable) checkTogether(places machine.Places, at diag.Span) bool {
	if len(places) < 2 {
		return true
	}
	// In the order of the file, it is enough to compare neighbours.
	sorted := slices.SortedFunc(slices.Values(places), func(a, b machine.Place) int { return a.State.Order - b.State.Order })
	for i := 1; i < len(sorted); i++ {
		first := sorted[i-1].State
		second := sorted[i].State
		if first.Contains(second) || !first.CanBeActiveWith(second) {
			t.report.Add(diag.InvalidTarget, at, "%s and %s are not in different regions of a parallel state", first.Name, second.Name).
				Suggest("name at most one state for each region; to choose between targets, write `do Hook -> A | B`")
			return false
		}
	}
	return true
}

// checkSelfTargets reports the arcs that name their own state where it matters whether that state is entered again.
// Readers who know UML expect that it is, and readers who know Tez expect that it is not.
func checkSelfTargets(s *machine.State, report *reporter) {
	affected := affectedByReentry(s)
	if affected == "" {
		return
	}
	for _, rule := range s.OwnRules {
		for _, target := range rule.Targets {
			if target.Kind != machine.ToState || len(target.Places) != 1 || target.Places[0].State != s || target.Places[0].History != machine.NoHistory {
				continue
			}
			report.limitFindings(target.Span)
			if report.isFull() {
				return
			}
			reportSelfTarget(s, target.Span, affected, report)
		}
	}
}

// affectedByReentry names something of the state's own that entering it again would set off, or returns "".
func affectedByReentry(s *machine.State) string {
	switch {
	case len(s.Enter)+len(s.BeforeEnter) > 0:
		return "run its enter hook again"
	case len(s.Exit)+len(s.BeforeExit) > 0:
		return "run its exit hook"
	case len(s.Timeouts) > 0:
		return "restart its time-out"
	case len(s.Jobs) > 0:
		return "restart its job"
	}
	return ""
}

func reportSelfTarget(s *machine.State, at diag.Span, affected string, report *reporter) {
	d := report.Add(diag.SelfTarget, at, "this arc names its own state %s, and does not say whether to %s", s.Name, affected)
	d.State = s.Name
	switch {
	case s.IsLeaf():
		d.Replacement = syntax.Stay
		d.Suggest("write `stay` to remain in %s, or `reenter` to leave it and enter it again; `fsmgen fix` writes `stay`", s.Name)
	case s.Initial != nil:
		d.Replacement = s.Initial.String()
		d.Suggest("write `%s` to go to its initial state and remain in %s, `stay` to change nothing, or `reenter` to leave it and enter it again; "+
			"`fsmgen fix` writes `%[1]s`", d.Replacement, s.Name)
	default:
		d.Replacement = syntax.Stay
		d.Suggest("write `stay` to change nothing, or `reenter` to leave %s and enter it again; `fsmgen fix` writes `stay`", s.Name)
	}
}
