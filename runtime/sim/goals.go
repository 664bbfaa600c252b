package sim

import "math/bits"

// Eventually adds something that must happen in every run: holds must be true after some step.
func (w *World) Eventually(name string, holds func() bool) {
	w.checker.owedAtStart |= w.addGoal(goal{name: name, then: holds})
}

// LeadsTo adds something that must happen in answer to another: whenever
// condition is true after a step, then must be true after that step or a later one.
func (w *World) LeadsTo(name string, condition, then func() bool) {
	w.addGoal(goal{name, condition, then})
}

// goal is something that must happen. It is owed from when its condition holds until it is met.
type goal struct {
	name string
	// condition is nil for Eventually.
	condition, then func() bool
}

const maxGoals = 32

// addGoal returns the goal's bit in a set of goals.
func (w *World) addGoal(g goal) uint32 {
	w.mustBeSettingUp("Eventually and LeadsTo")
	if len(w.checker.goals) == maxGoals {
		panic("sim: a scenario may call Eventually and LeadsTo at most 32 times")
	}
	w.checker.goals = append(w.checker.goals, g)
	return 1 << (len(w.checker.goals) - 1)
}

// judgeGoals returns the goals whose conditions hold, and those that are met.
func (c *checker) judgeGoals() (raised, met uint32) {
	if len(c.goals) == 0 {
		return 0, 0
	}
	c.catchPanic(func() {
		for i, g := range c.goals {
			if g.condition != nil && g.condition() {
				raised |= 1 << i
			}
			if g.then() {
				met |= 1 << i
			}
		}
	})
	return raised, met
}

// noteGoals keeps what judgeGoals returns, for a search.
func (c *checker) noteGoals() { c.raised, c.met = c.judgeGoals() }

// failOwed fails the run if any goal is owed. why says how the run ends.
func (c *checker) failOwed(owed uint32, why string) {
	if owed != 0 {
		name := c.goals[bits.TrailingZeros32(owed)].name
		c.fail(NeverHappens, name, "%q has not happened, and %s", name, why)
	}
}
