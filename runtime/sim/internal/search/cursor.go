package search

import (
	"slices"

	"github.com/fsmgen/fsmgen/runtime/sim/internal/order"
	"github.com/fsmgen/fsmgen/runtime/sim/internal/zone"
)

// The cells of a state are its zone, the goals that are owed, each part's local state, and each part of the order.State.
const (
	zoneCell = iota
	owedCell
	firstLocalCell
)

// cursor stands at one state at a time, and finds the states that follow it.
type cursor struct {
	system System
	states *table
	clock  *zone.Clock
	order  order.State
	// lists has an element for each part of order.
	lists []lists
	// known has what the system has said about each local state of each part.
	known [][]local
	bytes int
	// histories has an element for each state, if the system needs them.
	histories []*History
	// firstListCell is the cell of the queue.
	firstListCell int32
	// keepsVoid makes expand list every edge.
	keepsVoid bool
	shortcuts shortcuts
	// loaded has the number of the list that each part of order has.
	loaded []uint32

	// The rest describes the present state.
	at        uint32
	judgement Judgement
	// owed has the goals that are still owed after it.
	owed uint32
	// isQuiet is set if no step is queued and no timer runs. If shortcuts serve the state, hasShortcuts is set, and moves is not.
	isQuiet, hasShortcuts bool
	moves                 []order.Move
	// isIdle is set if nothing but a time-out is due to happen.
	isIdle bool
	timers []order.Action

	edges []edge
}

// local is what is known about a local state.
type local struct {
	isKnown bool
	jobs    []order.Action
	actions []order.Action
	// results has an element for each of the actions.
	results []result
}

type result struct {
	outcomes []Outcome
	// isVoid is set if the action changes nothing at all.
	isVoid bool
}

// edge leads from the present state to another.
type edge struct {
	// move is an index into cursor.moves.
	move    int
	outcome *Outcome
	role    order.Role
	// to is the next state, unless the outcome has failed.
	to    uint32
	isNew bool
}

func (e *edge) failed() bool { return e.outcome != nil && e.outcome.Failed }

func newCursor(system System) *cursor {
	start := system.Start()
	c := &cursor{system: system, states: newTable(), clock: zone.NewClock(), known: make([][]local, start.Parts)}
	c.order = order.State{Clock: c.clock, SendsLate: start.SendsLate, Canonical: true}
	c.order.Load(order.QueuePart, nil)
	c.firstListCell = firstLocalCell + int32(start.Parts)
	c.states.reserve(c.firstListCell)
	c.lists = make([]lists, 1)
	c.loaded = make([]uint32, 1)
	if start.NeedsHistory {
		c.histories = []*History{nil}
	}
	c.owed = start.Owed
	c.order.SetUp(start.Effects)
	c.addNext()
	return c
}

func (c *cursor) locals() []uint32 { return c.states.cells[firstLocalCell:c.firstListCell] }

func (c *cursor) position() Position {
	at := Position{Locals: c.locals()}
	if c.histories != nil {
		at.History = c.histories[c.at]
	}
	return at
}

func (c *cursor) allBytes() int {
	bytes := c.bytes + c.shortcuts.bytes + c.states.bytes() + c.clock.Bytes() + 64*len(c.histories) + c.system.Bytes()
	for i := range c.lists {
		bytes += c.lists[i].bytes
	}
	return bytes
}

// goTo moves to a state, judges it, and lists its moves.
func (c *cursor) goTo(state uint32) {
	c.at = state
	c.states.load(state)
	cells := c.states.cells
	c.clock.Current = cells[zoneCell]
	c.judgement = c.system.Judge(c.locals())
	c.owed = (cells[owedCell] | c.judgement.Raised) &^ c.judgement.Met

	c.isQuiet = !c.keepsVoid && cells[c.firstListCell+order.QueuePart] == 0 && cells[zoneCell] == 0 && c.owed == cells[owedCell]
	c.hasShortcuts = false
	if c.mayUseShortcuts() {
		var hasDue bool
		c.hasShortcuts, hasDue = c.shortcuts.find(c.states)
		c.isIdle = !hasDue
		c.timers = c.timers[:0]
	}
	if c.hasShortcuts {
		return
	}
	for part, list := range cells[c.firstListCell:] {
		if list != c.loaded[part] {
			c.loadPart(int32(part))
		}
	}
	c.listMoves()
}

// mayUseShortcuts is false if all the machines are one part, since few states then have the same local state.
func (c *cursor) mayUseShortcuts() bool {
	return c.isQuiet && len(c.known) > 1 && !c.judgement.HasJobs
}

func (c *cursor) loadPart(part int32) {
	c.loaded[part] = c.states.cells[c.firstListCell+part]
	c.order.Load(part, c.lists[part].get(c.loaded[part]))
}

