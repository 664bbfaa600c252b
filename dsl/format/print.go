package format

import (
	"errors"
	"fmt"
	"go/parser"
	"go/token"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/syntax"
)

// Tree returns the canonical text of a syntax tree, which may have been built in code.
// It needs no positions and no Source.
//
// Each node's Doc is printed as a comment above it. File.Comments is not printed, since it
// is placed by position; to keep every comment of a parsed file, use [Source]. Events of one
// statement that have different comments are printed as several statements.
//
// Strings and comments may hold any text. A name cannot be quoted, so Tree returns an error
// for one that is not an identifier. It also does so for a type that is not a Go expression,
// and for a tree that would not parse, such as one with a statement in the wrong place.
// It does not check what the names refer to.
//
// Parsing the text gives the same names and strings, except that [syntax.Parse] composes the accents in a name.
func Tree(file *syntax.File) ([]byte, error) {
	if file.Machine == nil {
		return nil, errors.New("the tree has no machine")
	}
	if len(file.Broken) > 0 {
		return nil, errBadStatement
	}
	p := &treePrinter{}
	p.stmts(file.Stmts())
	if p.err != nil {
		return nil, p.err
	}
	formatted, parsed, found := Source([]byte(p.out.String()))
	if found.HasErrors() {
		return nil, fmt.Errorf("the tree does not print as a valid file: at `%s`: %s", lineAt(parsed.Source, found[0].Span.Start), found[0].Message)
	}
	return formatted, nil
}

var errBadStatement = errors.New("the tree holds a statement that did not parse")

func lineAt(source string, at diag.Pos) string {
	start := strings.LastIndexByte(source[:at.Offset], '\n') + 1
	line, _, _ := strings.Cut(source[start:], "\n")
	return line
}

// treePrinter writes a tree as plain text, with one statement on each line. All that it
// decides about layout is where the blank lines go. Source does the rest.
type treePrinter struct {
	out strings.Builder
	// err is the first mistake found in the tree.
	err error
}

// head returns a statement without its comment and block. It has a case for each statement of the language.
func (p *treePrinter) head(stmt syntax.Stmt) string {
	switch s := stmt.(type) {
	case *syntax.Import:
		if s.Alias == nil {
			return "import " + quote(s.Path)
		}
		return "import " + p.name(*s.Alias) + " " + quote(s.Path)
	case *syntax.Machine:
		return choose(s.Parallel, "parallel machine ", "machine ") + p.name(s.Name)
	case *syntax.State:
		return choose(s.Final, "final ", "") + choose(s.Parallel, "parallel ", "") + "state " + p.name(s.Name) + storedNames(s.As, s.Was)
	case *syntax.Events:
		return choose(s.Internal, "internal event ", "event ") + p.events(s.List)
	case *syntax.Group:
		return "group " + p.name(s.Name) + " = " + p.list(s.Members, "members")
	case *syntax.Initial:
		return "initial " + p.target(s.Target)
	case *syntax.On:
		return "on " + p.list(s.Events, "events") + p.arc(&s.Arc)
	case *syntax.Always:
		return "always" + p.arc(&s.Arc)
	case *syntax.Outcome:
		return p.name(s.Name) + " -> " + p.target(s.Target)
	case *syntax.Decline:
		return p.verb(s.Verb) + " " + p.list(s.Events, "events") + p.conditions(s.If) + reason(s.Reason)
	case *syntax.Otherwise:
		return choose(s.Reject, "otherwise reject", "otherwise ignore") + reason(s.Reason)
	case *syntax.After:
		return "after " + p.delay(s) + " fire " + p.name(s.Event)
	case *syntax.StateHook:
		return choose(s.Before, "before ", "") + choose(s.Exit, "exit ", "enter ") + p.call(&s.Hook)
	case *syntax.BeforeEach:
		return "before each " + p.call(&s.Hook)
	case *syntax.Run:
		return "run " + p.call(&s.Hook) + " fire " + p.name(s.Event)
	case *syntax.Bad:
		p.fail(errBadStatement)
	default:
		p.fail(fmt.Errorf("%T has no printing: add a case to head in dsl/format/print.go", stmt))
	}
	return ""
}

func (p *treePrinter) stmts(stmts []syntax.Stmt) {
	for i, stmt := range stmts {
		if stmt == nil {
			p.fail(errors.New("a block holds a nil statement"))
			return
		}
		if i > 0 && wantsBlankLine(stmts[i-1], stmt) {
			p.out.WriteByte('\n')
		}
		if events, ok := stmt.(*syntax.Events); ok && len(events.List) > 0 {
			for _, part := range splitByDoc(events) {
				p.stmt(part)
			}
			continue
		}
		p.stmt(stmt)
	}
}

