package resolve

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/internal/limit"
	"github.com/fsmgen/fsmgen/dsl/machine"
	"github.com/fsmgen/fsmgen/dsl/syntax"
)

// reporter collects the findings, and makes those that all kinds of name have in common:
// an invalid, repeated or unknown name. It also counts the work done against the limits.
type reporter struct {
	*diag.List

	// unknown has each undeclared name, which is reported once however often it is used.
	unknown map[nameKey]*unknownName
	// unparsed holds the words of the statements that did not parse, which may have declared them.
	unparsed map[string]bool
	// stored has the first use of each stored name.
	stored map[nameKey]storedName

	groupEvents, ruleEvents, longNameBytes int
	// overLimit is set once a limit is reported. From then on no group is expanded, and no rule decides an event.
	overLimit bool
}

// nameKey is a name and its kind, such as "state" or "event".
type nameKey struct{ kind, text string }

type unknownName struct {
	// finding is nil if a statement that did not parse may have declared the name.
	finding    *diag.Diagnostic
	closest    string
	otherLines []string
}

type storedName struct {
	owner string
	span  diag.Span
}

func newReporter(file *syntax.File, found *diag.List) *reporter {
	r := &reporter{
		List:     found,
		unknown:  map[nameKey]*unknownName{},
		unparsed: map[string]bool{},
		stored:   map[nameKey]storedName{},
	}
	r.collectUnparsed(file.Machine)
	for _, bad := range file.Broken {
		r.collectUnparsed(bad)
	}
	return r
}

func (r *reporter) collectUnparsed(stmt syntax.Stmt) {
	if bad, ok := stmt.(*syntax.Bad); ok {
		for _, word := range bad.Words {
			r.unparsed[word] = true
		}
		return
	}
	for _, inner := range stmt.Info().Body() {
		r.collectUnparsed(inner)
	}
}

// inBadStatement reports whether a statement that did not parse has the word.
func (r *reporter) inBadStatement(word string) bool { return r.unparsed[word] }

// declare checks that a name can become part of a Go name.
func (r *reporter) declare(name syntax.Name, doc string) machine.Decl {
	firstMark := strings.IndexFunc(name.Text, unicode.IsMark)
	switch {
	case len(name.Text) > limit.NameLength:
		r.longName(name)
	case firstMark >= 0:
		mark, _ := utf8.DecodeRuneInString(name.Text[firstMark:])
		r.Add(diag.InvalidName, name.Span, "%s is not a Go identifier: Go allows no combining mark, such as %U", name.Text, mark).
			Suggest("spell the name without it; a state or event can keep this spelling with `as %q`", name.Text)
	case strings.Trim(name.Text, "_") == "":
		r.Add(diag.InvalidName, name.Span, "%s cannot be a name", name.Text).Suggest("use a name with a letter in it")
	}
	return machine.Decl{Name: name.Text, Span: name.Span, Doc: doc}
}

// duplicate reports a name that is already declared or listed at first.
func (r *reporter) duplicate(kind string, name syntax.Name, first diag.Span) *diag.Diagnostic {
	return r.Add(diag.DuplicateName, name.Span, "%s %s is repeated: it is already on line %d", kind, name.Text, first.Start.Line).
		See(first, "first here").Suggest("remove one, or rename it")
}

// withoutRepeats reports each name that a list has already had, and returns the list without them.
func (r *reporter) withoutRepeats(kind string, names []syntax.Name) []syntax.Name {
	if len(names) < 2 {
		return names
	}
	seen := make(map[string]diag.Span, len(names))
	unique := make([]syntax.Name, 0, len(names))
	for _, name := range names {
		first, repeated := seen[name.Text]
		if !repeated {
			seen[name.Text] = name.Span
			unique = append(unique, name)
			continue
		}
		r.limitFindings(name.Span)
		if !r.isFull() {
			r.duplicate(kind, name, first)
		}
	}
	return unique
}

// declareStored checks that each stored name reads back as one state, or as one event.
func (r *reporter) declareStored(kind string, name syntax.Name, as *syntax.Text, was []syntax.Text) machine.Stored {
	current := syntax.Text{Span: name.Span, Value: name.Text}
	if as != nil {
		current = *as
	}
	stored := machine.Stored{As: current.Value}
	r.claimStored(kind, name.Text, current)
	for _, text := range was {
		stored.Was = append(stored.Was, text.Value)
		r.claimStored(kind, name.Text, text)
	}
	return stored
}

