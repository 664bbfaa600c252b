package golibs

import (
	"cmp"
	"strings"
	"unicode"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/importer/internal/chart"
	"github.com/fsmgen/fsmgen/importer/internal/goeval"
)

// builder has what turning a recording into a chart takes in either library.
type builder struct {
	m        *chart.Machine
	program  *goeval.Program
	creation goeval.Call
	comments goeval.Comments
	// states has the states by their keys, and order lists them as they were first named.
	states map[key]*chart.State
	order  []*chart.State
	events map[key]*chart.Event
	// tellsTypesApart is set if equal values of different types are different states or events.
	tellsTypesApart bool
	// guesses are the states and events whose values are not known.
	guesses []guess
	// isWarned has the topics of the warnings that are given only once.
	isWarned map[string]bool
}

// key identifies a state or event.
type key struct {
	kind  goeval.ConstKind
	value string
	// typeName is empty in looplab/fsm, where every name is a plain string.
	typeName string
}

func (b *builder) keyOf(c *goeval.Const) key {
	if !b.tellsTypesApart {
		return key{value: c.String()}
	}
	return key{c.Kind, c.String(), c.TypeName()}
}

func newBuilder(program *goeval.Program, creation goeval.Call, library string) *builder {
	b := &builder{
		m: chart.New("", library, creation.Site.Pos()), program: program, creation: creation, comments: goeval.Comments{},
		states: map[key]*chart.State{}, events: map[key]*chart.Event{}, isWarned: map[string]bool{},
	}
	b.m.Root.AddDoc(b.comments.Take(creation.Site))
	return b
}

// isFirst reports whether this is the first time that a topic comes up.
func (b *builder) isFirst(topic string) bool {
	isFirst := !b.isWarned[topic]
	b.isWarned[topic] = true
	return isFirst
}

// constant returns the value of a state or event. If that is not known, it warns that the thing named by what is left out.
func (b *builder) constant(arg goeval.Arg, what string) *goeval.Const {
	value, isSure := goeval.First(arg.Value)
	if value == (goeval.Nil{}) {
		return &goeval.Const{}
	}
	// In qmuntal/stateless any value can be a state or trigger. A struct has no text but the name of its variable.
	if _, isStruct := value.(*goeval.Composite); isStruct && b.tellsTypesApart && arg.Site.IsGlobal() {
		return &goeval.Const{Text: arg.Site.Name(), Name: arg.Site.Name(), IsGuess: true}
	}
	c, ok := value.(*goeval.Const)
	site := cmp.Or(arg.Site, b.creation.Site)
	switch {
	case !ok:
		b.warnOfUnknown(site, what)
	case !isSure:
		b.m.Root.Warn(diag.Guessed, site.Pos(), "%s can have several values, of which %q is used", chart.Quote(site.Text()), c.String())
	}
	return c
}

func (b *builder) warnOfUnknown(site goeval.Site, what string) {
	b.m.Root.Warn(diag.NotImported, site.Pos(), "%s is left out, because %s is not a string or integer that is known before the program runs", what, chart.Quote(site.Text()))
}

// noTransitions returns the error for a machine of which nothing could be read. It gives the first reason.
func (b *builder) noTransitions() error {
	if warnings := b.m.Root.Warnings; warnings != nil {
		return chart.Errorf(diag.NoMachine, warnings[0].At, "the machine has no known transition: %s", warnings[0].Message)
	}
	return chart.Errorf(diag.NoMachine, b.m.Root.At, "the machine has no known transition")
}

// warnOfArguments warns, once, that a callback reads the arguments of its event.
func (b *builder) warnOfArguments(comment *chart.Comment, at chart.Pos) {
	if b.isFirst("arguments") {
		comment.Warn(diag.NotImported, at, "arguments have no types in the source, so the events have no payloads yet; declare each as in `event Pay(amount int)`")
	}
}

// naming is how a state or event is called and stored.
type naming struct {
	chart.Comment
	label, stored, was string
}

