package syntax

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"
)

// Place is a kind of block that a statement can stand in. Places combine as a set with |.
type Place uint8

// The places, from the outermost to the innermost.
const (
	InFile Place = 1 << iota
	InMachine
	InState
	InOutcomes

	// anywhere is for a statement whose place is not known, because of a mistake around it.
	anywhere = InFile | InMachine | InState | InOutcomes
)

// describe words a single place for a message.
func (pl Place) describe() string {
	switch pl {
	case InFile:
		return "outside the machine"
	case InMachine:
		return "directly in the machine"
	case InState:
		return "in a state"
	default:
		return "among an arc's outcomes"
	}
}

// spec is an entry in the table of statements, which statements.go lists.
// An entry needs keywords, standsIn, examples, usage, moveHint, first and later. The rest are optional.
type spec struct {
	// keywords lists the ways in which the statement can start. Each is one word or several.
	keywords []string
	// clauses are the other words that its grammar has.
	clauses []clause
	// startsWithClause is set if a clause follows the keyword, where other statements have a name.
	startsWithClause bool
	// standsIn has the places where it may stand.
	standsIn Place
	// opens is the place inside its braces, or 0 if it takes none.
	opens Place
	// limit bounds how many there may be. States need none, since limits.go counts whatever opens InState.
	limit *countLimit
	// examples are in canonical layout, and between them use every keyword and clause.
	// A clause that can follow a list needs an example in which it does.
	// The tests parse, check and print each one.
	examples []string
	// isStructure marks a statement that lays the machine out, as opposed to a rule or a hook.
	// In a state, an editor offers these last.
	isStructure bool

	// usage shows how it is written. It follows "write" in the fix for a mistake that has no better one.
	usage string
	// moveHint is the fix when it stands in the wrong place.
	moveHint string
	// nestedHint replaces moveHint when the wrong place is a block that the statement itself opens.
	nestedHint string
	// storedNameHint is the fix for a misplaced `as` or `was`, if the general one will not do.
	storedNameHint string

	// first, listItem and later complete the message "expected ...". They say what comes after
	// the keyword, after a comma and anywhere else. The default for listItem is an event name.
	first, listItem, later string
	// typedParams is set if each name in its parentheses has a Go type after it.
	typedParams bool
	// expects refines later, given the tokens so far. It returns "" to leave it as it is.
	expects func(before tokenList) string
	// hint returns the fix for a mistake that is peculiar to this statement, or "".
	hint func(mistake) string

	// complete says what an editor can offer, given a statement that has at least its keyword.
	complete func(partial) Completion

	// define sets the remaining fields from the node type.

	node reflect.Type
	// parse returns the statement, or nil and the index of the token that it could not take.
	parse func([]token) (Stmt, int)
	// nameFields returns the fields of the node that hold names.
	nameFields func() []nameField
}

// clause is a word or symbol that introduces a later part of a statement, such as `do`.
type clause struct {
	word string
	// expects says what comes after the word. If then is set, it says what can follow the whole clause.
	expects, then string
	// usage, if it is set, replaces the statement's usage for a mistake in the clause.
	usage string
	// followsList is set if the word can follow a list of names. A line that has it as its
	// second word then continues a list, even if the name before it is spelled like a keyword.
	followsList bool
	// ownLineHint is the fix when the word starts a line.
	ownLineHint string
}

// keyword is one way in which a statement can start.
type keyword struct {
	words []string
	spec  *spec
}

// table holds the entries and their indexes. Only register changes it.
var table = struct {
	// specs is in the order of statements.go.
	specs  []*spec
	byNode map[reflect.Type]*spec
	// keywords is keyed by first word.
	keywords map[string][]keyword
	clauses  map[string]clause
}{
	byNode:   map[reflect.Type]*spec{},
	keywords: map[string][]keyword{},
	clauses:  map[string]clause{},
}

// stmtPointer is the constraint that *S is a statement.
type stmtPointer[S any] interface {
	*S
	Stmt
}

// define completes the entry for the node type S.
func define[S any, P stmtPointer[S]](s spec) *spec {
	s.node = reflect.TypeFor[S]()
	s.parse = grammar[S, P]()
	s.nameFields = sync.OnceValue(func() []nameField { return nameFieldsOf(s.node) })
	return &s
}

// register adds entries to the table.
func register(specs ...*spec) {
	for _, s := range specs {
		table.specs = append(table.specs, s)
		table.byNode[s.node] = s
		for _, text := range s.keywords {
			words := strings.Fields(text)
			table.keywords[words[0]] = append(table.keywords[words[0]], keyword{words, s})
		}
		for _, c := range s.clauses {
			table.clauses[c.word] = c
		}
	}
}

// inside returns the place in a statement's braces. It is anywhere if s is nil, or should have no braces.
func (s *spec) inside() Place {
	if s == nil || s.opens == 0 {
		return anywhere
	}
	return s.opens
}

