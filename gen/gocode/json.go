package gocode

import (
	"go/types"
	"slices"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

// json appends the JSON methods of events, with only as much checking as their parameters need.
func (f *file) json(known facts, p *payload) {
	f.template("json", known, nil)
	switch {
	case slices.ContainsFunc(p.fields, func(field field) bool { return !isPlain(field.typ) }):
		f.template("params", known, nil)
	case known.Payloads:
		f.template("plainparams", known, nil)
	}
}

// isPlain reports whether t is known to be a boolean, number or string with no codec of its own.
func isPlain(t *machine.Type) bool {
	if t.String() == "time.Duration" {
		return slices.ContainsFunc(t.Parts, func(part machine.TypePart) bool { return part.Import != nil && part.Import.Path == "time" })
	}
	builtin, isType := types.Universe.Lookup(t.String()).(*types.TypeName)
	return isType && !types.IsInterface(builtin.Type())
}