func (b *builder) namingOf(c *goeval.Const, site goeval.Site) (n naming) {
	c = b.program.Named(c)
	n.AddDoc(c.Doc)
	n.stored = c.String()
	if printed := b.program.Printed(c); printed != nil && c.Kind == goeval.Int {
		n.stored, n.was = printed.Text, n.stored
	}
	n.label = n.stored
	isCryptic := len(strings.TrimFunc(n.label, func(r rune) bool { return !unicode.IsLetter(r) })) < 2
	if c.Name != "" && (isCryptic || c.IsGuess && c.Text == c.Name) {
		n.label = withoutKind(c.Name)
	}
	at := cmp.Or(site, b.creation.Site).Pos()
	if c.IsGuess {
		b.guesses = append(b.guesses, guess{cmp.Or(c.Name, c.Text), at})
	}
	if n.stored == "" {
		n.label = cmp.Or(n.label, "None")
		n.Warn(diag.ChangedMeaning, at, "the empty string cannot be a stored name, so stored values that have it must be changed")
	}
	return n
}

func (b *builder) state(c *goeval.Const, site goeval.Site) *chart.State {
	k := b.keyOf(c)
	if b.states[k] == nil {
		n := b.namingOf(c, site)
		b.states[k] = &chart.State{Comment: n.Comment, Stored: n.stored, Was: n.was, Label: n.label, At: cmp.Or(site, b.creation.Site).Pos()}
		b.order = append(b.order, b.states[k])
	}
	return b.states[k]
}

func (b *builder) event(c *goeval.Const, site goeval.Site) *chart.Event {
	k := b.keyOf(c)
	if b.events[k] == nil {
		n := b.namingOf(c, site)
		event := b.m.AddEvent(n.label, cmp.Or(site, b.creation.Site).Pos())
		event.Comment, event.Stored, event.Was = n.Comment, n.stored, n.was
		b.events[k] = event
	}
	return b.events[k]
}

// guess is a name whose value is not known.
type guess struct {
	name string
	at   chart.Pos
}

// warnOfGuesses gives one warning for all the stored names that are guesses.
func (b *builder) warnOfGuesses() {
	if b.guesses == nil {
		return
	}
	names := make([]string, len(b.guesses))
	for i, g := range b.guesses {
		names[i] = g.name
	}
	b.m.Root.Warn(diag.Guessed, b.guesses[0].at, "the stored names of %s are guessed from these Go names, because their declarations or String methods are not at hand; "+
		"check each against your stored data", diag.Join(names, "and"))
}

// knownInitial returns the state that an argument names, or nil if the program reads it from somewhere.
func (b *builder) knownInitial(arg goeval.Arg) *chart.State {
	value, _ := goeval.First(arg.Value)
	if _, ok := value.(*goeval.Const); !ok {
		return nil
	}
	return b.state(b.constant(arg, "the initial state"), arg.Site)
}

// setInitial starts the machine in a state. If that is nil, it takes the first.
func (b *builder) setInitial(initial *chart.State) {
	if initial == nil {
		initial = b.order[0]
		b.m.Root.InitialComment.Warn(diag.Guessed, b.creation.Site.Pos(), "the initial state is known only when the program runs, so the first one is used; Restore starts a machine in any state")
	}
	b.m.Root.Initial = []chart.Place{{State: initial}}
}

// warnIfEnteredAtStart notes that neither library runs a callback for the state in which a machine starts.
func (b *builder) warnIfEnteredAtStart(initial *chart.State) {
	for s := initial; s != nil; s = s.Parent {
		for _, use := range s.Hooks {
			if use.When == chart.Enter && b.isFirst("start") {
				b.m.Root.InitialComment.Warn(diag.ChangedMeaning, use.Hook.At, "a machine from New now runs the enter hooks of its initial state; one from Restore does not")
			}
		}
	}
}

// warnIfConditional warns if what was added in a branch may be missing from a machine that has been created.
func (b *builder) warnIfConditional(comment *chart.Comment, branch *goeval.Branch) {
	if !branch.Covers(b.creation.Branch) {
		comment.Warn(diag.ChangedMeaning, branch.Site.Pos(), "what the program adds to the machine only under this condition is now always there; a guard can test it")
	}
}

// markFinalStates marks the leaves at the top that have no rules.
func (b *builder) markFinalStates() {
	for _, s := range b.m.Root.Children {
		s.Final = s.IsLeaf() && s.Rules == nil
	}
}

// function returns the function that an argument is, or nil if it cannot be read.
func function(arg goeval.Arg) *goeval.Func {
	value, _ := goeval.First(arg.Value)
	f, _ := value.(*goeval.Func)
	return f
}
