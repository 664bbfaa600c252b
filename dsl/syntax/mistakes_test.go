package syntax_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/dsl"
	"github.com/fsmgen/fsmgen/dsl/diag"
)

// slip is a mistake, its whole message, and a part of its fix.
type slip struct{ text, message, fix string }

// slipHost has a place for a statement of the machine, and one for a statement of a state.
const slipHost = `machine M {
	%s
	initial S
	event E(n int), Done(err error)
	ignore E, Done
	state S {
		%s
	}
	state T
	parallel state P { state A; state B }
}`

func TestEachMistakeGetsOneMessageThatShowsOurSyntax(t *testing.T) {
	check := func(s slip, source string) {
		t.Run(s.text, func(t *testing.T) {
			r := dsl.Compile([]byte(source), dsl.Options{})
			errors := slices.DeleteFunc(r.Findings, func(d *diag.Diagnostic) bool { return d.Severity != diag.Error })
			require.Len(t, errors, 1, "%s", errors.Text("slip", source))
			assert.Equal(t, s.message, errors[0].Message)
			assert.Contains(t, errors[0].Fix, s.fix)
		})
	}
	for _, s := range slipsInMachine {
		check(s, fmt.Sprintf(slipHost, s.text, ""))
	}
	for _, s := range slipsInState {
		check(s, fmt.Sprintf(slipHost, "", s.text))
	}
	check(slip{"paralel machine", "a statement cannot start with `paralel`", "`parallel`"}, "paralel machine M { state A; state B }")
}

var slipsInMachine = []slip{
	{"private event X", "a statement cannot start with `private`", "`internal event Name`"},
	{"internal X", "expected `event` after `internal`, found `X`", "`internal event Name`"},
	{"event internal X", "expected (, `as`, `was`, a comma or the end of the line after `internal`, found `X`", "`internal event Name`"},
	{"event X internal", "expected (, `as`, `was`, a comma or the end of the line after `X`, found `internal`", "`internal event Name`"},
	{"internal on E do H", "expected `event` after `internal`, found `on`", "`on Event do Hook`"},
	{"before enter H", "`before enter` cannot stand directly in the machine", "move it into the state that it is about"},
	{"initial P.history", "expected + or the end of the line after `P`, found `.`", "`-> deep history Parent`"},
	{"initial [H]", "expected a state name after `initial`, found `[`", "`-> deep history Parent`"},
	{"initial -> S", "expected a state name after `initial`, found `->`", "`initial Name`"},
}

