package lower

import (
	"cmp"
	"slices"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/syntax"
	"github.com/fsmgen/fsmgen/importer/internal/chart"
)

// tree is the syntax tree of a chart.
type tree struct {
	file *syntax.File
	// alwaysRules has the rule of each `always` statement, in the order of the file.
	alwaysRules []*chart.Rule
	comments    comments

	m          *chart.Machine
	undecided  *undecidedPairs
	isClashing func(name string) bool
	stateNames map[*chart.State]string
	eventNames map[*chart.Event]string
	methods    methods
}

// buildTree does not change the chart. If undecided is nil, every leaf gets `otherwise ignore`.
func buildTree(m *chart.Machine, name string, clashing map[string]bool, undecided *undecidedPairs) *tree {
	t := &tree{m: m, undecided: undecided, comments: comments{isListed: map[chart.Finding]bool{}}}
	t.isClashing = func(name string) bool { return clashing[name] }
	t.methods = methods{newScope("Hook", m.KeepsLabels, t.isClashing), map[methodKey]*method{}, map[string]role{}}
	t.nameStates()
	t.nameEvents()

	comment := &chart.Comment{Warnings: slices.Clip(m.Root.Warnings)}
	comment.AddDoc(m.Root.Doc() + "\n\n" + wrap("Imported from "+m.Format+" at "+m.Root.At.String()+"."))
	for _, use := range m.Root.Hooks {
		if use.When != chart.BeforeEach {
			comment.Warn(diag.NotImported, use.Hook.At, "a machine has no enter or exit hook of its own, so run %s where you start or stop it", use.Hook.Origin)
		}
	}
	machine := &syntax.Machine{Name: syntax.Name{Text: name}, Parallel: m.Root.Parallel}
	machine.Doc = t.comments.text(*comment)
	machine.Block = t.block(m.Root)
	t.file = &syntax.File{Machine: machine}
	return t
}

// nameStates puts the parent's name before a label that states in different parents share.
func (t *tree) nameStates() {
	states := slices.Collect(t.m.Root.All())[1:]
	// A state without a stored name is stored by its declared name, which must then not be another's stored name.
	// Leaves and parents are apart in this.
	isStored := map[bool]map[string]bool{true: {}, false: {}}
	var current *chart.State
	scope := newScope("State", t.m.KeepsLabels, func(name string) bool {
		return t.isClashing(name) || syntax.IsTargetKeyword(name) || current.Stored == "" && isStored[current.IsLeaf()][name]
	})
	firstParents := map[string]*chart.State{}
	isShared := map[string]bool{}
	for _, s := range states {
		isStored[s.IsLeaf()][s.Stored] = true
		isStored[s.IsLeaf()][s.Was] = true
		name := scope.spell(s.Label)
		firstParents[name] = cmp.Or(firstParents[name], s.Parent)
		isShared[name] = isShared[name] || firstParents[name] != s.Parent
	}
	t.stateNames = map[*chart.State]string{}
	for _, current = range states {
		name := scope.spell(current.Label)
		if isShared[name] && current.Parent != t.m.Root {
			name = scope.spell(joinWords(t.stateNames[current.Parent], name))
		}
		t.stateNames[current] = scope.claim(name)
	}
}

func (t *tree) nameEvents() {
	isStored := map[string]bool{}
	for _, event := range t.m.Events {
		isStored[event.Stored] = true
		isStored[event.Was] = true
	}
	var current *chart.Event
	scope := newScope("Event", t.m.KeepsLabels, func(name string) bool {
		return t.isClashing(name) || current.Stored == "" && isStored[name]
	})
	t.eventNames = map[*chart.Event]string{}
	for _, current = range t.m.Events {
		t.eventNames[current] = scope.claim(scope.spell(current.Label))
	}
}

// block returns what stands between the braces of a state or the machine.
func (t *tree) block(s *chart.State) *syntax.Block {
	var stmts []syntax.Stmt
	add := func(stmt syntax.Stmt, comment chart.Comment) {
		stmt.Info().Doc = t.comments.text(comment)
		stmts = append(stmts, stmt)
	}
	if s.Initial != nil {
		add(&syntax.Initial{Target: t.target(chart.Target{Places: s.Initial})}, s.InitialComment)
	}
	if s == t.m.Root {
		stmts = append(stmts, t.events()...)
	}
	for _, use := range s.Hooks {
		if s != t.m.Root || use.When == chart.BeforeEach {
			add(t.stateHook(use))
		}
	}
	for _, job := range s.Jobs {
		add(t.job(job))
	}
	for _, timeout := range s.Timeouts {
		add(t.timeout(timeout))
	}
	for _, rule := range s.Rules {
		add(t.rule(rule))
	}
	if s.IsLeaf() {
		stmts = append(stmts, t.leftOver(s)...)
	}
	for _, child := range s.Children {
		name := t.stateNames[child]
		state := &syntax.State{Name: syntax.Name{Text: name}, Final: child.Final, Parallel: child.Parallel}
		state.As, state.Was = storedAs(name, child.Stored, child.Was)
		add(state, child.Comment)
		state.Block = t.block(child)
	}
	if stmts == nil {
		return nil
	}
	return &syntax.Block{Stmts: stmts}
}

