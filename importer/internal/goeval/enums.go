package goeval

// typedNumber identifies a constant of an enumeration.
type typedNumber struct {
	typ    *namedType
	number int64
}

// Named returns the declared constant that a computed number is equal to, or else c itself.
func (p *Program) Named(c *Const) *Const { return p.in.named(c) }

func (in *interpreter) named(c *Const) *Const {
	if c.Name != "" || c.typ == nil || c.Kind != Int {
		return c
	}
	home := c.typ.scope.file.pkg
	if home.constNames == nil {
		home.constNames = map[typedNumber]*Const{}
		for name, g := range home.globals {
			if !g.isConst {
				continue
			}
			declared, ok := in.identifier(name, g.file.scope).(*Const)
			if !ok || name == "_" {
				continue
			}
			key := typedNumber{declared.typ, declared.Number}
			if other := home.constNames[key]; other == nil || declared.Name < other.Name {
				home.constNames[key] = declared
			}
		}
	}
	if declared := home.constNames[typedNumber{c.typ, c.Number}]; declared != nil {
		return declared
	}
	return c
}

// Printed returns what a constant's String method returns. It returns nil if there is no such method, or it cannot be read.
func (p *Program) Printed(c *Const) *Const { return p.in.printed(c) }

func (in *interpreter) printed(c *Const) *Const {
	method := c.typ.method("String")
	if method == nil {
		return nil
	}
	result, isSure := First(in.follow(method.on(c), nil))
	printed, ok := result.(*Const)
	if !ok || !isSure || printed.IsGuess {
		// The String method of a Protocol Buffers enumeration calls into its runtime, which reads this table.
		table := in.global(c.typ.scope.file.pkg, c.typ.spec.Name.Name+"_name")
		if table == nil {
			return nil
		}
		if printed, ok = in.element(table.value, c).(*Const); !ok {
			return nil
		}
	}
	c = in.named(c)
	return &Const{Text: printed.String(), Name: c.Name, Doc: c.Doc}
}

// callString returns c.String(), which is a guess if the method cannot be read.
func (in *interpreter) callString(c *Const) Value {
	if printed := in.printed(c); printed != nil {
		return printed
	}
	c = in.named(c)
	switch {
	case c.Kind == String:
		return c
	case c.Name == "":
		return nil
	}
	guessed := guess(c.Name)
	guessed.Doc = c.Doc
	return guessed
}