func (p *treePrinter) stmt(stmt syntax.Stmt) {
	node := stmt.Info()
	p.comment(node.Doc)
	p.out.WriteString(p.head(stmt))
	if _, isMachine := stmt.(*syntax.Machine); isMachine || node.Block != nil {
		p.out.WriteString(" {\n")
		p.stmts(node.Body())
		p.out.WriteByte('}')
	}
	p.out.WriteByte('\n')
}

// wantsBlankLine sets the machine and each state apart from what is around them. A run of short states stays together.
func wantsBlankLine(above, below syntax.Stmt) bool {
	if isShortState(above) && isShortState(below) {
		return false
	}
	return isMachineOrState(above) || isMachineOrState(below)
}

func isMachineOrState(stmt syntax.Stmt) bool {
	switch stmt.(type) {
	case *syntax.Machine, *syntax.State:
		return true
	}
	return false
}

// isShortState reports whether a statement is a state that is likely to take a single line.
func isShortState(stmt syntax.Stmt) bool {
	state, ok := stmt.(*syntax.State)
	if !ok || len(commentLines(state.Doc)) > 0 || len(state.Body()) > 1 {
		return false
	}
	return !slices.ContainsFunc(state.Body(), func(inner syntax.Stmt) bool {
		return inner == nil || inner.Info().Block != nil || len(commentLines(inner.Info().Doc)) > 0
	})
}

// splitByDoc returns one statement for each run of events that have the same comment, since a
// comment above a statement documents all of its events. The statement's own comment is for
// all of them if none has one, and is otherwise for the first.
func splitByDoc(events *syntax.Events) (parts []*syntax.Events) {
	if !slices.ContainsFunc(events.List, func(e *syntax.Event) bool { return e.Doc != "" }) {
		return []*syntax.Events{events}
	}
	for i, e := range events.List {
		doc := e.Doc
		if i == 0 && doc != events.Doc {
			doc = strings.Trim(events.Doc+"\n"+doc, "\n")
		}
		if i == 0 || doc != parts[len(parts)-1].Doc {
			part := *events
			part.Doc = doc
			part.List = nil
			parts = append(parts, &part)
		}
		last := parts[len(parts)-1]
		last.List = append(last.List, e)
	}
	return parts
}

func (p *treePrinter) comment(doc string) {
	for _, line := range commentLines(doc) {
		p.out.WriteString("// " + line + "\n")
	}
}

// commentEscapes keeps a comment's text from ending its line unseen, or from making the file binary.
var commentEscapes = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x00", string(utf8.RuneError))

// commentLines returns the lines of a comment, without blank ones at either end.
func commentLines(doc string) []string {
	text := commentEscapes.Replace(strings.ToValidUTF8(doc, string(utf8.RuneError)))
	lines := strings.Split(strings.TrimRightFunc(text, unicode.IsSpace), "\n")
	for len(lines) > 0 && strings.TrimSpace(lines[0]) == "" {
		lines = lines[1:]
	}
	return lines
}

func (p *treePrinter) events(list []*syntax.Event) string {
	if len(list) == 0 {
		p.fail(errors.New("a statement lists no events"))
	}
	texts := make([]string, len(list))
	for i, e := range list {
		texts[i] = p.name(e.Name) + p.params(e.Params) + storedNames(e.As, e.Was)
	}
	return strings.Join(texts, ", ")
}

func (p *treePrinter) params(params []*syntax.Param) string {
	if len(params) == 0 {
		return ""
	}
	texts := make([]string, len(params))
	for i, param := range params {
		texts[i] = p.name(param.Name)
		if param.Type != nil {
			texts[i] += " " + p.goType(param.Type)
		}
	}
	return "(" + strings.Join(texts, ", ") + ")"
}

// goType requires one Go expression, so that a type cannot end its parameter and start something else.
func (p *treePrinter) goType(t *syntax.Type) string {
	expr, err := parser.ParseExpr(t.Text)
	if err != nil {
		p.fail(fmt.Errorf("%q is not a Go type: %w", t.Text, err))
		return ""
	}
	if !bracketsPair(t.Text) {
		p.fail(fmt.Errorf("the type %q has a bracket in a rune literal: write a number instead", t.Text))
		return ""
	}
	if !strings.ContainsAny(t.Text, "/\r\n") {
		return t.Text
	}
	// Source would keep a type's comments and line breaks, and a comment there could come to
	// document the event. Printing it without its positions drops both.
	spelled, err := spellType(token.NewFileSet(), expr)
	if err != nil {
		p.fail(err)
	}
	return spelled
}