func (r *reporter) claimStored(kind, owner string, text syntax.Text) {
	key := nameKey{kind, text.Value}
	first, taken := r.stored[key]
	switch {
	case text.Value == "" || !utf8.ValidString(text.Value) || strings.ContainsRune(text.Value, 0):
		r.Add(diag.InvalidName, text.Span, "%q cannot be a stored name", text.Value).
			Suggest("use UTF-8 text that is not empty and has no NUL, so that databases and JSON keep it")
	case taken && first.owner == owner:
		r.Add(diag.StoredNameClash, text.Span, "%s %s has the stored name %q twice", kind, owner, text.Value).
			See(first.span, "first here").Suggest("remove it from `was`")
	case taken:
		r.Add(diag.StoredNameClash, text.Span, "%s %s and %[1]s %[3]s (line %d) both have the stored name %q",
			kind, owner, first.owner, first.span.Start.Line, text.Value).
			See(first.span, "first here").Suggest("change one with `as` or `was`, so that a stored name means one %s", kind)
	default:
		r.stored[key] = storedName{owner, text.Span}
	}
}

// maxGuesses bounds the search for misspellings, which compares with every declared name.
const maxGuesses = 200

// unknownName reports an undeclared name and returns the declared one that was probably meant, or "".
func (r *reporter) unknownName(kind string, name syntax.Name, declared func() []string, fix string) string {
	key := nameKey{kind, name.Text}
	if u, seen := r.unknown[key]; seen {
		line := name.Span.Start.Line
		if u.finding != nil && line != u.finding.Span.Start.Line {
			u.otherLines = append(u.otherLines, strconv.Itoa(line))
		}
		return u.closest
	}
	u := &unknownName{}
	r.unknown[key] = u
	if len(r.unknown) <= maxGuesses {
		u.closest = diag.Closest(name.Text, declared())
	}
	if r.inBadStatement(name.Text) {
		return u.closest
	}
	u.finding = r.Add(diag.UnknownName, name.Span, "unknown %s %s", kind, name.Text).Suggest("%s", fix)
	if u.closest != "" {
		u.finding.Suggest("write %s, or %s", u.closest, fix)
	}
	return u.closest
}

// finishUnknownNames completes each message about an unknown name, once all of its uses have been seen.
func (r *reporter) finishUnknownNames() {
	for _, u := range r.unknown {
		if u.finding == nil {
			continue
		}
		if len(u.otherLines) > 0 {
			u.finding.Message += " (used again on line " + diag.Join(slices.Compact(u.otherLines), "and") + ")"
		}
		if u.closest != "" {
			u.finding.Message += "; did you mean " + u.closest + "?"
		}
	}
}

// longName reports a name that is too long. The file's other mistakes are still found, unless such names are huge.
func (r *reporter) longName(name syntax.Name) {
	finding := r.Add(diag.Limit, name.Span, "this name is too long: the limit is %d bytes", limit.NameLength).
		Suggest("shorten it; a state or event can keep this spelling with `as`")
	r.longNameBytes += len(name.Text)
	if r.longNameBytes > limit.LongNameBytes {
		r.overLimit = true
		finding.Message += "; until it is shorter, the rules are not checked in full"
	}
}

// countGroupEvents counts the events that one member of a group stands for. It may set overLimit.
func (r *reporter) countGroupEvents(at diag.Span, events int) {
	r.groupEvents += events
	if r.groupEvents > limit.GroupEvents {
		r.exceed(at, "the members of the groups stand for too many events: the limit is 10,000,000 in all groups",
			"put fewer groups inside other groups")
	}
}

// countRuleEvents counts the events that one name in a rule stands for. It may set overLimit.
func (r *reporter) countRuleEvents(at diag.Span, events int) {
	r.ruleEvents += events
	if r.ruleEvents > limit.RuleEvents {
		r.exceed(at, "the names in the rules stand for too many events: the limit is 2,000,000 in all rules",
			"remove rules that repeat others, or that every state inside overrides")
	}
}

// isFull reports whether there are so many findings that repeats go unreported.
func (r *reporter) isFull() bool { return len(*r.List) >= limit.Findings }

// limitFindings says where the search for repeats ends, if it ends here.
func (r *reporter) limitFindings(at diag.Span) {
	if r.isFull() {
		r.exceed(at, "stopped here: the limit is 10,000 errors a file", "fix those above and run again")
	}
}

// exceed reports the first limit that is passed, which ends all work that could be large.
func (r *reporter) exceed(at diag.Span, message, fix string) {
	if !r.overLimit {
		r.overLimit = true
		r.Add(diag.Limit, at, "%s", message).Suggest("%s", fix)
	}
}
