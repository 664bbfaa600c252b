// Package peterson is Peterson's mutual exclusion, in the form for any number of processes. Their hooks share memory.
// The bug is to swap the algorithm's two writes, as a processor without a memory barrier might.
package peterson

//go:generate go tool fsmgen gen .

import (
	"context"
	"errors"
	"fmt"

	"github.com/fsmgen/fsmgen/runtime/dispatch"
	"github.com/fsmgen/fsmgen/runtime/sim"
)

type memory struct {
	level  []int // By process: the level that it wants to pass, or 0.
	victim []int // By level: the process that came last, and so must wait.
}

type process struct {
	number int
	shared *memory
	self   dispatch.Sender[ProcessEvent]
	bug    bool
	passed int // How many levels it has passed.
}

// Schedule asks for the next Step through a link, which may delay it for any time, as an operating system may.
func (p *process) Schedule(context.Context) {
	_ = p.self.Send(ProcessEventStep()) // A link's Send never fails.
}

func (p *process) WriteFirst(context.Context) error {
	if p.bug {
		p.giveWay()
	} else {
		p.announce()
	}
	return nil
}

func (p *process) WriteSecond(context.Context) error {
	if p.bug {
		p.announce()
	} else {
		p.giveWay()
	}
	return nil
}

func (p *process) announce() { p.shared.level[p.number] = p.passed + 1 }

func (p *process) giveWay() { p.shared.victim[p.passed+1] = p.number }

func (p *process) MustWait(context.Context) (bool, error) {
	if p.shared.victim[p.passed+1] != p.number {
		return false, nil
	}
	for other, level := range p.shared.level {
		if other != p.number && level > p.passed {
			return true, nil
		}
	}
	return false, nil
}

func (p *process) Climb(context.Context) (ProcessClimbOutcome, error) {
	p.passed++
	if p.passed == len(p.shared.level)-1 {
		return ProcessClimbTop, nil
	}
	return ProcessClimbMore, nil
}

func (p *process) Unlock(context.Context) error {
	p.passed = 0
	p.shared.level[p.number] = 0
	return nil
}

// Scenario returns two or more processes, which may want the lock again and again. With bug, each gives way before it announces itself.
func Scenario(processes int, bug bool) sim.Scenario {
	return func(w *sim.World) {
		scheduler := w.Network(sim.Faults{})
		shared := &memory{level: make([]int, processes), victim: make([]int, processes)}
		machines := make([]*ProcessMachine, processes)
		for i := range machines {
			name := fmt.Sprint("process ", i)
			hooks := &process{number: i, shared: shared, bug: bug}
			m := NewProcessMachine(hooks)
			machines[i] = m
			ref := dispatch.AttachAs(w.Dispatcher(), name, m)
			hooks.self = sim.Link(scheduler, ref)
			w.AnyTime("its program", sim.Post(ref, ProcessEventWant()))
			w.LeadsTo(name+" gets the lock",
				func() bool { return m.State() == ProcessStateSpinning },
				func() bool { return m.State() == ProcessStateCritical })
		}

		w.Invariant("mutual exclusion", func() error {
			inside := 0
			for _, m := range machines {
				if m.State() == ProcessStateCritical {
					inside++
				}
			}
			if inside > 1 {
				return errors.New("two processes are in the critical section")
			}
			return nil
		})
	}
}