func (s *spec) usageHint() string { return "write " + s.usage }

func (s *spec) hasClause(c clause) bool { return slices.Contains(s.clauses, c) }

// specOf returns the entry for the statement that tokens start with, or nil. If only the first word
// of a keyword is there, it returns an entry that suits the place, whose grammar will report the rest.
func specOf(tokens tokenList, where Place) *spec {
	if len(tokens) == 0 {
		return nil
	}
	candidates := table.keywords[tokens[0].text]
	switch len(candidates) {
	case 0:
		return nil
	case 1:
		return candidates[0].spec
	}
	words := tokens.words()
	if k, ok := keywordOf(words); ok {
		return k.spec
	}
	return unfinishedKeywords(words[:1], where)[0].spec
}

// keywordOf returns the longest keyword that the words start with. There must be at least one word.
func keywordOf(words wordList) (longest keyword, ok bool) {
	for _, k := range table.keywords[words[0]] {
		if len(k.words) > len(longest.words) && hasPrefix(words, k.words) {
			longest = k
		}
	}
	return longest, longest.spec != nil
}

// unfinishedKeywords returns the keywords that the words are the start of, but not all of.
// If some of them can stand in the given place, it returns only those.
func unfinishedKeywords(words wordList, where Place) []keyword {
	var fitting, others []keyword
	for _, k := range table.keywords[words[0]] {
		switch {
		case len(k.words) <= len(words) || !hasPrefix(k.words, words):
		case k.spec.standsIn&where != 0:
			fitting = append(fitting, k)
		default:
			others = append(others, k)
		}
	}
	if fitting == nil {
		return others
	}
	return fitting
}

// nextKeywords returns the words that can come next, if the given ones are an unfinished keyword.
func nextKeywords(words wordList, where Place) (next []string) {
	for _, k := range unfinishedKeywords(words, where) {
		word := k.words[len(words)]
		if !slices.Contains(next, word) {
			next = append(next, word)
		}
	}
	return next
}

// sharesFirstWord reports whether several entries have a keyword that starts with word.
func sharesFirstWord(word string) bool {
	keywords := table.keywords[word]
	return slices.ContainsFunc(keywords, func(k keyword) bool { return k.spec != keywords[0].spec })
}

func hasPrefix(words, prefix []string) bool {
	return len(words) >= len(prefix) && slices.Equal(words[:len(prefix)], prefix)
}

// startsStatement reports whether word is the first of a keyword.
func startsStatement(word string) bool { return table.keywords[word] != nil }

// isModifier reports whether word goes before a keyword that can also stand alone, as `final` does.
func isModifier(word string) bool {
	return slices.ContainsFunc(table.keywords[word], func(k keyword) bool {
		return slices.Contains(k.spec.keywords, strings.Join(k.words[1:], " "))
	})
}

// firstWords returns the words that a statement can start with in a place, the likeliest first.
func firstWords(where Place) []string {
	var early, late []string
	for _, s := range table.specs {
		if s.standsIn&where == 0 {
			continue
		}
		for _, text := range s.keywords {
			word, _, _ := strings.Cut(text, " ")
			switch {
			case slices.Contains(early, word) || slices.Contains(late, word):
			case s.isStructure && where == InState:
				late = append(late, word)
			default:
				early = append(early, word)
			}
		}
	}
	return append(early, late...)
}

// grammar returns a parser for one statement, which is built from the tags of S when it is
// first needed. It has no lookahead, so the token that it stops at is the one at fault.
func grammar[S any, P stmtPointer[S]]() func([]token) (Stmt, int) {
	build := sync.OnceValue(func() *participle.Parser[S] { return participle.MustBuild[S](participle.UseLookahead(0)) })
	return func(tokens []token) (Stmt, int) {
		lex, _ := lexer.Upgrade(&replay{tokens}) // A replay cannot fail.
		stmt, err := build().ParseFromLexer(lex)
		if err == nil {
			return P(stmt), 0
		}
		var located participle.Error
		if errors.As(err, &located) {
			for i, t := range tokens {
				if int(t.offset) == located.Position().Offset {
					return nil, i
				}
			}
		}
		return nil, len(tokens)
	}
}

// replay feeds one statement's tokens to participle.
type replay struct{ tokens []token }

// Next implements lexer.Lexer.
func (r *replay) Next() (lexer.Token, error) {
	if len(r.tokens) == 0 {
		return lexer.EOFToken(lexer.Position{Offset: -1}), nil
	}
	t := r.tokens[0]
	r.tokens = r.tokens[1:]
	at := lexer.Position{Offset: int(t.offset), Line: int(t.line), Column: int(t.column)}
	return lexer.Token{Type: lexer.TokenType(t.kind), Value: t.text, Pos: at}, nil
}
