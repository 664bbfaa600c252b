package plan

import (
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/fsmgen/fsmgen/dsl/goname"
	"github.com/fsmgen/fsmgen/dsl/machine"
)

// Event is one event's constructor and, if it has parameters, the method that reads them back.
type Event struct {
	// Name is the event's name in the .fsm file.
	Name                      string
	Kind, Constructor, Reader string
	// Doc is the text of the constructor's comment.
	Doc    string
	Params []Param
}

// Param is one value of an event's payload.
type Param struct {
	Var
	// Key is the parameter's name in the .fsm file, which JSON and logs use.
	Key string
	// Field is the field of the Event struct that holds it, and FieldIndex its index in Machine.Fields.
	Field      string
	FieldIndex int
}

func events(m *machine.Machine, n *namer, payload *payloadLayout) []Event {
	all := make([]Event, len(m.Events))
	for i, e := range m.Events {
		constructor := n.Event(e)
		all[i] = Event{
			Name:        e.Name,
			Kind:        n.Kind(e),
			Constructor: constructor,
			Reader:      "As" + goname.Camel(e.Name),
			Doc:         docFor(e.Decl, constructor, constructor+" returns the event "+e.Name+"."),
		}
		for j, v := range n.params(e.Params) {
			index := payload.indexes[e.Index][j]
			all[i].Params = append(all[i].Params, Param{Var: v, Key: e.Params[j].Name, Field: payload.fields[index].name, FieldIndex: index})
		}
	}
	return all
}

// payloadLayout assigns each parameter to a field of the Event struct. Parameters of
// different events share a field if they have the same type, which keeps the struct small.
type payloadLayout struct {
	fields []payloadField
	// indexes has the index in fields of each parameter, by event and then by parameter.
	indexes [][]int
	// fieldsOfType has the indexes of the fields of each type, and nameCounts how many fields have each base name.
	fieldsOfType map[*machine.Type][]int
	nameCounts   map[string]int
}

type payloadField struct {
	name string
	typ  *machine.Type
}

func layOutPayload(m *machine.Machine) *payloadLayout {
	l := &payloadLayout{indexes: make([][]int, len(m.Events)), fieldsOfType: map[*machine.Type][]int{}, nameCounts: map[string]int{}}
	for _, e := range m.Events {
		l.indexes[e.Index] = l.place(e.Params)
	}
	// A job that can never run may ask for parameters that no one event has together.
	for _, h := range m.Hooks {
		if h.Kind == machine.JobHook {
			l.place(payloadOf(h))
		}
	}
	return l
}

// payloadOf returns the parameters of a hook that come from a payload.
func payloadOf(h *machine.Hook) []machine.Param {
	return slices.DeleteFunc(slices.Clone(h.Params), func(p machine.Param) bool { return p.Type == machine.StateType || p.Type == machine.EventType })
}

// place returns the index of a field for each parameter, and adds the fields that are lacking.
func (l *payloadLayout) place(params []machine.Param) []int {
	var indexes []int
	filled := map[*machine.Type]int{}
	for _, param := range params {
		typ := param.Type
		if filled[typ] == len(l.fieldsOfType[typ]) {
			base := fieldBase(typ)
			l.nameCounts[base]++
			l.fieldsOfType[typ] = append(l.fieldsOfType[typ], len(l.fields))
			l.fields = append(l.fields, payloadField{base + strconv.Itoa(l.nameCounts[base]), typ})
		}
		indexes = append(indexes, l.fieldsOfType[typ][filled[typ]])
		filled[typ]++
	}
	return indexes
}

// fieldBase makes an unexported name from the last word of a type: cents for money.Cents.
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

func (l *payloadLayout) vars(n *namer) []Var {
	vars := make([]Var, len(l.fields))
	for i, field := range l.fields {
		vars[i] = Var{Name: field.name, Type: n.goType(field.typ)}
	}
	return vars
}

// passed returns the fields that a rule's hook is given for an event.
func (l *payloadLayout) passed(rule *machine.Rule, e *machine.Event) []string {
	var names []string
	for _, param := range rule.Passed(e) {
		names = append(names, l.field(e, param))
	}
	return names
}

// field returns the name of the field that holds one of an event's parameters.
func (l *payloadLayout) field(e *machine.Event, param int) string {
	return l.fields[l.indexes[e.Index][param]].name
}

func (l *payloadLayout) isComplex() bool {
	return slices.ContainsFunc(l.fields, func(field payloadField) bool { return !isBasic(field.typ) })
}

// isBasic reports whether t is known to be a boolean, number or string with no JSON methods of its own.
func isBasic(t *machine.Type) bool {
	if t.String() == "time.Duration" {
		return slices.ContainsFunc(t.Parts, func(part machine.TypePart) bool { return part.Import != nil && part.Import.Path == "time" })
	}
	builtin, isType := types.Universe.Lookup(t.String()).(*types.TypeName)
	return isType && !types.IsInterface(builtin.Type())
}
