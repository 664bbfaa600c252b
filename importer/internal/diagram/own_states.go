package diagram

import (
	"slices"
	"strconv"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/importer/internal/chart"
)

// These are the ids that fsmdraw gives to the machine's caption, and to the machine itself.
const (
	captionID = "caption"
	machineID = "s0"
)

// ownConverter turns a picture that fsmdraw wrote back into a chart.
type ownConverter struct {
	m        *chart.Machine
	children map[*node][]*node
	states   map[*node]*chart.State
	order    []*node
	byName   map[string]*chart.State
	chains   *chains
}

func convertOwn(g *graph) (*chart.Machine, error) {
	c := &ownConverter{
		m: chart.New("", "a picture by fsmdraw", g.root.at), children: g.children(),
		states: map[*node]*chart.State{}, byName: map[string]*chart.State{}, chains: newChains(),
	}
	c.m.KeepsLabels = true
	c.m.Root.Warn(diag.NotImported, g.root.at, "a picture shows no payloads, and not whether a pair without an arc is ignored or rejected")
	c.declare(g.root, c.m.Root)
	if err := c.m.CheckSize(); err != nil {
		return nil, err
	}
	for _, n := range c.order {
		if err := c.readState(n); err != nil {
			return nil, err
		}
	}
	c.chains.addRules(c.m)
	return c.m, nil
}

// texts returns a node's name, and then the lines under it. A box has them all in its title, between semicolons.
func (n *node) texts() (texts []line) {
	for _, rest := range n.title {
		for more := true; more; {
			text := ""
			if quoted, err := strconv.QuotedPrefix(strings.TrimPrefix(rest, "as ")); err == nil {
				text, rest = "as "+quoted, strings.TrimPrefix(rest, "as "+quoted)
			}
			var tail string
			tail, rest, more = strings.Cut(rest, "; ")
			texts = append(texts, line{text + tail, n.at})
		}
	}
	if texts == nil {
		texts = []line{{n.id, n.at}}
	}
	return append(texts, n.descriptions...)
}

// ownHistory reads a title such as "H* of Up".
func ownHistory(n *node) (owner string, history chart.History) {
	name := n.texts()[0].text
	if owner, ok := strings.CutPrefix(name, "H of "); ok {
		return owner, chart.Shallow
	}
	if owner, ok := strings.CutPrefix(name, "H* of "); ok {
		return owner, chart.Deep
	}
	return "", chart.NoHistory
}

// declare adds the states inside a node to s.
func (c *ownConverter) declare(n *node, s *chart.State) {
	s.Absorb(n.Comment)
	for _, child := range c.children[n] {
		_, history := ownHistory(child)
		inner := s
		switch {
		case child.kind == startNode || child.isRegion:
		case child.kind != stateNode || history != chart.NoHistory:
			continue
		case child.id == captionID || child.id == machineID && c.children[child] != nil:
			c.m.Root.Label = child.texts()[0].text
			s.Parallel = s.Parallel || child.id == machineID
		case child.id != machineID:
			inner = s.Adopt(&chart.State{Label: child.texts()[0].text, At: child.at})
			inner.Final = slices.ContainsFunc(child.out, func(a *arrow) bool { return a.to.kind == endNode })
			inner.Parallel = slices.ContainsFunc(child.texts()[1:], func(l line) bool { return l.text == "parallel" })
			c.byName[inner.Label] = inner
		}
		c.states[child] = inner
		c.order = append(c.order, child)
		c.declare(child, inner)
	}
}

// readState reads the lines under a node's name, and its arrows.
func (c *ownConverter) readState(n *node) error {
	s := c.states[n]
	for _, l := range n.texts()[1:] {
		if c.annotate(s, l) {
			continue
		}
		if n.id == captionID {
			s.AddDoc(l.text)
		} else if err := c.addLabel(s, nil, l, false); err != nil {
			return err
		}
	}
	for _, a := range n.out {
		places := c.places(a.to)
		switch {
		case a.to.kind == endNode:
		case n.kind == startNode:
			s.Initial = places
		case places == nil || a.label == nil:
			return notOwn(line{n.id + " --> " + a.to.id, a.at})
		default:
			for _, text := range a.label {
				if err := c.addLabel(s, places, line{text, a.at}, !s.IsLeaf() && !s.Parallel); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func notOwn(l line) error {
	return chart.Errorf(diag.Syntax, l.at, "fsmdraw does not write %s; if you have edited the picture, remove its `Code generated` comment", chart.Quote(l.text))
}

var (
	ownHook  = pattern(`^(enter|exit|before enter|before exit|before each) / (.+)$`)
	ownTimer = pattern(`^(run|after) ([^\s/#(]+(?:\(.*\))?) fire ([^\s(]+)$`)
	ownWhens = map[string]chart.When{
		"enter": chart.Enter, "exit": chart.Exit, "before enter": chart.BeforeEnter, "before exit": chart.BeforeExit, "before each": chart.BeforeEach,
	}
)

// annotate reads a line that is not a rule, and reports whether it was one of those.
func (c *ownConverter) annotate(s *chart.State, l line) bool {
	if hook := ownHook().FindStringSubmatch(l.text); hook != nil {
		s.AddHook(ownWhens[hook[1]], c.hook(hook[2], l.at))
		return true
	}
	if timer := ownTimer().FindStringSubmatch(l.text); timer != nil {
		event := c.m.Event(timer[3], l.at)
		switch {
		case timer[1] == "run":
			s.AddJob(c.hook(timer[2], l.at), event)
		case strings.ContainsAny(timer[2][:1], "0123456789"):
			s.Timeouts = append(s.Timeouts, &chart.Timeout{Duration: timer[2], Event: event})
		default:
			s.Timeouts = append(s.Timeouts, &chart.Timeout{Hook: c.hook(timer[2], l.at), Event: event})
		}
		return true
	}
	if names, ok := strings.CutPrefix(l.text, "internal: "); ok {
		for name := range strings.SplitSeq(strings.Replace(names, " and ", ", ", 1), ", ") {
			c.m.Event(name, l.at).Internal = true
		}
		return true
	}
	if stored, err := strconv.Unquote(strings.TrimPrefix(l.text, "as ")); err == nil {
		s.Stored = stored
		return true
	}
	return l.text == "parallel"
}

// hook returns the hook for a call such as "Audit(from, event)".
func (c *ownConverter) hook(call string, at chart.Pos) *chart.Hook {
	name, arguments, _ := strings.Cut(strings.TrimSuffix(call, ")"), "(")
	hook := chart.Hook{Label: name, At: at}
	for argument := range strings.SplitSeq(arguments, ", ") {
		hook.SeesStep = hook.SeesStep || argument == "from" || argument == "event" || argument == "to"
	}
	return c.m.SharedHook(call, hook)
}

// places returns where an arrow to a state, a history mark or a fork leads.
func (c *ownConverter) places(n *node) (places []chart.Place) {
	for _, part := range partsOf(n) {
		owner, history := ownHistory(part)
		if s := c.states[part]; s != nil {
			places = append(places, chart.Place{State: s})
		} else if c.byName[owner] != nil {
			places = append(places, chart.Place{State: c.byName[owner], History: history, Else: defaultsOf(part, c.states)})
		}
	}
	return places
}
