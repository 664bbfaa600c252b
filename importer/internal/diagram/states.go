package diagram

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/fsmgen/fsmgen/importer/internal/chart"
)

// converter turns a graph into a chart.
type converter struct {
	m        *chart.Machine
	children map[*node][]*node
	byID     map[string]*node
	// states has the nodes that become states, and order lists them with each parent before its children.
	states map[*node]*chart.State
	order  []*node
	// isDone has the states in which their parent is finished. Those in isEndMark stand for a [*].
	isDone, isEndMark map[*chart.State]bool
	// eventsByTarget has the events that were made up for arrows without one.
	eventsByTarget map[*node]*chart.Event
	timeouts       map[timeout]*chart.Event
}

func convert(g *graph, format string) (*chart.Machine, error) {
	g.rewriteBars()
	title := strings.Join(g.root.title, " ")
	c := &converter{
		m: chart.New(subjectOf(title), format, g.root.at), children: g.children(), byID: g.byID, states: map[*node]*chart.State{},
		isDone: map[*chart.State]bool{}, isEndMark: map[*chart.State]bool{}, eventsByTarget: map[*node]*chart.Event{},
		timeouts: map[timeout]*chart.Event{},
	}
	c.m.ActsAfterExit = true
	if title != c.m.Root.Label {
		c.m.Root.AddDoc(title)
	}
	c.declare(g.root, c.m.Root)
	if err := c.m.CheckSize(); err != nil {
		return nil, err
	}
	for _, n := range c.order {
		c.readDescriptions(n)
		c.chooseInitial(n)
	}
	for _, n := range c.order {
		c.addRules(n)
	}
	// The events were added state by state, which is not the order of the file.
	slices.SortStableFunc(c.m.Events, func(a, b *chart.Event) int { return cmp.Compare(a.At.Offset, b.At.Offset) })
	return c.m, nil
}

var crypticID = pattern(`^(?:[A-Za-z]{0,2}_?\d+|[A-Za-z]|(?i:state)_?\d+)$`)

// name returns the words that a node's state is named after: its id, unless that is one like s1 and there are better.
func (n *node) name() string {
	switch {
	case n.id != "" && !crypticID().MatchString(n.id):
		return n.id
	case n.title != nil:
		return n.title[0]
	case n.id != "" && n.descriptions != nil && !strings.ContainsAny(n.descriptions[0].text, "/:") && strings.Count(n.descriptions[0].text, " ") < 3:
		return n.descriptions[0].text
	}
	return n.id
}

// declare adds the states inside a node to its state.
func (c *converter) declare(n *node, s *chart.State) {
	c.states[n] = s
	c.order = append(c.order, n)
	s.Absorb(n.Comment)
	s.Parallel = n.regions != nil
	for _, child := range c.children[n] {
		if child.isRegion {
			child = c.regionOrItsOnlyState(child)
		}
		if child == nil {
			continue
		}
		if !c.becomesState(child) {
			c.keepComment(child, s)
			continue
		}
		inner := s.Adopt(&chart.State{Stored: child.id, Label: labelOf(child, s), At: child.at})
		if title := strings.Join(child.title, "\n"); child.id != "" && title != inner.Label {
			inner.AddDoc(title)
		}
		c.isEndMark[inner] = child.kind == endNode
		c.isDone[inner] = child.kind == endNode || slices.ContainsFunc(child.out, c.onlyMarksEnd)
		// A final state of the language inherits no rules, so only one at the top can be final.
		inner.Final = c.isDone[inner] && s.Parent == nil
		c.declare(child, inner)
	}
}

// keepComment moves the comment of a mark to the nearest thing that is printed.
func (c *converter) keepComment(mark *node, parent *chart.State) {
	for _, description := range mark.descriptions {
		mark.AddDoc(description.text)
	}
	if mark.in != nil && mark.kind != endNode {
		mark.in[0].Absorb(mark.Comment)
	} else {
		parent.Absorb(mark.Comment)
	}
}

