package machine

import "slices"

// Configuration lists the states that are active together, in the order of the file. It starts with the root.
type Configuration []*State

// ConfigurationWith returns the configuration in which s is active, and all else is as at the start.
func (m *Machine) ConfigurationWith(s *State) Configuration {
	return m.Root.Enters(Places{{State: s}}).WithoutHistory().States
}

// Has reports whether s is active.
func (c Configuration) Has(s *State) bool {
	_, found := slices.BinarySearchFunc(c, s, byOrder)
	return found
}

// Leaves returns the active leaves.
func (c Configuration) Leaves() []*State { return Entry{States: c}.Leaves() }

// With makes a leaf active by changing only the region that has to change, as the generated StateWith does.
func (c Configuration) With(leaf *State) Configuration {
	if c.Has(leaf) {
		return c
	}
	around := leaf.Parent
	for !c.Has(around) {
		around = around.Parent
	}
	region := around.Region()
	usual := c[0].Enters(Places{{State: leaf}}).WithoutHistory().States
	isOutside := func(s *State) bool { return !region.Contains(s) }
	return c.replace(region.Contains, slices.DeleteFunc(usual, isOutside))
}

// After returns where an arc leads if it is the only one of its step, in a machine that has no history yet.
// It returns nil if the arc rejects the event, or returns to a history that this very step may record.
func (c Configuration) After(arc Arc) Configuration {
	entry := arc.Entry()
	isActive := func(history Place) bool { return c.Has(history.State) }
	if arc.To == nil || slices.ContainsFunc(entry.Histories, isActive) {
		return nil
	}
	if arc.Keeps() {
		return c
	}
	isLeft := func(s *State) bool { return arc.Within == nil || s != arc.Within && arc.Within.Contains(s) }
	return c.replace(isLeft, entry.WithoutHistory().States)
}

func (c Configuration) replace(isLeft func(*State) bool, entered []*State) Configuration {
	next := append(slices.DeleteFunc(slices.Clone(c), isLeft), entered...)
	slices.SortFunc(next, byOrder)
	return next
}

// Holds reports whether a condition is true, on the assumption that every guard returns false.
func (c Configuration) Holds(condition Condition) bool {
	isTrue := condition.In != nil && c.Has(condition.In)
	return isTrue != condition.Not
}

// Applies reports whether all of a rule's conditions hold, on the assumption that every guard returns false.
func (c Configuration) Applies(rule *Rule) bool {
	return !slices.ContainsFunc(rule.If, func(condition Condition) bool { return !c.Holds(condition) })
}

// Answer is the rule that one source finds for an event.
type Answer struct {
	Source *State
	Rule   *Rule
}

// AnswerOf returns the first rule of a source's chain that Applies. The Rule is nil if none does.
func (c Configuration) AnswerOf(source *State, e *Event) Answer {
	chain := source.Chain(e)
	i := slices.IndexFunc(chain, c.Applies)
	if i < 0 {
		return Answer{Source: source}
	}
	return Answer{source, chain[i]}
}

// Rivals returns the answers of the other active sources that are asked about an event, given that
// source has an arc for it. A parallel state is not asked if a source inside it has found a rule.
func (c Configuration) Rivals(source *State, e *Event) []Answer {
	var rivals []Answer
	// answered is the latest source with a rule. Going backward, it is inside s if any such source is.
	answered := source
	for _, s := range slices.Backward(c) {
		if !s.IsSource() || s.Contains(source) || s.Contains(answered) {
			continue
		}
		answer := c.AnswerOf(s, e)
		if answer.Rule == nil {
			continue
		}
		rivals = append(rivals, answer)
		if !answer.Rule.Otherwise {
			answered = s
		}
	}
	slices.Reverse(rivals)
	return rivals
}

// Hindrance is a way in which a rival's answer can keep an arc from being taken.
type Hindrance uint8

// The kinds of hindrance.
const (
	NoHindrance Hindrance = iota
	// Overrides means that the rival lies inside the arc's source, so its rule wins.
	Overrides
	// Vetoes means that the rival refuses the event for all regions.
	Vetoes
	// Conflicts means that the rival's arc comes first, and would leave a state that this one may leave.
	Conflicts
)

// Hinders says what the answer does to that of another source, if its hook chooses the first outcome.
// It does not ask whether a third answer stops this one, so only NoHindrance is certain.
func (a Answer) Hinders(other Answer) Hindrance {
	switch {
	case a.Rule == nil:
		return NoHindrance
	case other.Source.Contains(a.Source):
		if a.Rule.Otherwise {
			return NoHindrance
		}
		return Overrides
	case a.Rule.Kind == Reject:
		return Vetoes
	case len(a.Rule.Targets) == 0:
		return NoHindrance
	}
	arc := a.Rule.Arc(a.Source, 0)
	if arc.To == nil {
		return Vetoes
	}
	if a.Source.Order < other.Source.Order && slices.ContainsFunc(other.Rule.Arcs(other.Source), arc.ConflictsWith) {
		return Conflicts
	}
	return NoHindrance
}
