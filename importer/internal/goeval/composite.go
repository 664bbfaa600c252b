package goeval

import (
	"go/ast"
	"slices"
)

// Composite is a struct, array, slice or map.
type Composite struct {
	Entries []Entry

	typ  *namedType
	form form
	// branch is where the composite was made.
	branch *Branch
	// isOpen is set if code that was not followed may have set fields or keys.
	isOpen bool
	// hasSpread is set if an entry stands for a number of elements that is not known.
	hasSpread bool
	// base is the slice that this one was appended to. isExtended is set once another has been appended to this one.
	base       *Composite
	isExtended bool
	// byKey has the index of each entry with a constant key.
	byKey map[string]int
	// size is one more than the highest index that a literal of an array or slice spells out.
	size int64
}

// form is a composite's underlying type.
type form uint8

const (
	// unknownForm is for a type whose declaration is not at hand.
	unknownForm form = iota
	structForm
	listForm
	mapForm
)

// Entry is a field or element.
type Entry struct {
	Arg
	// Key is nil for a field, and for an element that is written without one.
	Key     Value
	KeySite Site
	// Branch is where the entry was added.
	Branch *Branch
	// IsSpread is set if the entry stands for the elements of a slice that is not known.
	IsSpread bool

	field string
}

// IsOpen reports whether code that was not followed may have added to the composite.
func (c *Composite) IsOpen() bool { return c.isOpen }

// Field returns a struct's field. One that was never set is Nil.
func (c *Composite) Field(name string) Arg {
	if i := c.fieldIndex(name); i >= 0 {
		return c.Entries[i].Arg
	}
	if c.isOpen || c.form != structForm {
		return Arg{}
	}
	return Arg{Value: Nil{}}
}

func (c *Composite) fieldIndex(name string) int {
	return slices.IndexFunc(c.Entries, func(e Entry) bool { return e.field == name })
}

func (c *Composite) setField(name string, value Arg) {
	if i := c.fieldIndex(name); i >= 0 {
		c.Entries[i].Arg = value
	} else {
		c.Entries = append(c.Entries, Entry{Arg: value, field: name})
	}
}

// indexOf returns where the entry for a key or index is, or -1.
func (c *Composite) indexOf(key *Const) int {
	if i, ok := c.byKey[key.String()]; ok {
		return i
	}
	if c.form != mapForm && key.Kind == Int && key.Number >= 0 && key.Number < int64(len(c.Entries)) && c.Entries[key.Number].Key == nil {
		return int(key.Number)
	}
	return -1
}

// put adds an entry, or replaces the one with the same key.
func (c *Composite) put(e Entry) {
	if c.form != unknownForm {
		e.Key = force(e.Key)
	}
	if key, ok := e.Key.(*Const); ok {
		if i := c.indexOf(key); i >= 0 {
			e.Key = c.Entries[i].Key
			c.Entries[i] = e
			return
		}
		if c.form == listForm {
			c.size = max(c.size, key.Number+1)
		}
		if c.byKey == nil {
			c.byKey = map[string]int{}
		}
		c.byKey[key.String()] = len(c.Entries)
	}
	c.Entries = append(c.Entries, e)
}

// remove deletes the entry of a map that has a key.
func (c *Composite) remove(key *Const) {
	i := c.indexOf(key)
	if i < 0 {
		return
	}
	kept := slices.Delete(slices.Clone(c.Entries), i, i+1)
	c.Entries, c.byKey = nil, nil
	for _, e := range kept {
		c.put(e)
	}
}

// appended returns a longer slice. Like Go's append, it copies only if it must.
func (c *Composite) appended(entries []Entry) *Composite {
	kept := c.Entries
	if c.isExtended {
		kept = slices.Clip(kept)
	}
	c.isExtended = true
	hasSpread := c.hasSpread || slices.ContainsFunc(entries, func(e Entry) bool { return e.IsSpread })
	return &Composite{Entries: append(kept, entries...), typ: c.typ, form: listForm, base: c, hasSpread: hasSpread, isOpen: c.isOpen}
}

