package machine

import "slices"

// Arc is one way that a rule can go from one source.
type Arc struct {
	// Outcome is empty for a single arc.
	Outcome string
	From    *State
	// To is nil when the outcome refuses the event. Otherwise it is a leaf, a parallel state, or a parent
	// whose history decides the rest. Without regions and history, it is always a leaf.
	To *State
	// Within is the innermost state that the arc does not leave: From itself
	// when the arc leaves no state, and nil when even the root is entered again.
	Within *State

	// places is nil for an arc that leaves no state.
	places Places
}

// Arcs returns where the rule leads from a source. It is empty for a rule without targets.
func (r *Rule) Arcs(from *State) []Arc {
	arcs := make([]Arc, len(r.Targets))
	for i := range arcs {
		arcs[i] = r.Arc(from, i)
	}
	return arcs
}

// Arc returns the one of Arcs that belongs to Targets[i].
func (r *Rule) Arc(from *State, i int) Arc {
	arc := Arc{Outcome: r.outcome(i), From: from, To: from, Within: from}
	switch target := &r.Targets[i]; target.Kind {
	case ToState:
		arc.leadTo(target.Places)
	case Reenter:
		arc.reenter(r.Holder, target.Places)
	case Refuse:
		arc.To = nil
	case Stay:
	}
	return arc
}

// leadTo makes the arc leave only the states below the common ancestor of its two ends.
func (a *Arc) leadTo(places Places) {
	if places == nil {
		return // This is a draft.
	}
	a.To, places = places.end()
	if a.To == a.From && a.To.IsLeaf() {
		return
	}
	a.places = places
	a.Within = outsideRegions(commonAncestor(a.From, a.To))
}

// reenter makes the arc leave holder, and any state that it names. That is SCXML's external transition.
func (a *Arc) reenter(holder *State, places Places) {
	if places == nil {
		places = Places{{State: holder}}
	}
	a.To, a.places = places.end()
	a.Within = holder.Parent
	if a.Within == nil {
		return
	}
	for _, p := range places {
		around := p.State
		// A history stands for a state inside its parent.
		if p.History == NoHistory {
			around = p.State.Parent
		}
		a.Within = commonAncestor(a.Within, around)
	}
	a.Within = outsideRegions(a.Within)
}

// outsideRegions returns s, or if that is parallel, the innermost state around it that is not.
// No arc can leave one region of a parallel state and keep the others. The root is never left for this reason.
func outsideRegions(s *State) *State {
	for s.Parallel && s.Parent != nil {
		s = s.Parent
	}
	return s
}

// Places returns the places, at or inside To, that the arc leads to. It is nil for an arc that leaves no state.
func (a Arc) Places() Places { return a.places }

// Keeps reports whether the arc leaves no state.
func (a Arc) Keeps() bool { return a.places == nil }

// Reenters reports whether the arc leaves its source only to come back to it.
func (a Arc) Reenters() bool { return a.To == a.From && !a.Keeps() }

// OutermostLeft returns the Depth of the outermost state that the arc leaves. It must leave one.
func (a Arc) OutermostLeft() int {
	if a.Within == nil {
		return 0
	}
	return a.Within.Depth + 1
}

// Entry returns the states that the arc enters.
func (a Arc) Entry() Entry {
	if a.Keeps() {
		return Entry{}
	}
	if a.Within == nil {
		root := a.From
		for root.Parent != nil {
			root = root.Parent
		}
		return root.Enters(a.places)
	}
	entry := a.Within.Enters(a.places)
	entry.States = entry.States[1:]
	return entry
}

// Leaving returns every state that the arc may leave, in the order of the file. It certainly leaves those
// that contain From. The others lie in regions, and are left if they are active.
func (a Arc) Leaving() []*State {
	if a.Keeps() {
		return nil
	}
	var states []*State
	var below *State
	for s := a.From; s != nil; s = s.Parent {
		if s == a.Within && !s.Parallel {
			break
		}
		for _, region := range s.regionsBut(below) {
			states = region.appendSubtree(states)
		}
		if s == a.Within {
			break
		}
		states = append(states, s)
		below = s
	}
	slices.SortFunc(states, byOrder)
	return states
}

// regionsBut returns the regions of s without one, which may be nil. A state that is not parallel has none.
func (s *State) regionsBut(region *State) []*State {
	if !s.Parallel {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(s.Children), func(child *State) bool { return child == region })
}

// ConflictsWith reports whether two arcs, from sources that are active together, would both leave some state.
func (a Arc) ConflictsWith(other Arc) bool {
	if a.Keeps() || other.Keeps() {
		return false
	}
	return a.Within == nil || other.Within == nil || a.Within.Contains(other.Within) || other.Within.Contains(a.Within)
}

// Timeouts returns how many of From's RunningTimeouts run on, and whether the arc stops or starts any other.
// It is for a machine without regions and history.
func (a Arc) Timeouts() (kept int, changes bool) {
	if a.Keeps() {
		return a.From.countTimeouts(), false
	}
	if !a.From.Final && !a.To.Final {
		kept = a.Within.countTimeouts()
	}
	return kept, a.From.countTimeouts() > kept || a.To.countTimeouts() > kept
}

// TargetName spells the arc's end for people: a leaf, stay, reenter or reject. An end that is
// not one leaf is spelled as the rule has it, as in `deep history Up`.
func (a Arc) TargetName() string {
	switch {
	case a.To == nil:
		return "reject"
	case a.Keeps():
		return "stay"
	case !a.To.IsLeaf() && (a.places[0].State != a.From || a.places[0].History != NoHistory):
		return a.places.String()
	case a.Reenters():
		return "reenter"
	}
	return a.To.Name
}
