package syntax

import (
	"errors"
	"sync"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"
)

// place is a set of kinds of block.
type place uint8

const (
	inFile place = 1 << iota
	inMachine
	inState
	inOutcomes
	anywhere = inFile | inMachine | inState | inOutcomes
)

func (pl place) String() string {
	switch pl {
	case inFile:
		return "outside the machine"
	case inMachine:
		return "directly in the machine"
	case inState:
		return "in a state"
	default:
		return "among an arc's outcomes"
	}
}

// form describes one kind of statement, for parsing it and for explaining it.
type form struct {
	// parse returns the statement, or nil and the index of the token it could not take.
	parse    func([]token) (Stmt, int)
	standsIn place
	// holds is the kind of block it may have, if any.
	holds place
	// first and later say what is expected after the keyword and after a name.
	first, later string
	example      string
	belongs      string
}

const (
	endOfLine    = "the end of the line"
	inMachineFix = "move it directly into `machine Name { ... }`"
	inStateFix   = "move it into the state that it is about"
)

var (
	stateForm = &form{
		parse: grammar[State](), standsIn: inMachine | inState, holds: inState,
		first: "a state name", later: "`as`, `was` or {",
		example: "`state Name { ... }`, or `final state Name as \"stored\" was \"old\" { ... }`",
		belongs: "move it into the machine or a parent state",
	}
	declineForm = &form{
		parse: grammar[Decline](), standsIn: inMachine | inState,
		first: "an event name", later: "a comma or " + endOfLine,
		example: "`ignore A, B` or `reject A, B`", belongs: inStateFix,
	}
	stateHookForm = &form{
		parse: grammar[StateHook](), standsIn: inState,
		first: "a hook name", later: endOfLine,
		example: "`enter Hook` or `exit Hook`; these hooks take no payload", belongs: inStateFix,
	}
	outcomeForm = &form{
		parse: grammar[Outcome](), standsIn: inOutcomes,
		first: "->", later: "; or " + endOfLine,
		example: "each outcome as `name -> State`, on its own line or after ;",
	}
	forms = map[string]*form{
		"state": stateForm, "final": stateForm,
		"ignore": declineForm, "reject": declineForm,
		"enter": stateHookForm, "exit": stateHookForm,
		"import": {
			parse: grammar[Import](), standsIn: inFile,
			first: "a path in double quotes", later: "one path in double quotes",
			example: "one `import \"path\"` or `import name \"path\"` a line", belongs: "move it above the machine",
		},
		"machine": {
			parse: grammar[Machine](), standsIn: inFile, holds: inMachine,
			first: "the machine's name", later: "{",
			example: "`machine Name { ... }`", belongs: "give each machine a file of its own",
		},
		"initial": {
			parse: grammar[Initial](), standsIn: inMachine | inState,
			first: "a state name", later: endOfLine,
			example: "`initial Name` on a line of its own", belongs: "move it into the machine or a parent state",
		},
		"event": {
			parse: grammar[Events](), standsIn: inMachine,
			first: "an event name", later: "(, `as`, `was`, a comma or " + endOfLine,
			example: "`event A, B`, or `event Name(param Type) as \"stored\"`", belongs: inMachineFix,
		},
		"group": {
			parse: grammar[Group](), standsIn: inMachine,
			first: "a group name", later: "a comma or " + endOfLine,
			example: "`group Name = A, B`", belongs: inMachineFix,
		},
		"on": {
			parse: grammar[On](), standsIn: inMachine | inState, holds: inOutcomes,
			first: "an event name", later: "a comma, `do` or ->",
			example: "`on Event -> State`, `on Event do Hook -> State` or `on Event do Hook { outcome -> State }`",
			belongs: inStateFix,
		},
		"otherwise": {
			parse: grammar[Otherwise](), standsIn: inState,
			first: "`ignore` or `reject`", later: endOfLine,
			example: "`otherwise ignore` or `otherwise reject`",
			belongs: "put it in each state that needs it; for all states at once it would switch the check for undecided pairs off",
		},
		"after": {
			parse: grammar[After](), standsIn: inMachine | inState,
			first: "a duration or a hook name", later: "`fire`",
			example: "`after 30s fire Event` or `after Hook fire Event`", belongs: inStateFix,
		},
	}
)

// formOf picks the form by the first word, which among outcomes need not be a keyword.
func formOf(ph *phrase, where place) *form {
	f := forms[ph.keyword()]
	if where&inOutcomes != 0 && ph.looksLikeOutcome() || where == inOutcomes && f == nil && len(ph.tokens) > 0 {
		return outcomeForm
	}
	return f
}

// grammar parses one statement at a time because participle stops at its first
// error. Without lookahead, the token it stops at is the one at fault.
func grammar[S any, P interface {
	*S
	Stmt
}]() func([]token) (Stmt, int) {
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

func (r *replay) Next() (lexer.Token, error) {
	if len(r.tokens) == 0 {
		return lexer.EOFToken(lexer.Position{Offset: -1}), nil
	}
	t := r.tokens[0]
	r.tokens = r.tokens[1:]
	at := lexer.Position{Offset: int(t.offset), Line: int(t.line), Column: int(t.column)}
	return lexer.Token{Type: lexer.TokenType(t.kind), Value: t.text, Pos: at}, nil
}
