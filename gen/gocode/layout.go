package gocode

import "github.com/dave/jennifer/jen"

// join puts code side by side, without the spaces that a jen.Statement adds.
func join(parts ...jen.Code) *jen.Statement { return jen.Custom(jen.Options{}, parts...) }

// lines puts each item on a line of its own.
func lines(items []jen.Code) *jen.Statement {
	return jen.Custom(jen.Options{Separator: "\n"}, items...)
}

// rows is a composite literal's braces, with each item on a line of its own.
func rows(items []jen.Code) *jen.Statement {
	return jen.Custom(jen.Options{Open: "{", Close: "}", Separator: ",", Multi: true}, items...)
}

// keyed is one `key: value` of a composite literal. A jen.Dict would sort them.
func keyed(key string, value ...jen.Code) *jen.Statement { return jen.Id(key + ":").Add(value...) }

// switchOn gives a lone case a default, or linters would ask for an if.
func switchOn(value jen.Code, cases []jen.Code) *jen.Statement {
	switch len(cases) {
	case 0:
		return jen.Null()
	case 1:
		cases = append(cases, jen.Default())
	}
	return jen.Switch(value).Block(cases...)
}

// uintFor returns the smallest unsigned type that holds n.
func uintFor(n int) *jen.Statement {
	switch {
	case n < 1<<8:
		return jen.Uint8()
	case n < 1<<16:
		return jen.Uint16()
	}
	return jen.Uint32()
}