// events declares the events in order, with one statement for each run of internal or other events.
func (t *tree) events() (stmts []syntax.Stmt) {
	var run *syntax.Events
	for _, event := range t.m.Events {
		name := t.eventNames[event]
		declared := &syntax.Event{Name: syntax.Name{Text: name}, Doc: t.comments.text(event.Comment)}
		declared.As, declared.Was = storedAs(name, event.Stored, event.Was)
		for _, param := range event.Params {
			declared.Params = append(declared.Params, &syntax.Param{Name: syntax.Name{Text: param.Name}, Type: &syntax.Type{Text: param.Type}})
		}
		// An event with more than a name is easier to read on a line of its own.
		if run == nil || run.Internal != event.Internal || !isBare(declared) || !isBare(run.List[0]) {
			run = &syntax.Events{Internal: event.Internal}
			stmts = append(stmts, run)
		}
		run.List = append(run.List, declared)
	}
	return stmts
}

func isBare(e *syntax.Event) bool { return e.As == nil && e.Was == nil && e.Params == nil }

func storedAs(name, stored, was string) (as *syntax.Text, earlier []syntax.Text) {
	if stored != "" && stored != name {
		as = &syntax.Text{Value: stored}
	}
	if was != "" && was != cmp.Or(stored, name) {
		earlier = []syntax.Text{{Value: was}}
	}
	return as, earlier
}

func (t *tree) stateHook(hook chart.StateHook) (syntax.Stmt, chart.Comment) {
	u := use{role: beforeRole, hooks: []*chart.Hook{hook.Hook}, comment: hook.Copy()}
	if hook.When == chart.BeforeEach {
		stmt := &syntax.BeforeEach{}
		t.methods.fill(&stmt.Hook, u)
		return stmt, *u.comment
	}
	stmt := &syntax.StateHook{
		Before: hook.When == chart.BeforeEnter || hook.When == chart.BeforeExit,
		Exit:   hook.When == chart.Exit || hook.When == chart.BeforeExit,
	}
	if !stmt.Before {
		u.role = stateRole
	}
	t.methods.fill(&stmt.Hook, u)
	return stmt, *u.comment
}

func (t *tree) job(job *chart.Job) (syntax.Stmt, chart.Comment) {
	comment := job.Copy()
	stmt := &syntax.Run{Event: syntax.Name{Text: t.eventNames[job.Event]}}
	t.methods.fill(&stmt.Hook, use{role: jobRole, hooks: []*chart.Hook{job.Hook}, comment: comment})
	return stmt, *comment
}

func (t *tree) timeout(timeout *chart.Timeout) (syntax.Stmt, chart.Comment) {
	comment := timeout.Copy()
	stmt := &syntax.After{Event: syntax.Name{Text: t.eventNames[timeout.Event]}}
	if timeout.Duration != "" {
		stmt.Duration = &syntax.Number{Text: timeout.Duration}
	} else {
		stmt.Hook = &syntax.Call{}
		t.methods.fill(stmt.Hook, use{role: durationRole, hooks: []*chart.Hook{timeout.Hook}, comment: comment})
	}
	return stmt, *comment
}

// leftOver returns the rules for the events that a leaf has no rule for.
func (t *tree) leftOver(leaf *chart.State) (stmts []syntax.Stmt) {
	if t.undecided == nil {
		return []syntax.Stmt{&syntax.Otherwise{}}
	}
	left := t.undecided.ofLeaf[leaf]
	if left.ignored != nil {
		stmts = append(stmts, &syntax.Decline{Verb: syntax.Ignore, Events: t.eventList(left.ignored)})
	}
	if left.hasOtherwise {
		stmts = append(stmts, &syntax.Otherwise{Reject: left.rejects})
	}
	return stmts
}

func (t *tree) eventList(events []*chart.Event) []syntax.Name {
	list := make([]syntax.Name, len(events))
	for i, event := range events {
		list[i].Text = t.eventNames[event]
	}
	return list
}
