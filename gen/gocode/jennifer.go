package gocode

import (
	"go/build/constraint"
	"strings"
	"unicode"

	"github.com/dave/jennifer/jen"
)

// This file has the helpers that the printers share.

// render returns the text of a fragment of code, which gofmt lays out later with the rest of its section.
func render(code jen.Code) string {
	// jennifer can skip formatting only for a file, and a fragment such as a list of cases cannot be formatted alone.
	file := jen.NewFile("p")
	file.NoFormat = true
	file.Add(code)
	return strings.TrimSpace(strings.TrimPrefix(file.GoString(), "package p"))
}

// each builds a piece of code for each item.
func each[T any](items []T, build func(T) jen.Code) []jen.Code {
	codes := make([]jen.Code, len(items))
	for i, item := range items {
		codes[i] = build(item)
	}
	return codes
}

func identifier(name string) jen.Code { return jen.Id(name) }

func stringLiteral(text string) jen.Code { return jen.Lit(text) }

// lines puts each item on a line of its own.
func lines(items ...jen.Code) jen.Code { return jen.Custom(jen.Options{Separator: "\n"}, items...) }

// paragraphs puts an empty line between items.
func paragraphs(items ...jen.Code) jen.Code {
	return jen.Custom(jen.Options{Separator: "\n\n"}, items...)
}

// rows is the braces of a composite literal, with each item on a line of its own.
func rows(items []jen.Code) jen.Code {
	return jen.Custom(jen.Options{Open: "{", Close: "}", Separator: ",", Multi: true}, items...)
}

// keyed is one `key: value` of a composite literal. A jen.Dict would sort the keys.
func keyed(key string, value jen.Code) jen.Code { return jen.Id(key).Op(":").Add(value) }

// numbered is keyed for an index.
func numbered(index int, value jen.Code) jen.Code { return jen.Lit(index).Op(":").Add(value) }

// branch is one case of a switch.
type branch struct {
	constants []string
	body      []jen.Code
}

// switchOn compares value with the constants of each branch. A single comparison becomes an if, which linters prefer.
func switchOn(value jen.Code, branches []branch) jen.Code {
	if len(branches) == 1 && len(branches[0].constants) == 1 {
		return jen.If(jen.Add(value).Op("==").Id(branches[0].constants[0])).Block(branches[0].body...)
	}
	return jen.Switch(value).Block(each(branches, branch.asCase)...)
}

func (b branch) asCase() jen.Code { return jen.Case(each(b.constants, identifier)...).Block(b.body...) }

// documented puts a comment, if there is one, directly above code.
func documented(doc string, code jen.Code) jen.Code {
	// gofmt would drop an empty comment only after it had let that comment break the alignment of a block.
	if strings.TrimSpace(strings.Map(commentRune, doc)) == "" {
		return code
	}
	return lines(comment(doc), code)
}

// comment returns text as // lines. The text may come from the user, and stays a comment
// whatever it holds, since the space after // rules out compiler directives.
func comment(text string) jen.Code {
	return lines(each(strings.Split(text, "\n"), func(line string) jen.Code {
		line = strings.Map(commentRune, line)
		// This is the one directive that may follow a space.
		if constraint.IsPlusBuild("// " + line) {
			line = strings.Replace(line, "+build", `\+build`, 1)
		}
		return jen.Comment(strings.TrimRight("// "+line, " \t"))
	})...)
}

// commentRune drops the characters that the compiler refuses, and those that could make code look like a comment.
func commentRune(r rune) rune {
	if r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) || r == '\uFEFF') {
		return -1
	}
	return r
}
