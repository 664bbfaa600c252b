package syntax

import (
	"cmp"
	"fmt"
	"reflect"
)

// NameKind says what a name stands for. It is the value of a node's `declares` or `refers` tag.
type NameKind string

// The kinds of name. Wherever an EventName is referred to, it may be the name of a group.
const (
	MachineName   NameKind = "machine"
	PackageName   NameKind = "package"
	StateName     NameKind = "state"
	EventName     NameKind = "event"
	GroupName     NameKind = "group"
	ParameterName NameKind = "parameter"
	HookName      NameKind = "hook"
	OutcomeName   NameKind = "outcome"
)

// Mention is one place where a name is written.
type Mention struct {
	Name
	Kind NameKind
	// Declares is false for a reference. Hooks and outcomes have no declarations.
	Declares bool
}

// AppendMentions appends the names in a statement, without those in its block, in the order
// in which they are written. A keyword that stands for a state, such as `stay`, counts as a StateName.
func AppendMentions(list []Mention, stmt Stmt) []Mention {
	node := reflect.ValueOf(stmt).Elem()
	s := table.byNode[node.Type()]
	if s == nil {
		return list // It is a Bad.
	}
	return appendFields(list, node, s.nameFields())
}

// nameField is a field of a node that holds names, directly or through pointers, slices and other structs.
type nameField struct {
	index    int
	kind     NameKind
	declares bool
	// inner is set if the field holds structs with names of their own, as Events.List does.
	inner []nameField
}

// nameFieldsOf reads the tags of a node type. It panics if a Name has neither tag, which is a mistake in the table.
func nameFieldsOf(node reflect.Type) (fields []nameField) {
	for i := range node.NumField() {
		field := node.Field(i)
		held := field.Type
		for held.Kind() == reflect.Pointer || held.Kind() == reflect.Slice {
			held = held.Elem()
		}
		declares := field.Tag.Get("declares")
		kind := NameKind(cmp.Or(declares, field.Tag.Get("refers")))
		switch {
		case held == reflect.TypeFor[Name]() && kind == "":
			panic(fmt.Sprintf("syntax.%s.%s needs a `declares` or `refers` tag", node.Name(), field.Name))
		case held == reflect.TypeFor[Name]():
			fields = append(fields, nameField{index: i, kind: kind, declares: declares != ""})
		case held.Kind() == reflect.Struct:
			if inner := nameFieldsOf(held); inner != nil {
				fields = append(fields, nameField{index: i, inner: inner})
			}
		}
	}
	return fields
}

func appendFields(list []Mention, node reflect.Value, fields []nameField) []Mention {
	for i := range fields {
		list = fields[i].appendValue(list, node.Field(fields[i].index))
	}
	return list
}

func (f *nameField) appendValue(list []Mention, value reflect.Value) []Mention {
	switch {
	case value.Kind() == reflect.Pointer && value.IsNil():
		return list
	case value.Kind() == reflect.Pointer:
		return f.appendValue(list, value.Elem())
	case value.Kind() == reflect.Slice:
		for i := range value.Len() {
			list = f.appendValue(list, value.Index(i))
		}
		return list
	case f.inner != nil:
		return appendFields(list, value, f.inner)
	}
	name := value.Addr().Interface().(*Name)
	return append(list, Mention{*name, f.kind, f.declares})
}
