package gocode

import (
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

// member is one constant of State, Kind or an outcome type.
type member struct {
	name, doc string
	stored    machine.Stored
}

// constants numbers members from 1, so that the zero value is none of them.
func constants(doc, typeName string, members []member) *jen.Statement {
	if len(members) == 0 {
		return jen.Null()
	}
	defs := make([]jen.Code, len(members))
	for i, m := range members {
		def := comment(m.doc).Id(m.name)
		if i == 0 {
			def.Id(typeName).Op("=").Iota().Op("+").Lit(1)
		}
		defs[i] = def
	}
	return join(comment(doc), jen.Const().Defs(defs...))
}

func (f *file) states(known facts) {
	var members []member
	var finals []jen.Code
	for _, s := range f.m.Leaves {
		name := f.names.State(s)
		members = append(members, member{name, docFor(s.Decl, name, ""), s.Stored})
		if s.Final {
			finals = append(finals, keyed(name, jen.True()))
		}
	}
	f.enum(known, "State", "state", members)
	f.template("state", known, slots{"finals": rows(finals)})
}

func (f *file) kinds(known facts) {
	var members []member
	for _, e := range f.m.Events {
		members = append(members, member{name: f.names.Kind(e), stored: e.Stored})
	}
	f.enum(known, "Kind", "event", members)
}

func (f *file) enum(known facts, typeName, noun string, members []member) {
	known.Enum.Type, known.Enum.Receiver, known.Enum.Noun = typeName, strings.ToLower(typeName[:1]), noun
	var names, cases []jen.Code
	for _, m := range members {
		names = append(names, keyed(m.name, jen.Lit(m.stored.As)))
		spellings := []jen.Code{jen.Lit(m.stored.As)}
		for _, was := range m.stored.Was {
			spellings = append(spellings, jen.Lit(was))
		}
		cases = append(cases, jen.Case(spellings...).Block(jen.Return(jen.Id(m.name), jen.Nil())))
	}
	f.template("enum", known, slots{
		"width":     uintFor(len(members)),
		"count":     jen.Lit(len(members)),
		"constants": constants("The "+noun+"s of "+f.m.Name+". Their numbers change with the machine: store names.", f.names.Fixed(typeName), members),
		"names":     rows(names),
		"parse":     switchOn(jen.Id("name"), cases),
	})
}
