package zone

import (
	"time"

	"github.com/fsmgen/fsmgen/runtime/sim/internal/order"
)

// Clock is an [order.Clock] whose time is a zone. It numbers the zones that it meets, and works out each change only once.
type Clock struct {
	// Current is the number of the present zone. It is 0 while no timer runs.
	Current uint32

	zones   []*zone
	numbers map[string]uint32
	results map[change]uint32
	bytes   int
}

// impossible is the result of a change that leaves no moment.
const impossible = ^uint32(0)

// change is one call of a method, in one zone.
type change struct {
	from  uint32
	kind  changeKind
	timer timer
}

type changeKind uint8

const (
	act changeKind = iota
	expire
	settle
	start
	startSinceAttach
	stop
)

// NewClock returns a clock on which no timer runs.
func NewClock() *Clock {
	c := &Clock{numbers: map[string]uint32{}, results: map[change]uint32{}}
	c.number(timeless())
	return c
}

// Bytes estimates the memory that the clock holds.
func (c *Clock) Bytes() int { return c.bytes + 80*len(c.results) }

func (c *Clock) number(z *zone) uint32 {
	key := z.key()
	number, known := c.numbers[key]
	if !known {
		number = uint32(len(c.zones))
		c.numbers[key] = number
		c.zones = append(c.zones, z)
		c.bytes += 120 + len(key) + len(z.timers)*(48+8*len(z.timers))
	}
	return number
}

// result returns the zone that a change would lead to.
func (c *Clock) result(kind changeKind, t timer) uint32 {
	key := change{c.Current, kind, t}
	result, known := c.results[key]
	if known {
		return result
	}
	result = impossible
	if z := c.zones[c.Current].clone(); z.apply(kind, t) {
		result = c.number(z)
	}
	c.results[key] = result
	return result
}

func (z *zone) apply(kind changeKind, t timer) (possible bool) {
	switch kind {
	case act:
		return z.act()
	case expire:
		return z.expire(z.find(t.id))
	case settle:
		z.elapse()
	case start:
		z.start(t, 0)
	case startSinceAttach:
		z.start(t, z.find(order.Stopwatch(t.id.Machine)))
	case stop:
		if i := z.find(t.id); i >= 0 {
			z.remove(i)
		}
	}
	return true
}

// changeIfTimed makes a change that does nothing while no timer runs.
func (c *Clock) changeIfTimed(kind changeKind, id order.Action) {
	if c.Current != 0 {
		c.Current = c.result(kind, timer{id: id})
	}
}

// AppendTimers appends the running timers.
func (c *Clock) AppendTimers(timers []order.Action) []order.Action {
	z := c.zones[c.Current]
	for i, t := range z.timers {
		if z.canFallDue(i) {
			timers = append(timers, t.id)
		}
	}
	return timers
}

// MayExpire reports whether a running timer can be the next to fall due.
func (c *Clock) MayExpire(id order.Action) bool { return c.result(expire, timer{id: id}) != impossible }

// MayAct implements [order.Clock].
func (c *Clock) MayAct() bool { return c.Current == 0 || c.result(act, timer{}) != impossible }

// Act implements [order.Clock].
func (c *Clock) Act() { c.changeIfTimed(act, order.Action{}) }

// Expire implements [order.Clock].
func (c *Clock) Expire(id order.Action) { c.changeIfTimed(expire, id) }

// Settle implements [order.Clock].
func (c *Clock) Settle() { c.changeIfTimed(settle, order.Action{}) }

// Stop implements [order.Clock].
func (c *Clock) Stop(id order.Action) { c.changeIfTimed(stop, id) }

// Start implements [order.Clock].
func (c *Clock) Start(id order.Action, length time.Duration, sinceAttach bool) {
	kind := start
	if sinceAttach {
		kind = startSinceAttach
	}
	c.Current = c.result(kind, timer{id, min(length, longest)})
}