func (c *cursor) local(part int) *local {
	number := c.states.cells[firstLocalCell+part]
	if int(number) < len(c.known[part]) && c.known[part][number].isKnown {
		return &c.known[part][number]
	}
	for int(number) >= len(c.known[part]) {
		c.known[part] = append(c.known[part], local{})
		c.bytes += 100
	}
	c.known[part][number] = local{isKnown: true, jobs: c.system.Jobs(part, number)}
	return &c.known[part][number]
}

func (c *cursor) listMoves() {
	c.moves = c.moves[:0]
	mayAct := c.clock.MayAct()
	if mayAct {
		c.moves = c.order.AppendMoves(c.moves)
	}
	for part := 0; mayAct && c.judgement.HasJobs && part < len(c.known); part++ {
		for _, action := range c.local(part).jobs {
			c.moves = append(c.moves, order.JobMove(action))
		}
	}
	due := 0
	for i := range c.moves {
		if c.moves[i].Role == order.Due {
			due++
		}
	}
	c.isIdle = mayAct && due == 0

	c.timers = c.clock.AppendTimers(c.timers[:0])
	if len(c.timers) == 0 {
		return
	}
	// Several time-outs may fall due before the first is handled, without being hasty.
	role := order.Hasty
	if due == 0 || due == 1 && c.moves[0].Kind == order.Step && c.order.QueuesOnlyTimeouts() {
		role = order.Due
	}
	for _, timer := range c.timers {
		if c.clock.MayExpire(timer) {
			c.moves = append(c.moves, order.Move{Kind: order.Expire, Role: role, Action: timer})
		}
	}
}

// hasEnded reports whether nothing more need happen.
func (c *cursor) hasEnded() bool { return c.isIdle && len(c.timers) == 0 }

func (c *cursor) partOf(action order.Action) int {
	if len(c.known) == 1 {
		return 0
	}
	return int(action.Machine)
}

// resultOf asks the system about an action only the first time.
func (c *cursor) resultOf(part int, action order.Action) (*result, error) {
	l := c.local(part)
	if i := slices.Index(l.actions, action); i >= 0 {
		return &l.results[i], nil
	}
	outcomes, err := c.system.Outcomes(c.position(), part, action)
	if err != nil {
		return nil, err
	}
	isVoid := true
	for _, o := range outcomes {
		isVoid = isVoid && !o.Failed && len(o.Effects) == 0 && o.Next == c.locals()[part]
		c.bytes += 140 + 48*len(o.Effects) + 8*len(o.Choices)
	}
	if l.actions == nil && len(c.known) == 1 {
		l.actions = make([]order.Action, 0, len(c.moves))
		l.results = make([]result, 0, len(c.moves))
	}
	l.actions = append(l.actions, action)
	l.results = append(l.results, result{outcomes, isVoid})
	return &l.results[len(l.results)-1], nil
}

// expand lists the edges from the present state, which must not have shortcuts. It may leave out those of lasting messages that lead straight back.
func (c *cursor) expand() ([]edge, error) {
	c.edges = c.edges[:0]
	for i := range c.moves {
		m := &c.moves[i]
		action, needed := m.Needs()
		if !needed {
			c.follow(i, 0, nil)
			continue
		}
		part := c.partOf(action)
		r, err := c.resultOf(part, action)
		if err != nil {
			return nil, err
		}
		if r.isVoid && c.isQuiet && m.Lasts {
			continue
		}
		for j := range r.outcomes {
			c.follow(i, part, &r.outcomes[j])
		}
	}
	if c.mayUseShortcuts() {
		c.shortcuts.learn(c)
	}
	return c.edges, nil
}

// follow adds the edge for one outcome of a move.
func (c *cursor) follow(move, part int, outcome *Outcome) {
	e := edge{move: move, outcome: outcome, role: c.moves[move].Role}
	if !e.failed() {
		var effects []order.Effect
		if outcome != nil {
			effects = outcome.Effects
			c.states.set(firstLocalCell+int32(part), outcome.Next)
		}
		c.order.Begin(&c.moves[move])
		c.order.Finish(effects)
		e.to, e.isNew = c.addNext()
	}
	if e.isNew && c.histories != nil {
		history := c.histories[c.at]
		if c.moves[move].Kind != order.Drop {
			history = &History{c.step(e), history}
		}
		c.histories = append(c.histories, history)
	}
	c.edges = append(c.edges, e)
}

// addNext adds the state that a move has made, and takes the move back.
func (c *cursor) addNext() (state uint32, isNew bool) {
	c.states.set(zoneCell, c.clock.Current)
	c.clock.Current = c.states.cells[zoneCell]
	c.states.set(owedCell, c.owed)
	for _, part := range c.order.Changed() {
		for int(part) >= len(c.lists) {
			c.lists = append(c.lists, lists{})
			c.loaded = append(c.loaded, 0)
			c.states.reserve(c.firstListCell + part)
		}
		c.states.set(c.firstListCell+part, c.lists[part].number(c.order.Part(part)))
		c.loadPart(part)
	}
	c.order.ForgetChanges()
	return c.states.add()
}

func (c *cursor) step(e edge) Step { return Step{c.moves[e.move], e.outcome} }