// bracketsPair reports whether the parser finds as many closing brackets in a Go type as opening ones.
// It knows no rune literals, so it would take the '(' in ['(']int for a bracket, and run on into the next parameter.
func bracketsPair(goType string) bool {
	depth := 0
	for t := range syntax.Tokens(goType) {
		switch t.Text {
		case "(", "[", "{":
			depth++
		case ")", "]", "}":
			depth--
		}
	}
	return depth == 0
}

func storedNames(as *syntax.Text, was []syntax.Text) string {
	var text strings.Builder
	if as != nil {
		text.WriteString(" as " + quote(*as))
	}
	for i, old := range was {
		text.WriteString(choose(i == 0, " was ", ", ") + quote(old))
	}
	return text.String()
}

func (p *treePrinter) verb(verb string) string {
	if verb != syntax.Ignore && verb != syntax.Reject && verb != syntax.Defer {
		p.fail(fmt.Errorf("%q does not start a rule", verb))
	}
	return verb
}

func reason(text *syntax.Text) string {
	if text == nil {
		return ""
	}
	return " " + quote(*text)
}

func (p *treePrinter) arc(arc *syntax.Arc) string {
	var text strings.Builder
	text.WriteString(p.conditions(arc.If))
	if arc.Hook != nil {
		text.WriteString(" do " + p.call(arc.Hook))
	}
	for i, target := range arc.Targets {
		text.WriteString(choose(i == 0, " -> ", " | ") + p.target(target))
	}
	return text.String()
}

func (p *treePrinter) conditions(conditions []*syntax.Condition) string {
	var text strings.Builder
	for i, c := range conditions {
		switch {
		case (c.In == nil) == (c.Guard == nil):
			p.fail(errors.New("a condition needs either a guard or a state"))
			return ""
		case c.In != nil:
			p.name(*c.In)
		default:
			p.call(c.Guard)
		}
		text.WriteString(choose(i == 0, " if ", ", ") + c.String())
	}
	return text.String()
}

func (p *treePrinter) call(call *syntax.Call) string {
	p.name(call.Name)
	p.join(call.Args, "")
	return call.String()
}

func (p *treePrinter) target(target *syntax.Target) string {
	if target == nil || len(target.Parts) == 0 {
		p.fail(errors.New("a target names no state"))
		return ""
	}
	for _, part := range target.Parts {
		p.name(part.State)
		if part.Else != nil {
			p.name(*part.Else)
		}
	}
	return target.String()
}

func (p *treePrinter) delay(s *syntax.After) string {
	switch {
	case s.Hook != nil && s.Duration == nil:
		return p.call(s.Hook)
	case s.Hook != nil || s.Duration == nil:
		p.fail(errors.New("a time-out needs either a duration or a hook"))
		return ""
	}
	first, _ := utf8.DecodeRuneInString(s.Duration.Text)
	if _, ok := onlyToken(s.Duration.Text); !ok || !unicode.IsDigit(first) {
		p.fail(fmt.Errorf("%q is not a duration", s.Duration.Text))
	}
	return s.Duration.Text
}

// list joins names of which there must be at least one. what says what they are, for the error.
func (p *treePrinter) list(names []syntax.Name, what string) string {
	if len(names) == 0 {
		p.fail(fmt.Errorf("a statement lists no %s", what))
	}
	return p.join(names, ", ")
}

func (p *treePrinter) join(names []syntax.Name, separator string) string {
	texts := make([]string, len(names))
	for i, name := range names {
		texts[i] = p.name(name)
	}
	return strings.Join(texts, separator)
}

func (p *treePrinter) name(name syntax.Name) string {
	if t, ok := onlyToken(name.Text); !ok || !t.IsName {
		p.fail(fmt.Errorf("%q is not a name: use letters, digits and _, and do not start with a digit", name.Text))
	}
	return name.Text
}

// onlyToken returns the token that text consists of, if it is exactly one.
func onlyToken(text string) (syntax.Token, bool) {
	for t := range syntax.Tokens(text) {
		return t, t.Text == text
	}
	return syntax.Token{}, false
}

func quote(text syntax.Text) string { return strconv.Quote(text.Value) }

func choose(condition bool, ifTrue, ifFalse string) string {
	if condition {
		return ifTrue
	}
	return ifFalse
}

func (p *treePrinter) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}
