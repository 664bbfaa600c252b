package gocode

import (
	"strconv"
	"time"

	"github.com/dave/jennifer/jen"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

// timeoutRows lists the time-outs that run in each leaf.
func (f *file) timeoutRows() jen.Code {
	timers := f.timers()
	var leaves []jen.Code
	for _, leaf := range f.m.Leaves {
		var running []jen.Code
		for _, t := range leaf.RunningTimeouts() {
			running = append(running, timers[t])
		}
		if running != nil {
			leaves = append(leaves, keyed(f.names.State(leaf), rows(running)))
		}
	}
	return rows(leaves)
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
