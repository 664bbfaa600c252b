// Package gocode prints a checked machine as Go: the machine, its test driver,
// and the user's starting files.
//
// jennifer builds what differs between machines. What is the same for all is
// kept as Go text in templates/, where $Name is a name from package goname,
// $pkg.Name is from the standard library, and $slot is code built here.
package gocode

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"text/template"
	"unicode"

	"github.com/dave/jennifer/jen"

	"github.com/fsmgen/fsmgen/dsl/goname"
	"github.com/fsmgen/fsmgen/dsl/machine"
)

//go:embed templates
var templateFiles embed.FS

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.ParseFS(templateFiles, "templates/*"))
})

// file is one Go file being built.
type file struct {
	*jen.File
	m *machine.Machine
	// home holds the machine. pkg holds this file, and is often the same.
	home, pkg *goname.Package
	// names are the machine's in home, and local those in pkg.
	names, local goname.Names
	// taken are the names that a parameter or an import must not hide.
	taken map[string]bool
	// laidOut is the text that stands for placeholderRow.
	laidOut string
	err     error
}

func newFile(m *machine.Machine, home, pkg *goname.Package) *file {
	f := &file{
		File: jen.NewFilePathName(pkg.ImportPath, pkg.Name), m: m, home: home, pkg: pkg,
		names: goname.In(home.Name, m.Name), local: goname.In(pkg.Name, m.Name),
	}
	f.nameImports()
	return f
}

// api refers to a name of the machine's package.
func (f *file) api(name string) *jen.Statement {
	if f.home == f.pkg {
		return jen.Id(name)
	}
	return jen.Qual(f.home.ImportPath, name)
}

// fixed refers to a name that every machine has.
func (f *file) fixed(name string) *jen.Statement {
	if goname.IsTestName(name) || unicode.IsLower(rune(name[0])) {
		return jen.Id(f.local.Fixed(name))
	}
	return f.api(f.names.Fixed(name))
}

// facts is what templates can ask about. It holds no free text from the user.
type facts struct {
	Name             string
	Timed, Branching bool
	// Exits and Enters are set when some arc passes such a hook.
	Exits, Enters bool
	// Payloads is set when some event has a parameter.
	Payloads bool
	// AsksDurations is set when some time-out has a duration hook.
	AsksDurations bool
	// Reenters is set when some arc is a reenter.
	Reenters bool
	// MostlyPlain is set when most pairs only set the state.
	MostlyPlain bool
	// Enum describes State or Kind to the template that they share.
	Enum struct{ Type, Receiver, Noun string }
}

func (f *file) facts() facts {
	known := facts{Name: f.m.Name}
	for _, s := range f.m.Scopes() {
		known.Timed = known.Timed || len(s.Timeouts) > 0
	}
	for _, h := range f.m.Hooks {
		known.Branching = known.Branching || h.Kind == machine.ChoiceHook
		known.AsksDurations = known.AsksDurations || h.Kind == machine.DurationHook
	}
	return known
}

type slots map[string]jen.Code

// template appends a template's code.
func (f *file) template(name string, known facts, filled slots) {
	var out strings.Builder
	f.err = errors.Join(f.err, templates().ExecuteTemplate(&out, name+".go.tmpl", known))
	pieces := strings.Split(out.String(), "$")
	parts := []jen.Code{jen.Id(pieces[0])}
	for _, piece := range pieces[1:] {
		code, rest := f.placeholder(piece, filled)
		parts = append(parts, code, jen.Id(rest))
	}
	f.Add(join(parts...))
}

// placeholder resolves the name at the start of text, which followed a $ in a template.
func (f *file) placeholder(text string, filled slots) (code jen.Code, rest string) {
	word, rest := cutWord(text)
	if path, ok := standardPackages[word]; ok && strings.HasPrefix(rest, ".") {
		member, afterMember := cutWord(rest[1:])
		return jen.Qual(path, member), afterMember
	}
	if slot, ok := filled[word]; ok {
		return slot, rest
	}
	return f.fixed(word), rest
}

// cutWord cuts text after its leading letters and digits.
func cutWord(text string) (word, rest string) {
	rest = strings.TrimLeftFunc(text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
	return text[:len(text)-len(rest)], rest
}

// declare appends a declaration. gofmt tidies a doc comment only if nothing, not even a space, parts the two.
func (f *file) declare(doc, code jen.Code) { f.Add(join(doc, code)).Line() }

func (f *file) bytes() ([]byte, error) {
	var out bytes.Buffer
	if err := errors.Join(f.err, f.Render(&out)); err != nil {
		// jennifer appends the whole source to its message.
		cause, _, _ := strings.Cut(err.Error(), "\n")
		return nil, fmt.Errorf("a fault in fsmgen broke the Go for machine %s; please report it with the .fsm file: %s", f.m.Name, cause)
	}
	if f.laidOut == "" {
		return out.Bytes(), nil
	}
	// No text of the user's comes after it, so the last is the real one.
	at := bytes.LastIndex(out.Bytes(), []byte(placeholderRow))
	before, after := bytes.TrimRight(out.Bytes()[:at], "\t"), out.Bytes()[at+len(placeholderRow+",\n"):]
	return slices.Concat(before, []byte(f.laidOut), after), nil
}

const placeholderRow = "fsmgen.rows"

// manyRows is rows for whole lines of text. If they are already laid out, they bypass gofmt, which on
// a large table would take most of the time and memory. A file can have one such.
func (f *file) manyRows(text string, laidOut bool) *jen.Statement {
	switch {
	case text == "":
		return rows(nil)
	case !laidOut:
		return jen.Id("{\n" + text + "}")
	}
	f.laidOut = text
	return rows([]jen.Code{jen.Id(placeholderRow)})
}
