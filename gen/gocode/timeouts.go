package gocode

import (
	"strconv"
	"time"

	"github.com/dave/jennifer/jen"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

// timeouts numbers a machine's from 1. Each links to the one that starts before it, so a parent's are written once for all its leaves.
type timeouts struct {
	rows []jen.Code
	// innermost has the last of those that run in a state, or 0.
	innermost map[*machine.State]int
}

func newTimeouts(f *file) *timeouts {
	all := &timeouts{innermost: map[*machine.State]int{}}
	used, counts := map[string]bool{}, map[string]int{}
	for _, s := range f.m.Scopes() {
		if !s.Final {
			all.innermost[s] = all.innermost[s.Parent]
		}
		for _, t := range s.Timeouts {
			// The name comes from stored names, so that it can be stored too.
			base := s.As + "/" + t.Event.As
			name := base
			for used[name] {
				counts[base]++
				name = base + "#" + strconv.Itoa(counts[base]+1)
			}
			used[name] = true
			fields := []jen.Code{keyed("name", jen.Lit(name)), keyed("fire", jen.Id(f.names.Kind(t.Event))), f.length(t)}
			if outer := all.innermost[s]; outer > 0 {
				fields = append(fields, keyed("outer", jen.Lit(outer)))
			}
			all.innermost[s] = len(all.rows) + 1
			all.rows = append(all.rows, keyed(strconv.Itoa(all.innermost[s]), jen.Values(fields...)))
		}
	}
	return all
}

func (t *timeouts) slots(f *file) slots {
	var leaves []jen.Code
	for _, leaf := range f.m.Leaves {
		if last := t.innermost[leaf]; last > 0 {
			leaves = append(leaves, keyed(f.names.State(leaf), jen.Lit(last)))
		}
	}
	return slots{"width": uintFor(len(t.rows)), "rows": rows(t.rows), "leaves": rows(leaves)}
}

func (f *file) length(t *machine.Timeout) jen.Code {
	if t.Hook != nil {
		return keyed("ask", f.fixed("Hooks").Dot(f.names.Hook(t.Hook)))
	}
	return keyed("after", durationLiteral(t.Duration))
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
