package imported

import (
	"fmt"
	"strings"
	"testing"
)

func TestImportsOfLooplabAgreeWithTheLibrary(t *testing.T) {
	t.Parallel()
	agree(t, writeLooplab)
}

func writeLooplab(pkg string, seed int) *source {
	s := newSource(pkg, "github.com/looplab/fsm", seed)
	name := func(kind string, i int) string {
		if s.spelling == enumeration {
			return s.value(kind, i) + ".String()"
		}
		return s.value(kind, i)
	}
	s.line("func Subject(w *walk.World) walk.Subject {\nvar events fsm.Events")
	// Each event comes at least once. Later lines may replace the transitions of earlier ones.
	for i := range s.events + s.IntN(2*s.states) {
		sources := []string{name("state", i%s.states)}
		for range s.IntN(3) {
			sources = append(sources, name("state", s.IntN(s.states)))
		}
		format := "events = append(events, fsm.EventDesc{Name: %s, Src: []string{%s}, Dst: %s})"
		if s.oneIn(2) {
			format = "events = append(events, fsm.Events{{%s, []string{%s}, %s}}...)"
		}
		s.line(format, name("event", i%s.events), strings.Join(sources, ", "), name("state", s.IntN(s.states)))
	}
	s.line("callbacks := fsm.Callbacks{}")
	canCancelLeaving := s.oneIn(2)
	callback := func(key, hook string, canCancel bool) {
		body := fmt.Sprintf("_ = w.Run(%q)", hook)
		if canCancel {
			body = fmt.Sprintf("if err := w.Run(%q); err != nil { e.Cancel(err) }", hook)
			s.fallible = append(s.fallible, hook)
		}
		if s.oneIn(3) {
			s.line("callbacks[%s] = func(_ context.Context, e *fsm.Event) { %s }", key, body)
		}
	}
	for i := range s.events {
		callback(`"before_" + `+name("event", i), fmt.Sprint("BeforeEv", i), true)
		// With a third callback, an arc's hook would be named after only its first.
		if seed%2 == 0 {
			callback(name("event", i), fmt.Sprint("AfterEv", i), false)
		}
	}
	for i := range s.states {
		callback(`fmt.Sprintf("leave_%s", `+s.value("state", i)+")", fmt.Sprint("LeaveSt", i), canCancelLeaving)
		callback(`"enter_" + `+name("state", i), fmt.Sprint("EnterSt", i), false)
	}
	callback(`"before_event"`, "BeforeEvent", true)
	callback(`"leave_state"`, "LeaveState", canCancelLeaving)
	callback(`"enter_state"`, "EnterState", false)
	if seed%2 == 1 {
		callback(`"after_event"`, "AfterEvent", false)
	}
	s.line("return walk.Looplab(fsm.NewFSM(%s, events, callbacks))\n}", name("state", 0))
	return s
}