// labelOf makes up a label for a node that has none.
func labelOf(n *node, parent *chart.State) string {
	prefix := ""
	if parent.Parent != nil {
		prefix = parent.Label + " "
	}
	switch {
	case n.name() != "":
		return n.name()
	case n.isRegion:
		return prefix + "region " + strconv.Itoa(len(parent.Children)+1)
	case n.kind == startNode:
		return prefix + "start"
	}
	return prefix + "end"
}

// regionOrItsOnlyState returns the state that fills a region, if there is just one. It returns nil for an empty region.
func (c *converter) regionOrItsOnlyState(region *node) *node {
	held := slices.DeleteFunc(slices.Clone(c.children[region]), func(n *node) bool { return !c.becomesState(n) })
	isPlain := func(n *node) bool {
		return n == held[0] || n.kind == startNode && len(n.out) == 1 && n.out[0].label == nil && n.out[0].IsEmpty()
	}
	switch {
	case len(held) == 0:
		return nil
	case len(held) == 1 && !slices.ContainsFunc(c.children[region], func(n *node) bool { return !isPlain(n) }):
		return held[0]
	}
	return region
}

// mostInlined bounds the rules that a choice becomes when its branches are written into each arrow that leads to it.
const mostInlined = 64

// becomesState reports whether a node needs a state of its own.
func (c *converter) becomesState(n *node) bool {
	switch n.kind {
	case startNode:
		return len(n.out) > 1 && parallelAround(targetsOf(n)) == nil
	case endNode:
		return n.id != "" || slices.ContainsFunc(n.in, func(a *arrow) bool { return !c.onlyMarksEnd(a) })
	case choiceNode:
		if len(n.in) == 0 || len(n.out) == 0 || len(n.in)*len(n.out) > mostInlined {
			return true
		}
		return slices.ContainsFunc(n.in, func(a *arrow) bool { return a.from.kind != stateNode })
	default:
		return n.kind == stateNode
	}
}

// onlyMarksEnd reports whether an arrow just says that its source is a last state, as `Done --> [*]` does.
func (c *converter) onlyMarksEnd(a *arrow) bool {
	isBareMark := a.to != nil && a.to.kind == endNode && a.to.id == "" && a.label == nil && a.waitsFor == nil
	return isBareMark && a.from.kind == stateNode && a.from.parent == a.to.parent && c.children[a.from] == nil
}

var (
	stateAction  = pattern(`^(?i)(?:on[ _]?)?(entry|enter|exit|do)\s*[/:]\s*(\S.*)$`)
	internalRule = pattern(`^[\pL_][\pL\pN_.]*(?:\(\))?\s*(?:\[.*\]\s*/|\s/\s|/\s*[\pL_][\pL\pN_.]*\(|/\s*defer$)`)
)

// readDescriptions reads UML's `entry / action` and its kin. Any other line under a state's name is a comment.
func (c *converter) readDescriptions(n *node) {
	s := c.states[n]
	for _, d := range n.descriptions {
		text := withoutNumbering(strings.TrimLeft(d.text, "-*• "))
		rule, _ := cutKeyword(text, "on")
		action := stateAction().FindStringSubmatch(text)
		switch {
		case action != nil && strings.EqualFold(action[1], "do"):
			c.m.AddActivity(s, c.action("activity", action[2], d.at))
		case action != nil && strings.EqualFold(action[1], "exit"):
			s.AddHook(chart.Exit, c.action("action", action[2], d.at))
		case action != nil:
			s.AddHook(chart.Enter, c.action("action", action[2], d.at))
		case internalRule().MatchString(rule):
			n.out = append(n.out, &arrow{from: n, label: []string{rule}, at: d.at})
		case d.text != s.Label:
			s.AddDoc(d.text)
		}
	}
}

func (c *converter) action(kind, text string, at chart.Pos) *chart.Hook {
	return c.m.SharedHook(kind+" "+withoutCall(text), chart.Hook{Label: text, Origin: "the " + kind + " " + chart.Quote(text), At: at})
}
