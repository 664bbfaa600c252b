package check

import (
	"go/token"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/machine"
	"github.com/fsmgen/fsmgen/dsl/syntax"
)

// maxNameLength is needed since the output has a name once for each of its pairs.
const maxNameLength = 128

// declare checks that a name can become part of a Go name.
func (c *checker) declare(name syntax.Name, doc string) machine.Decl {
	if len(name.Text) > maxNameLength {
		c.reportLongName(name)
	} else if i := strings.IndexFunc(name.Text, unicode.IsMark); i >= 0 {
		mark, _ := utf8.DecodeRuneInString(name.Text[i:])
		c.found.Add(diag.InvalidName, name.Span, "%s is not a Go identifier: Go allows no combining mark, such as %U", name.Text, mark).
			Suggest("spell the name without it; a state or event can keep this spelling with `as %q`", name.Text)
	} else if strings.Trim(name.Text, "_") == "" {
		c.found.Add(diag.InvalidName, name.Span, "%s cannot be a name", name.Text).Suggest("use a name with a letter in it")
	}
	return machine.Decl{Name: name.Text, Span: name.Span, Doc: doc}
}

func (c *checker) duplicate(what string, name syntax.Name, first diag.Span) *diag.Diagnostic {
	return c.found.Add(diag.DuplicateName, name.Span, "%s %s is repeated: it is already on line %d", what, name.Text, first.Start.Line).
		See(first, "first here").Suggest("remove one, or rename it")
}

// repeats reports each name that a list has already had, and returns the list without them.
func (c *checker) repeats(what string, names []syntax.Name) []syntax.Name {
	if len(names) < 2 {
		return names
	}
	seen := make(map[string]diag.Span, len(names))
	return slices.DeleteFunc(slices.Clone(names), func(name syntax.Name) bool {
		first, repeated := seen[name.Text]
		if !repeated {
			seen[name.Text] = name.Span
		} else if c.canReport(name.Span) {
			c.duplicate(what, name, first)
		}
		return repeated
	})
}

type nameKey struct{ what, text string }

type storedClaim struct {
	owner string
	span  diag.Span
}

// storedNames checks that each stored name reads back as one state, or as one event.
func (c *checker) storedNames(what string, name syntax.Name, as *syntax.Text, was []syntax.Text) machine.Stored {
	current := syntax.Text{Span: name.Span, Value: name.Text}
	if as != nil {
		current = *as
	}
	stored := machine.Stored{As: current.Value}
	for i, text := range append([]syntax.Text{current}, was...) {
		if i > 0 {
			stored.Was = append(stored.Was, text.Value)
		}
		switch first, taken := c.stored[nameKey{what, text.Value}]; {
		case text.Value == "" || !utf8.ValidString(text.Value) || strings.ContainsRune(text.Value, 0):
			c.found.Add(diag.InvalidName, text.Span, "%q cannot be a stored name", text.Value).
				Suggest("use UTF-8 text that is not empty and has no NUL, so that databases and JSON keep it")
		case taken && first.owner == name.Text:
			c.found.Add(diag.StoredNameClash, text.Span, "%s %s has the stored name %q twice", what, name.Text, text.Value).
				See(first.span, "first here").Suggest("remove it from `was`")
		case taken:
			c.found.Add(diag.StoredNameClash, text.Span, "%s %s and %[1]s %[3]s (line %d) both have the stored name %q",
				what, name.Text, first.owner, first.span.Start.Line, text.Value).
				See(first.span, "first here").Suggest("change one with `as` or `was`, so that a stored name means one %s", what)
		default:
			c.stored[nameKey{what, text.Value}] = storedClaim{name.Text, text.Span}
		}
	}
	return stored
}

// maxGuesses bounds the search for misspellings, which compares with every declared name.
const maxGuesses = 200

// unknowns reports each undeclared name once, however often it is used.
type unknowns struct {
	seen map[nameKey]*unknown
	// unparsed holds the words of statements that did not parse, which may have declared them.
	unparsed map[string]bool
}

type unknown struct {
	finding    *diag.Diagnostic
	closest    string
	otherLines []string
}

func newUnknowns(file *syntax.File) unknowns {
	u := unknowns{map[nameKey]*unknown{}, map[string]bool{}}
	u.collect(file.Machine.Body())
	for _, bad := range file.Broken {
		u.collect([]syntax.Stmt{bad})
	}
	return u
}

func (u unknowns) collect(stmts []syntax.Stmt) {
	for _, stmt := range stmts {
		if bad, ok := stmt.(*syntax.Bad); ok {
			for _, word := range bad.Words {
				u.unparsed[word] = true
			}
		} else {
			u.collect(stmt.Info().Body())
		}
	}
}

// unknown reports an undeclared name and returns the declared one that was probably meant, or "".
func (c *checker) unknown(what string, name syntax.Name, declared func() []string, fix string) string {
	key := nameKey{what, name.Text}
	if known := c.unknowns.seen[key]; known != nil {
		if line := name.Span.Start.Line; known.finding != nil && line != known.finding.Span.Start.Line {
			known.otherLines = append(known.otherLines, strconv.Itoa(line))
		}
		return known.closest
	}
	u := &unknown{}
	if c.unknowns.seen[key] = u; len(c.unknowns.seen) <= maxGuesses {
		u.closest = diag.Closest(name.Text, declared())
	}
	if c.unknowns.unparsed[name.Text] {
		return u.closest
	}
	u.finding = c.found.Add(diag.UnknownName, name.Span, "unknown %s %s", what, name.Text).Suggest("%s", fix)
	if u.closest != "" {
		u.finding.Suggest("write %s, or %s", u.closest, fix)
	}
	return u.closest
}

func (u unknowns) finish() {
	for _, name := range u.seen {
		if name.finding == nil {
			continue
		}
		if lines := slices.Compact(name.otherLines); len(lines) > 0 {
			name.finding.Message += " (used again on line " + diag.Join(lines, "and") + ")"
		}
		if name.closest != "" {
			name.finding.Message += "; did you mean " + name.closest + "?"
		}
	}
}

// isGoName reports whether a package can be called name in Go.
func isGoName(name string) bool { return token.IsIdentifier(name) && name != "_" }
