package gocode

import (
	"go/token"
	"strconv"
	"strings"
	"unicode"

	"github.com/dave/jennifer/jen"

	"github.com/fsmgen/fsmgen/dsl/goname"
	"github.com/fsmgen/fsmgen/dsl/machine"
)

// payload lays out the Event struct. Events share its fields by type, which keeps it small.
type payload struct {
	fields []field
	// of names the field that holds each parameter, by event index.
	of [][]string
}

type field struct {
	name string
	typ  *machine.Type
}

func newPayload(m *machine.Machine) *payload {
	p := &payload{of: make([][]string, len(m.Events))}
	byType := map[*machine.Type][]string{}
	counts := map[string]int{}
	for _, e := range m.Events {
		used := map[*machine.Type]int{}
		for _, param := range e.Params {
			if used[param.Type] == len(byType[param.Type]) {
				base := fieldBase(param.Type)
				counts[base]++
				name := base + strconv.Itoa(counts[base])
				byType[param.Type], p.fields = append(byType[param.Type], name), append(p.fields, field{name, param.Type})
			}
			p.of[e.Index] = append(p.of[e.Index], byType[param.Type][used[param.Type]])
			used[param.Type]++
		}
	}
	return p
}

// fieldBase is the letters of the type's last name: cents for money.Cents.
func fieldBase(t *machine.Type) string {
	words := strings.FieldsFunc(t.String(), func(r rune) bool { return !unicode.IsLetter(r) })
	if len(words) == 0 {
		return "value"
	}
	letters := []rune(words[len(words)-1])
	for i := 0; i < len(letters) && unicode.IsUpper(letters[i]); i++ {
		letters[i] = unicode.ToLower(letters[i])
	}
	if token.IsExported(string(letters)) {
		return "value"
	}
	return string(letters)
}

func (f *file) events(known facts, p *payload) {
	fields := []jen.Code{jen.Id("kind").Add(f.fixed("Kind"))}
	var pointers []jen.Code
	for _, field := range p.fields {
		fields = append(fields, jen.Id(field.name).Add(f.goType(field.typ)))
		pointers = append(pointers, jen.Id("&ev."+field.name))
	}
	f.template("event", known, slots{"fields": lines(fields), "pointers": rows(pointers), "paramRows": f.paramRows(p)})
	for _, e := range f.m.Events {
		f.constructor(e, p.of[e.Index])
		if len(e.Params) > 0 {
			f.reader(e, p.of[e.Index])
		}
	}
}

func (f *file) constructor(e *machine.Event, fields []string) {
	name := f.names.Event(e)
	values := []jen.Code{keyed("kind", jen.Id(f.names.Kind(e)))}
	for i, param := range f.paramNames(e.Params) {
		values = append(values, keyed(fields[i], jen.Id(param)))
	}
	f.declare(comment(docFor(e.Decl, name, name+" returns the event "+e.Name+".")),
		jen.Func().Id(name).Params(f.params(e.Params)...).Add(f.fixed("Event")).
			Block(jen.Return(f.fixed("Event").Values(values...))))
}

func (f *file) reader(e *machine.Event, fields []string) {
	name := "As" + goname.Camel(e.Name)
	var values, zeros []jen.Code
	for i, param := range f.paramNames(e.Params) {
		values, zeros = append(values, jen.Id("ev").Dot(fields[i])), append(zeros, jen.Id(param))
	}
	f.declare(comment(name+" returns the payload of "+e.Name+". For any other event, ok is false."),
		jen.Func().Params(jen.Id("ev").Add(f.fixed("Event"))).Id(name).Params().Params(append(f.params(e.Params), jen.Id("ok").Bool())...).
			Block(
				jen.If(jen.Id("ev").Dot("kind").Op("!=").Id(f.names.Kind(e))).Block(jen.Return(append(zeros, jen.False())...)),
				jen.Return(append(values, jen.True())...),
			))
}

// paramRows lists the parameters of each event that has any, with the index of each one's field.
func (f *file) paramRows(p *payload) jen.Code {
	indexes := map[string]int{}
	for i, field := range p.fields {
		indexes[field.name] = i
	}
	var events []jen.Code
	for _, e := range f.m.Events {
		var params []jen.Code
		for i, param := range e.Params {
			params = append(params, jen.Values(jen.Lit(param.Name), jen.Lit(indexes[p.of[e.Index][i]])))
		}
		if params != nil {
			events = append(events, keyed(f.names.Kind(e), jen.Values(params...)))
		}
	}
	return rows(events)
}