// copied returns a value as an assignment passes it on: a struct is copied.
func (in *interpreter) copied(v Value) Value {
	branch := in.branch
	return then(v, func(v Value) Value {
		c, ok := v.(*Composite)
		if !ok || c.form != structForm {
			return v
		}
		duplicate := *c
		duplicate.branch = branch
		duplicate.Entries = slices.Clone(c.Entries)
		return &duplicate
	})
}

// typeRef is a type as it is written, and the scope in which its names are looked up.
type typeRef struct {
	expr  ast.Expr
	scope *scope
}

// maxAliases bounds a chain of types that are defined as each other.
const maxAliases = 16

// resolve returns the name of a type, if it has one, and its underlying type. A pointer counts as what it points to.
func (in *interpreter) resolve(t typeRef) (named *namedType, underlying typeRef) {
	for range maxAliases {
		switch e := t.expr.(type) {
		case *ast.StarExpr:
			t.expr = e.X
		case *ast.IndexExpr:
			t.expr = e.X
		case *ast.Ident, *ast.SelectorExpr:
			// A type of a package that has not been needed yet is not worth parsing that package for.
			next, ok := in.eval(e, t.scope).(*namedType)
			if !ok {
				return named, t
			}
			if named == nil && !next.spec.Assign.IsValid() {
				named = next
			}
			t = typeRef{next.spec.Type, next.scope}
		default:
			return named, t
		}
	}
	return named, typeRef{}
}

// empty returns a composite of a type with nothing in it, and its underlying type.
func (in *interpreter) empty(t typeRef) (c *Composite, underlying typeRef) {
	named, underlying := in.resolve(t)
	c = &Composite{typ: named, branch: in.branch}
	switch underlying.expr.(type) {
	case *ast.StructType:
		c.form = structForm
	case *ast.ArrayType:
		c.form = listForm
	case *ast.MapType:
		c.form = mapForm
	}
	return c, underlying
}

// zero returns the value of a variable that is declared without one.
func (in *interpreter) zero(t typeRef) Value {
	if _, isPointer := t.expr.(*ast.StarExpr); isPointer {
		return Nil{}
	}
	c, underlying := in.empty(t)
	if c.form == structForm {
		return c
	}
	if name, ok := underlying.expr.(*ast.Ident); ok && isIntegerType(name.Name) {
		return &Const{Kind: Int, typ: c.typ}
	}
	return Nil{}
}

// literal evaluates a composite literal. implied is its type if it leaves that out.
func (in *interpreter) literal(lit *ast.CompositeLit, implied typeRef, s *scope) *Composite {
	if lit.Type != nil {
		implied = typeRef{lit.Type, s}
		defer in.pushHint(lastName(lit.Type))()
	}
	c, underlying := in.empty(implied)
	element := typeRef{scope: underlying.scope}
	var fields []string
	switch t := underlying.expr.(type) {
	case *ast.StructType:
		fields = fieldNames(t)
	case *ast.ArrayType:
		element.expr = t.Elt
	case *ast.MapType:
		element.expr = t.Value
	}
	for i, item := range lit.Elts {
		entry := Entry{Branch: in.branch}
		if i < len(fields) {
			entry.field = fields[i]
		}
		if pair, ok := item.(*ast.KeyValueExpr); ok {
			item = pair.Value
			entry.KeySite = s.site(pair.Key)
			if name, ok := pair.Key.(*ast.Ident); ok && (c.form == structForm || c.form == unknownForm) {
				entry.field = name.Name
			}
			if c.form != structForm {
				entry.Key = in.eval(pair.Key, s)
			}
		}
		entry.Site = s.site(item)
		if inner, ok := item.(*ast.CompositeLit); ok {
			entry.Value = in.literal(inner, element, s)
		} else {
			entry.Value = in.copied(in.evalFor(entry.field, item, s))
		}
		c.put(entry)
	}
	return c
}

func fieldNames(t *ast.StructType) (names []string) {
	for _, field := range t.Fields.List {
		if field.Names == nil {
			names = append(names, lastName(field.Type))
		}
		for _, name := range field.Names {
			names = append(names, name.Name)
		}
	}
	return names
}
