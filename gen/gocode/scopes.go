package gocode

import (
	"strconv"
	"time"

	"github.com/dave/jennifer/jen"

	"github.com/fsmgen/fsmgen/dsl/goname"
	"github.com/fsmgen/fsmgen/dsl/machine"
)

// doesWork reports whether anything happens when s is entered or left.
func doesWork(s *machine.State) bool { return len(s.Enter)+len(s.Exit)+len(s.Timeouts) > 0 }

// crossesWork reports whether an arc runs an enter or exit hook, or stops or starts a timer.
func crossesWork(arc machine.Arc) bool {
	if arc.Keeps() {
		return false
	}
	for _, s := range []*machine.State{arc.From, arc.To} {
		for ; s != arc.Within; s = s.Parent {
			if doesWork(s) {
				return true
			}
		}
	}
	return arc.From.Final != arc.To.Final && arc.Within != nil && len(arc.Within.RunningTimeouts()) > 0
}

// scopeName is the constant of a parent, the root, or for nil, what lies outside the root.
func (f *file) scopeName(s *machine.State) string {
	switch {
	case s == nil:
		return f.names.Fixed("outside")
	case s.Parent == nil:
		return f.names.Fixed("root")
	}
	// Parents have no exported name, so two may differ only in case or underscores.
	if goname.Camel(s.Name) == s.Name {
		return f.names.Fixed("in" + s.Name)
	}
	return f.names.Fixed("in_" + s.Name)
}

func (f *file) scopes() slots {
	timers := f.timers()
	var parents, infos []jen.Code
	for _, s := range f.m.Scopes() {
		key := f.names.State(s)
		if !s.IsLeaf() {
			if key = f.scopeName(s); s.Parent != nil {
				parents = append(parents, comment(s.Doc).Id(key))
			}
		}
		var timeouts []jen.Code
		for _, t := range s.RunningTimeouts() {
			timeouts = append(timeouts, timers[t])
		}
		info := []jen.Code{keyed("parent", jen.Id(f.scopeName(s.Parent))), f.stateHooks("enter", s.Enter), f.stateHooks("exit", s.Exit)}
		if timeouts != nil {
			info = append(info, keyed("timeouts", jen.Index().Add(f.fixed("timeout"), rows(timeouts))))
		}
		infos = append(infos, keyed(key, jen.Values(info...)))
	}
	const noneRootAndOutside = 3
	return slots{
		"width":   uintFor(len(f.m.States) + noneRootAndOutside),
		"parents": lines(parents),
		"rows":    rows(append(infos, keyed(f.scopeName(nil), jen.Values()))),
	}
}

func (f *file) stateHooks(field string, uses []machine.HookUse) jen.Code {
	if len(uses) == 0 {
		return jen.Null()
	}
	var methods []jen.Code
	for _, use := range uses {
		methods = append(methods, f.fixed("Hooks").Dot(f.names.Hook(use.Hook)))
	}
	return keyed(field, jen.Index().Add(f.fixed("stateHook")).Values(methods...))
}

// timers spells each time-out. Its name comes from stored names, so that it can be stored too.
func (f *file) timers() map[*machine.Timeout]jen.Code {
	timers := map[*machine.Timeout]jen.Code{}
	used, counts := map[string]bool{}, map[string]int{}
	for _, s := range f.m.Scopes() {
		for _, t := range s.Timeouts {
			base := s.As + "/" + t.Event.As
			name := base
			for used[name] {
				counts[base]++
				name = base + "#" + strconv.Itoa(counts[base]+1)
			}
			used[name] = true
			length := keyed("after", durationLiteral(t.Duration))
			if t.Hook != nil {
				length = keyed("ask", f.fixed("Hooks").Dot(f.names.Hook(t.Hook)))
			}
			timers[t] = jen.Values(keyed("name", jen.Lit(name)), keyed("fire", jen.Id(f.names.Kind(t.Event))), length)
		}
	}
	return timers
}

func durationLiteral(d time.Duration) jen.Code {
	unit, name := time.Nanosecond, "Nanosecond"
	for larger, largerName := range map[time.Duration]string{
		time.Microsecond: "Microsecond", time.Millisecond: "Millisecond", time.Second: "Second", time.Minute: "Minute", time.Hour: "Hour",
	} {
		if larger > unit && d%larger == 0 {
			unit, name = larger, largerName
		}
	}
	return jen.Id(strconv.FormatInt(int64(d/unit), 10)).Op("*").Qual("time", name)
}