var slipsInState = []slip{
	{"\x1b[32mon E -> T", "a statement cannot start with the invisible character U+001B", "colour codes"},
	{"on E [G] -> T", "expected a comma, `if`, `do` or -> after `E`, found `[`", "`on Event if Guard -> State`"},
	{"on E -> T [G]", "expected |, + or the end of the line after `T`, found `[`", "`on Event if Guard -> State`"},
	{"on E when G -> T", "expected a comma, `if`, `do` or -> after `E`, found `when`", "`on Event if Guard -> State`"},
	{"on E / Act", "expected a comma, `if`, `do` or -> after `E`, found `/`", "`on Event do Hook -> State`"},
	{"on E / defer", "expected a comma, `if`, `do` or -> after `E`, found `/`", "`defer Event`"},
	{"on E [G] / Act -> T", "expected a comma, `if`, `do` or -> after `E`, found `[`", "`on Event if Guard -> State`"},
	{"on E if !G -> T", "expected a guard's name, `not` or `in` after `if`, found `!`", "`on Event if not Guard -> State`"},
	{"on E if G && H -> T", "expected a comma, `do` or -> after `G`, found `&&`", "`on Event if A, B -> State`"},
	{"on E if G and H -> T", "expected a comma, `do` or -> after `G`, found `and`", "`on Event if A, B -> State`"},
	{"on E if G if H -> T", "expected a comma, `do` or -> after `G`, found `if`", "`on Event if A, B -> State`"},
	{"on E if G or H -> T", "expected a comma, `do` or -> after `G`, found `or`", "write one rule for each alternative, or let one guard test both"},
	{"on E if G || H -> T", "expected a comma, `do` or -> after `G`, found `||`", "write one rule for each alternative, or let one guard test both"},
	{"on E if G | H -> T", "expected a comma, `do` or -> after `G`, found `|`", "write one rule for each alternative, or let one guard test both"},
	{"on E if (G) -> T", "expected a guard's name, `not` or `in` after `if`, found `(`", "`on Event if A, not B -> State`"},
	{"on E if G H -> T", "expected a comma, `do` or -> after `G`, found `H`", "`if Guard, not Guard(param), in State`"},
	{"on E if n > 3 -> T", "expected a comma, `do` or -> after `n`, found `>`", "compare values there"},
	{"on E if n != 3 -> T", "expected a comma, `do` or -> after `n`, found `!`", "compare values there"},
	{"on E if ctx.ready -> T", "expected a comma, `do` or -> after `ctx`, found `.`", "compare values there"},
	{"on E if G then T", "expected a comma, `do` or -> after `G`, found `then`", "write the arrow as ->"},
	{"on E if G => T", "expected a comma, `do` or -> after `G`, found `=`", "write the arrow as ->"},
	{"on E if -> T", "expected a guard's name, `not` or `in` after `if`, found `->`", "`if Guard, not Guard(param), in State`"},
	{"on E if", "expected a guard's name, `not` or `in` after `if`, found the end of the line", "`if Guard, not Guard(param), in State`"},
	{"on E if G, -> T", "expected a guard's name, `not` or `in` after `,`, found `->`", "`if Guard, not Guard(param), in State`"},
	{"on E if not !G -> T", "expected a comma, `do` or -> after `not`, found `!`", "`on Event if not Guard -> State`"},
	{"on E if in state T -> T", "expected a comma, `do` or -> after `state`, found `T`", "`if Guard, not Guard(param), in State`"},
	{"on E if G(n int) -> T", "expected a comma or ) after `n`, found `int`", "hold only names"},
	{"on E if G(n -> T", "expected a comma or ) after `n`, found `->`", "hold only names"},
	{"on E if G(\"x\") -> T", "expected a parameter name or ) after `(`, found `\"x\"`", "hold only names"},
	{"on E if In(T) -> T", "event E has no parameter T", "`in T`"},
	{"on E if not(G) -> T", "event E has no parameter G", "`not G`"},
	{"on E -> history", "unknown state history", "`history Parent`"},
	{"on E unless G -> T", "expected a comma, `if`, `do` or -> after `E`, found `unless`", "`on Event if not Guard -> State`"},
	{"on E in T -> T", "expected a comma, `if`, `do` or -> after `E`, found `in`", "`on Event if in State, not Guard -> State`"},
	{"on E if G -> T else -> S", "expected a state name after `else`, found `->`", "add a rule without `if`"},
	{"on E if G -> T\nelse -> S", "a statement cannot start with `else`", "add a rule without `if`"},
	{"on E if G -> T\nelse S", "a statement cannot start with `else`", "add a rule without `if`"},
	{"on E else -> T", "expected a comma, `if`, `do` or -> after `E`, found `else`", "add a rule without `if`"},
	{"on E -> T if G", "expected |, + or the end of the line after `T`, found `if`", "`on Event if Guard do Hook -> State`"},
	{"on E -> reenter if G", "expected |, + or the end of the line after `reenter`, found `if`", "`on Event if Guard do Hook -> State`"},
	{"on E do H if G -> T", "expected ->, { or the end of the line after `H`, found `if`", "`on Event if Guard do Hook -> State`"},
	{"on E if G defer", "expected a comma, `do` or -> after `G`, found `defer`", "`defer A, B if Guard`"},
	{"on E defer", "expected a comma, `if`, `do` or -> after `E`, found `defer`", "write `defer E`"},
	{"on E if G -> reject \"no\"", "expected |, + or the end of the line after `reject`, found `\"no\"`", "`reject Event if Guard \"reason\"`"},
	{"on E if G reject", "expected a comma, `do` or -> after `G`, found `reject`", "`reject A, B if Guard`"},
	{"on E\nif G\ndo H -> T", "a statement cannot start with `if`", "move it to the end of the line above"},
	{"on E\ndo H -> T", "a statement cannot start with `do`", "move it to the end of the line above"},
	{"on E if G\n&& H -> T", "expected a comma, `do` or -> after `G`, found `&&`", "`on Event if A, B -> State`"},
	{"on -> T", "expected an event name after `on`, found `->`", "`always if Guard -> State`"},
	{"on if G -> T", "expected a comma, `if`, `do` or -> after `if`, found `G`", "`always if Guard -> State`"},
	{"on * -> T", "expected an event name after `on`, found `*`", "`otherwise ignore`"},
	{"on done.invoke.x -> T", "expected a comma, `if`, `do` or -> after `done`, found `.`", "`run Hook fire Event`, and then"},
	{"on: { E: { target: 'T' } }", "expected an event name after `on`, found `:`", "`on Event do Hook { outcome -> State }`"},
	{"on E --> T", "expected a comma, `if`, `do` or -> after `E`, found `-`", "write the arrow as ->"},
	{"if G -> T", "a statement cannot start with `if`", "`on Event if Guard -> State`"},
	{"unless G", "a statement cannot start with `unless`", "`on Event if Guard -> State`"},
	{"E [G] / Act", "a statement cannot start with `E`", "`on Event if Guard do Hook -> State`"},
	{"E / defer", "a statement cannot start with `E`", "`defer Event`"},
	{"always G -> T", "expected `if`, `do` or -> after `always`, found `G`", "`always if Guard -> State`"},
	{"always [G] -> T", "expected `if`, `do` or -> after `always`, found `[`", "`always if Guard -> State`"},
	{"always when G -> T", "expected `if`, `do` or -> after `always`, found `when`", "`always if Guard -> State`"},
	{"always -> T if G", "expected |, + or the end of the line after `T`, found `if`", "`always if Guard do Hook -> State`"},
	{"always: { target: 'T' }", "expected `if`, `do` or -> after `always`, found `:`", "`always if Guard -> State`"},
	{"always E if G -> T", "expected `if`, `do` or -> after `always`, found `E`", "`always if Guard -> State`"},
	{"choice C", "a statement cannot start with `choice`", "`always if Guard -> State`"},
	{"entry H", "a statement cannot start with `entry`", "write `enter Hook`"},
	{"entry / H", "a statement cannot start with `entry`", "write `enter Hook`"},
	{"entry: H", "a statement cannot start with `entry`", "write `enter Hook`"},
	{"onEntry H", "a statement cannot start with `onEntry`", "write `enter Hook`"},
	{"on_entry H", "a statement cannot start with `on_entry`", "write `enter Hook`"},
	{".OnEntry(H)", "a statement cannot start with `.`", "write `enter Hook`"},
	{"<onentry>", "a statement cannot start with `<`", "write `enter Hook`"},
	{"exit / H", "expected a hook name after `exit`, found `/`", "`exit Hook`"},
	{"enter do H", "expected the end of the line after `do`, found `H`", "`enter Hook`"},
	{"enter H if G", "expected the end of the line after `H`, found `if`", "`enter Hook(from, event, to)`"},
	{"enter H(n int)", "expected a comma or ) after `n`, found `int`", "hold only names"},
	{"enter H, I", "expected the end of the line after `H`, found `,`", "`enter`"},
	{"enter", "expected a hook name after `enter`, found the end of the line", "`exit Hook(param)`"},
	{"before H", "expected `enter`, `exit` or `each` after `before`, found `H`", "`before enter Hook`"},
	{"before entry H", "expected `enter`, `exit` or `each` after `before`, found `entry`", "`before enter Hook`"},
	{"before E do H", "expected `enter`, `exit` or `each` after `before`, found `E`", "`before enter Hook`"},
	{"before each", "expected a hook name after `each`, found the end of the line", "`before each Hook(from, event, to)`"},
	{"before each H, I", "expected the end of the line after `H`, found `,`", "`before each`"},
	{"before exit H -> T", "expected the end of the line after `H`, found `->`", "`exit Hook(param)`"},
	{"before", "expected `enter`, `exit` or `each` after `before`, found the end of the line", "`exit Hook(param)`"},
	{"after each H", "expected `fire` after `each`, found `H`", "`before each Hook`"},
	{"after 5s -> T", "expected `fire` after `5s`, found `->`", "`after 30s fire Event`"},
	{"after 5s fire E if G", "expected the end of the line after `E`, found `if`", "`after 30s fire Event`"},
	{"after 14 d fire E", "expected `fire` after `14`, found `d`", "join the number and its unit, as in 30s, 5m or 1h30m"},
	{"invoke H", "a statement cannot start with `invoke`", "`run Hook fire Event`"},
	{"invoke: { src: 'h', onDone: { target: 'T' } }", "a statement cannot start with `invoke`", "`run Hook fire Event`"},
	{"spawn H", "a statement cannot start with `spawn`", "`run Hook fire Event`"},
	{"do H", "a statement cannot start with `do`", "`run Hook fire Event`"},
	{"do / H", "a statement cannot start with `do`", "`run Hook fire Event`"},
	{"run H", "expected `fire` after `H`, found the end of the line", "write `run Hook fire Event`"},
	{"run H -> T", "expected `fire` after `H`, found `->`", "`run Hook fire Event`, and then"},
	{"run H { ok -> T }", "expected `fire` after `H`, found {", "write `run Hook fire Event`"},
	{"run H fire", "expected an event name after `fire`, found the end of the line", "write `run Hook fire Event`"},
	{"run H fire Done, E", "expected the end of the line after `Done`, found `,`", "`run Hook fire Event`, and then"},
	{"run H fire Done(err)", "expected the end of the line after `Done`, found `(`", "`run Hook fire Event`, and then"},
	{"run fire Done", "expected `fire` after `fire`, found `Done`", "`run Hook fire Event`, and then"},
	{"run H\nfire Done", "a statement cannot start with `fire`", "move it to the end of the line above"},
	{"onDone -> T", "a statement cannot start with `onDone`", "`run Hook fire Event`, and then"},
	{"postpone E", "a statement cannot start with `postpone`", "`defer Event`"},
	{"defer", "expected an event name after `defer`, found the end of the line", "`reject A, B \"reason\"`"},
	{"defer E until T", "expected a comma, `if` or the end of the line after `E`, found `until`", "`defer Event`"},
	{"defer E -> T", "expected a comma, `if` or the end of the line after `E`, found `->`", "`on Event do Hook -> State`"},
	{"defer *", "expected an event name after `defer`, found `*`", "`otherwise ignore`"},
	{"defer if G", "expected a comma or the end of the line after `if`, found `G`", "`defer A, B if Guard`"},
	{"reject E \"why\" if G", "expected the end of the line after `\"why\"`, found `if`", "`reject A, B if Guard \"reason\"`"},
	{"reject E, \"why\"", "expected an event name after `,`, found `\"why\"`", "remove the comma before the reason"},
	{"reject \"why\"", "expected an event name after `reject`, found `\"why\"`", "`reject A, B \"reason\"`"},
	{"reject E because \"why\"", "expected a comma, `if`, a reason in double quotes or the end of the line after `E`, found `because`", "`reject A, B \"reason\"`"},
	{"reject E(\"why\")", "expected a comma, `if`, a reason in double quotes or the end of the line after `E`, found `(`", "`reject A, B \"reason\"`"},
	{"reject E: \"why\"", "expected a comma, `if`, a reason in double quotes or the end of the line after `E`, found `:`", "`reject A, B \"reason\"`"},
	{"reject E 'why'", "expected a comma, `if`, a reason in double quotes or the end of the line after `E`, found `'`", "use straight double quotes: \"...\""},
	{"reject E\n\"why\"", "a statement cannot start with `\"why\"`", "move it to the end of the line above"},
	{"reject E if !G", "expected a guard's name, `not` or `in` after `if`, found `!`", "`reject Event if not Guard`"},
	{"reject E if G and H \"why\"", "expected a comma, a reason in double quotes or the end of the line after `G`, found `and`", "`reject Event if A, B`"},
	{"reject E [G]", "expected a comma, `if`, a reason in double quotes or the end of the line after `E`, found `[`", "write a guard as `reject Event if Guard`"},
	{"ignore E when G", "expected a comma, `if` or the end of the line after `E`, found `when`", "write a guard as `ignore Event if Guard`"},
	{"otherwise -> T", "expected `ignore` or `reject` after `otherwise`, found `->`", "`on Event -> State`"},
	{"otherwise defer", "expected `ignore` or `reject` after `otherwise`, found `defer`", "name the events to hold: `defer A, B`"},
	{"otherwise reject if G", "expected the end of the line after `reject`, found `if`", "`reject A, B if Guard`"},
	{"otherwise reject because", "expected the end of the line after `reject`, found `because`", "`otherwise reject \"reason\"`"},
	{"on E -> H*", "expected |, + or the end of the line after `H`, found `*`", "`-> deep history Parent`"},
	{"on E -> [H]", "expected a target state after `->`, found `[`", "`-> deep history Parent`"},
	{"on E -> P[H*]", "expected |, + or the end of the line after `P`, found `[`", "`-> deep history Parent`"},
	{"on E -> [*]", "expected a target state after `->`, found `[`", "`final state Name`"},
	{"on E -> P.history", "expected |, + or the end of the line after `P`, found `.`", "`-> deep history Parent`"},
	{"on E -> P.A", "expected |, + or the end of the line after `P`, found `.`", "name the state alone, since state names are unique in the whole machine"},
	{"on E -> #P", "expected a target state after `->`, found `#`", "name the state alone, since state names are unique in the whole machine"},
	{"on E -> shallow history P", "expected |, + or the end of the line after `shallow`, found `history`", "`-> deep history Parent`"},
	{"on E -> deep P", "expected |, + or the end of the line after `deep`, found `P`", "`-> deep history Parent`"},
	{"on E -> deep history", "expected the name of a parent state after `history`, found the end of the line", "`-> deep history Parent`"},
	{"on E -> history(P)", "expected |, + or the end of the line after `history`, found `(`", "`-> deep history Parent`"},
	{"on E -> history of P", "expected |, + or the end of the line after `of`, found `P`", "`-> deep history Parent`"},
	{"on E -> history deep P", "expected |, + or the end of the line after `deep`, found `P`", "`-> deep history Parent`"},
	{"on E -> P history", "expected |, + or the end of the line after `P`, found `history`", "`-> deep history Parent`"},
	{"on E -> history P else", "expected a state name after `else`, found the end of the line", "`-> deep history Parent`"},
	{"on E -> history P or A", "expected |, + or the end of the line after `P`, found `or`", "`-> deep history Parent`"},
	{"on E -> history P\nelse A", "a statement cannot start with `else`", "move it to the end of the line above"},
	{"on E -> A, B", "expected |, + or the end of the line after `A`, found `,`", "`A + B`"},
	{"on E -> A & B", "expected |, + or the end of the line after `A`, found `&`", "`A + B`"},
	{"on E -> A +", "expected a target state after `+`, found the end of the line", "`A + B`"},
	{"on E -> A +\nreject Done", "expected a target state after `+`, found the end of the line", "`A + B`"},
	{"on E ->\nalways if G -> T", "expected a target state after `->`, found the end of the line", "`on Event do Hook { outcome -> State }`"},
	{"on E do H { ok if G -> T }", "expected -> after `ok`, found `if`", "`on Event if Guard do Hook { ... }`"},
	{"on E do H { ok -> H* }", "expected ; or the end of the line after `H`, found `*`", "`-> deep history Parent`"},
	{"on E do H { ok -> history P else }", "expected a state name after `else`, found }", "`-> deep history Parent`"},
	{"on E do H { always if G -> T }", "`always` cannot stand among an arc's outcomes", "`name -> State`"},
	{"history", "a statement cannot start with `history`", "`-> deep history Parent`"},
	{"history H", "a statement cannot start with `history`", "`-> deep history Parent`"},
	{"deep history", "a statement cannot start with `deep`", "`-> deep history Parent`"},
	{"shallow history H", "a statement cannot start with `shallow`", "`-> deep history Parent`"},
	{"H*", "a statement cannot start with `H`", "`-> deep history Parent`"},
	{"[H]", "a statement cannot start with `[`", "`-> deep history Parent`"},
	{"[*] --> T", "a statement cannot start with `[`", "`initial State`"},
	{"state X <<history>>", "expected `as`, `was` or { after `X`, found `<`", "`-> deep history Parent`"},
	{"state X <<choice>>", "expected `as`, `was` or { after `X`, found `<`", "`always if Guard -> State`"},
	{"state X <<fork>>", "expected `as`, `was` or { after `X`, found `<`", "`on Event -> A + B`"},
	{"history state X", "a statement cannot start with `history`", "`-> deep history Parent`"},
	{"state X parallel {}", "expected `as`, `was` or { after `X`, found `parallel`", "`parallel state Name {"},
	{"final parallel state X", "expected `state` after `final`, found `parallel`", "`final state`"},
	{"parallel final state X", "expected `state` after `parallel`, found `final`", "`final state`"},
	{"parallel X { state Y }", "expected `state` after `parallel`, found `X`", "`parallel state Name {"},
	{"parallel region X {}", "expected `state` after `parallel`, found `region`", "`parallel state Name {"},
	{"region R { state Y }", "a statement cannot start with `region`", "`parallel state Name {"},
	{"initial A; state A1; \n--\ninitial B1; state B1\n--\nstate C1", "a statement cannot start with `--`", "`parallel state Name {"},
	{"state A1\n||\nstate B1", "a statement cannot start with `||`", "`parallel state Name {"},
	{"raise E", "a statement cannot start with `raise`", "a hook raises an event by calling Raise, in Go"},
	{".PermitIf(E, T, G)", "a statement cannot start with `.`", "`on Event if Guard -> State`"},
	{"internal event X", "`internal event` cannot stand in a state", "`machine Name { ... }`"},
	{"parallel machine N {}", "`parallel machine` cannot stand in a state", "give each machine a file of its own"},
	{"on E if G &&\nH -> T", "expected a comma, `do` or -> after `G`, found `&&`", "`on Event if A, B -> State`"},
	{"on E if G\n|| H -> T", "expected a comma, `do` or -> after `G`, found `||`", "write one rule for each alternative, or let one guard test both"},
}
