package sim

// This file says what belongs to a state.

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/fsmgen/fsmgen/runtime/commit"
	"github.com/fsmgen/fsmgen/runtime/dispatch"
	"github.com/fsmgen/fsmgen/runtime/sim/internal/memory"
)

// Track adds variables to the states of [Prove], which finds by itself only what the machines and their hooks
// point to. Give it a pointer to each variable that a closure or a check changes. Calling it, even with no
// pointers, also declares that the scenario's closures hold nothing else that changes.
func (w *World) Track(pointers ...any) {
	w.data.trustsClosures = true
	w.data.tracked = appendPointers(w.data.tracked, "Track", pointers)
}

// Exclude leaves variables out of the states of [Prove], as the struct tag `sim:"-"` does for a field.
// It is for data that decides nothing, such as a log or a counter. Such data means nothing after a search.
func (w *World) Exclude(pointers ...any) {
	w.data.excluded = appendPointers(w.data.excluded, "Exclude", pointers)
}

func appendPointers(values []reflect.Value, method string, pointers []any) []reflect.Value {
	for _, pointer := range pointers {
		value := reflect.ValueOf(pointer)
		if value.Kind() != reflect.Pointer || value.IsNil() {
			panic(fmt.Sprintf("sim: %s needs pointers to variables, and was given a %T", method, pointer))
		}
		values = append(values, value)
	}
	return values
}

// declaredData is the part of a state that belongs to no machine.
type declaredData struct {
	tracked, excluded []reflect.Value
	trustsClosures    bool
	// trusted is for a search's memory.Reader.
	trusted map[memory.Address]int
	// calls has the messages from Do that have yet to be sent.
	calls slots
	// causes lists the actions that have added to the World's settings, which a search cannot read.
	causes []int
}

// settings counts what has been added to the World, so that a search can tell if an action adds more.
func (w *World) settings() int {
	c := &w.checker
	return len(c.invariants) + len(c.atRest) + len(c.mayRestIn) + len(c.mayStayDeferred) + len(w.cleanups) +
		len(w.jobs.pools) + w.jobs.redeclared + int(w.links) + len(w.data.tracked) + len(w.data.excluded)
}

var (
	dispatchPath = reflect.TypeFor[dispatch.Dispatcher]().PkgPath()
	commitPath   = reflect.TypeFor[commit.Job]().PkgPath()
)

// treatFully reads everything but the simulator's and the dispatcher's own data.
func treatFully(t reflect.Type) memory.Treatment {
	// A machine knows its Ref under several types, all of which have the Ref's fields.
	_, hasMember := t.FieldByName("member")
	isRef := t.PkgPath() == dispatchPath && hasMember && reflect.PointerTo(t).Implements(reflect.TypeFor[dispatch.Member]())
	if isRef || t == reflect.TypeFor[World]() || t == reflect.TypeFor[dispatch.Dispatcher]() {
		return memory.Handle
	}
	return memory.Read
}

// treatWarily is treatFully for a scenario that was not written with a search in mind.
// It does not read a struct that has a lock or an atomic value, since other goroutines may be using that.
func treatWarily(t reflect.Type) memory.Treatment {
	if t.PkgPath() == commitPath || t.PkgPath() == "context" || strings.HasPrefix(t.PkgPath(), "sync") || t.PkgPath() == dispatchPath {
		return treatFully(t)
	}
	for f := range t.Fields() {
		field := f.Type
		if field.Kind() == reflect.Pointer {
			field = field.Elem()
		}
		if root, _, _ := strings.Cut(field.PkgPath(), "/"); root == "sync" && f.Tag.Get("sim") != "-" {
			return memory.Hide
		}
	}
	return treatFully(t)
}

// readMachine reads one machine, with its hooks' data, its timers and its jobs.
func (w *World) readMachine(r *memory.Reader, m *member) {
	r.Variable(reflect.ValueOf(m))
	r.Variable(reflect.ValueOf(m.ref))
}

// readAll reads all the machines, and all that lies between them.
func (w *World) readAll(r *memory.Reader) {
	for _, m := range w.members.all {
		w.readMachine(r, m)
	}
	r.Variable(reflect.ValueOf(&w.jobs.pools))
	r.Variable(reflect.ValueOf(&w.data.calls))
	r.Variable(reflect.ValueOf(&w.data.causes))
	for _, variable := range w.data.tracked {
		r.Variable(variable)
	}
}

// readOutline is readAll without any data: it reads only the names of states and events, and how far each job has got.
func (w *World) readOutline(r *memory.Reader) {
	for _, m := range w.members.all {
		if m.inspector != nil {
			r.String(m.state())
			r.String(strings.Join(m.deferred(), ","))
		}
		r.Int(len(m.jobs))
		for _, j := range m.jobs {
			r.String(fmt.Sprint(j.Name(), j.phase, j.err != nil, j.cancelled(), w.jobs.mayRun(j)))
		}
		r.Int(len(m.held.items))
		for _, it := range m.held.items {
			r.String(it.sender)
			if it.step.Event != nil {
				r.String(it.step.Event.String())
			}
		}
	}
	for _, it := range w.data.calls.items {
		r.String(it.sender)
	}
}
