package gocode

import (
	"github.com/dave/jennifer/jen"

	"github.com/fsmgen/fsmgen/dsl/goname"
	"github.com/fsmgen/fsmgen/dsl/machine"
	"github.com/fsmgen/fsmgen/gen/marker"
)

// Machine returns NAME_fsm.go. source is the path of the .fsm file from there.
func Machine(m *machine.Machine, home *goname.Package, source string) ([]byte, error) {
	f := newFile(m, home, home)
	f.HeaderComment("// " + marker.Line(source))
	f.HeaderComment("// " + marker.MachineLine(m.Name))
	known := f.facts()
	payload := newPayload(m)
	table := newTable(f, payload)
	known.MostlyPlain, known.Exits, known.Enters = table.mostlyPlain(), table.exits.cases != nil, table.enters.cases != nil
	known.Payloads = payload.fields != nil
	filled := table.slots()

	f.states(known)
	f.kinds(known)
	f.events(known, payload)
	f.hooks(table)
	f.template("machine", known, slots{
		"doc":     comment(f.names.Fixed("Machine")+" is one instance of the state machine "+m.Name+".", m.Doc),
		"initial": jen.Id(f.names.State(m.Initial())),
	})
	f.template("step", known, slots{"calls": table.calls()})
	f.template("statehooks", known, filled)
	f.template("timers", known, table.timeouts.slots(f))
	f.template("errors", known, nil)
	f.json(known, payload)
	f.template("contract", known, nil)
	f.visits(known, table.reentries)
	f.template("table", known, filled)
	return f.checkedBytes()
}
