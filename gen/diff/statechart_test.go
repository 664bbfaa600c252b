package diff_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/dsl"
	"github.com/fsmgen/fsmgen/dsl/machine"
	"github.com/fsmgen/fsmgen/gen/diff"
)

// shop has every feature. Each case edits it.
const shop = `machine Shop {
	initial Cart
	event Buy(card, coupon string), Pay(cents int), Pack, Pause, Resume
	internal event Quoted(err error)
	before each Audit(from, to)
	ignore Buy, Pay, Pack, Pause, Resume, Quoted
	state Cart {
		initial Browsing
		on Pause -> Away
		state Browsing {
			on Buy if Member(card) -> Work
			on Buy if Guest -> Form
			reject Buy "sign in"
			defer Pay
		}
		state Details {
			initial Form
			exit Forget
			on Pack -> Review
			state Form
			state Review
		}
	}
	state Away { enter Note(from, to); on Resume -> deep history Cart else Review; on Pack -> Work; on Buy -> Asking }
	state Asking { run Quote(card) fire Quoted; on Quoted -> Cart }
	parallel state Work {
		always if in Paid, in Packed -> Done
		state Money { initial Owing; state Owing { on Pay -> Paid }; final state Paid { ignore Pay } }
		state Goods { initial Loose; state Loose { on Pack -> Packed }; final state Packed { ignore Pack } }
	}
	final state Done { before enter Check; otherwise ignore }
}`

func compile(t *testing.T, text string) *machine.Machine {
	t.Helper()
	result := dsl.Compile([]byte(text), dsl.Options{})
	require.NotNil(t, result.Machine, "%s", result.Findings.Text("m.fsm", result.Syntax.Source))
	return result.Machine
}

// changes returns the lines that fsmgen diff prints.
func changes(t *testing.T, old, updated string) (lines []string) {
	t.Helper()
	for _, change := range diff.Compare(compile(t, old), compile(t, updated)) {
		if change.Breaking {
			change.Message = "breaking: " + change.Message
		}
		lines = append(lines, change.Message)
	}
	return lines
}

func TestEditsOfAStatechart(t *testing.T) {
	for _, test := range []struct {
		name string
		// edits has pairs of an old text and a new one.
		edits, want []string
	}{
		{
			"a parent and a region are renamed",
			[]string{"state Work", "state Busy", "-> Work", "-> Busy", "state Money", "state Cash", "state Details", "state Data"},
			nil,
		},
		{
			"renames keep their stored names",
			[]string{"state Cart", "state Basket as \"Cart\"", "initial Cart", "initial Basket", "history Cart", "history Basket", "-> Cart", "-> Basket"},
			nil,
		},
		{
			"a target is spelled in another way",
			[]string{"on Pack -> Work", "on Pack -> Loose + Owing", "-> Form", "-> Details", "if Guest", "if Guest(card, coupon)", "on Pause -> Away", "on Pause -> reenter Away"},
			nil,
		},
		{
			"guards change places",
			[]string{"on Buy if Member(card) -> Work", "on Buy if Guest -> Form", "on Buy if Guest -> Form", "on Buy if Member(card) -> Work"},
			[]string{
				"state Browsing on Buy: now `if Guest -> Form` else `if Member(card) -> Loose + Owing` else `reject \"sign in\"`, not `if Member(card) -> Loose + Owing` else `if Guest -> Form` else `reject \"sign in\"`",
			},
		},
		{
			"a guard gets another argument",
			[]string{"Member(card)", "Member(coupon)"},
			[]string{
				"breaking: state Browsing on Buy: Member now gets (coupon), not (card), which the compiler cannot tell apart",
				"state Browsing on Buy: now `if Member(coupon) -> Loose + Owing` else `if Guest -> Form` else `reject \"sign in\"`, not `if Member(card) -> Loose + Owing` else `if Guest -> Form` else `reject \"sign in\"`",
			},
		},
		{
			"a reason changes",
			[]string{"sign in", "log in"},
			[]string{
				"state Browsing on Buy: now `if Member(card) -> Loose + Owing` else `if Guest -> Form` else `reject \"log in\"`, not `if Member(card) -> Loose + Owing` else `if Guest -> Form` else `reject \"sign in\"`",
			},
		},
		{
			"an always rule changes",
			[]string{"in Paid, in Packed", "in Paid, not in Loose"},
			[]string{
				"state Work, always: now `if in Paid, not in Loose -> Done`, not `if in Paid, in Packed -> Done`",
			},
		},
		{
			"from and to change places",
			[]string{"Note(from, to)", "Note(to, from)"},
			[]string{
				"breaking: hook Note now gets (to, from), not (from, to), which the compiler cannot tell apart",
				"state Away: its enter hooks are now Note(to, from), not Note(from, to)",
			},
		},
		{
			"a before hook becomes an enter hook",
			[]string{"before enter Check", "enter Check"},
			[]string{
				"state Done: its `before enter` hooks are now none, not Check",
				"state Done: its enter hooks are now Check, not none",
			},
		},
		{
			"an event becomes internal",
			[]string{"Pause, Resume\n", "Pause\n", "internal event", "internal event Resume,"},
			[]string{
				"breaking: event Resume is now internal, so JSON that names it is no longer read",
			},
		},
		{
			"history becomes shallow",
			[]string{"deep history", "history"},
			[]string{
				"state Away on Resume: now `-> history Cart else Review`, not `-> deep history Cart else Review`",
			},
		},
		{
			"else changes",
			[]string{" else Review", ""},
			[]string{
				"state Away on Resume: now `-> deep history Cart else Browsing`, not `-> deep history Cart else Review`",
			},
		},
		{
			"a deep initial state",
			[]string{"initial Browsing", "initial Review"},
			[]string{
				"state Asking on Quoted: now `-> Review`, not `-> Browsing`",
				"the initial state is now Review, not Browsing",
			},
		},
		{
			"a region starts elsewhere",
			[]string{"initial Loose", "initial Packed"},
			[]string{
				"state Away on Pack: now `-> Owing + Packed`, not `-> Loose + Owing`",
				"state Browsing on Buy: now `if Member(card) -> Owing + Packed` else `if Guest -> Form` else `reject \"sign in\"`, not `if Member(card) -> Loose + Owing` else `if Guest -> Form` else `reject \"sign in\"`",
			},
		},
		{
			"an arc leaves its parent",
			[]string{"on Pack -> Review", "on Pack -> reenter Review"},
			[]string{
				"state Form on Pack: now `-> reenter Review`, not `-> Review`",
				"state Review on Pack: now `-> reenter`, not `-> stay`",
			},
		},
		{
			"a region rejects what another accepts",
			[]string{"on Pack -> Packed", "on Pack -> Packed; reject Pay"},
			[]string{
				"breaking: state Loose on Pay: now `reject`, not no rule",
			},
		},
		{
			"regions change places",
			[]string{"state Money", "state Goods", "state Goods", "state Money", "Owing; state Owing { on Pay -> Paid }; final state Paid { ignore Pay }", "Loose; state Loose { on Pack -> Packed }; final state Packed { ignore Pack }", "Loose; state Loose { on Pack -> Packed }; final state Packed { ignore Pack }", "Owing; state Owing { on Pay -> Paid }; final state Paid { ignore Pay }"},
			[]string{
				"state Work: its regions are now Goods, Money, not Money, Goods",
			},
		},
		{
			"a region is added",
			[]string{"state Goods", "state Mail; state Goods"},
			[]string{
				`breaking: a stored state is no longer read if it has no leaf of region Mail, as in "Owing+Loose"; add one, such as "+Mail"`,
				"state Away on Pack: now `-> Loose + Mail + Owing`, not `-> Loose + Owing`",
				"state Browsing on Buy: now `if Member(card) -> Loose + Mail + Owing` else `if Guest -> Form` else `reject \"sign in\"`, not `if Member(card) -> Loose + Owing` else `if Guest -> Form` else `reject \"sign in\"`",
				"state Mail is new",
				"state Work: its regions are now Money, Mail, Goods, not Money, Goods",
			},
		},
		{
			"the machine is renamed",
			[]string{"machine Shop", "machine Store"},
			[]string{
				`breaking: machine Shop is now Store, so its snapshots are no longer read; change their "machine" to "Store"`,
			},
		},
		{
			"a remembered parent is renamed",
			[]string{"Cart", "Basket"},
			[]string{
				"breaking: state Cart: a snapshot that has its history under the name \"Cart\" is no longer read; add `as \"Cart\"` to state Basket",
			},
		},
		{
			"history is dropped",
			[]string{"deep history Cart else Review", "Cart"},
			[]string{
				`breaking: state Cart: its history is no longer used, so a snapshot that has it is no longer read; remove "Cart" from its "history"`,
				"state Away on Resume: now `-> Browsing`, not `-> deep history Cart else Review`",
			},
		},
		{
			"a leaf moves out of a remembered parent",
			[]string{"\t\t\tstate Form\n", "", "initial Form", "initial Review", "state Away", "state Form { exit Forget; on Pack -> Review; on Pause -> Away }; state Away"},
			[]string{
				`breaking: state Cart: a snapshot is no longer read if this state's history has "Form", which is not inside it any more; remove "Cart" from its "history"`,
				"state Browsing on Buy: on the way to Form it now runs an update of the history of Cart, not nothing",
				"state Form is no longer inside Cart, whose history is used",
				"state Form on Pack: on the way to Review it now runs Forget, not nothing",
				"state Form on Pause: on the way to Away it now runs Forget, Note(from, to), not Forget, an update of the history of Cart, Note(from, to)",
			},
		},
		{
			"nothing is deferred",
			[]string{"defer Pay", ""},
			[]string{
				"breaking: the machine no longer defers any event, so a snapshot that holds one is no longer read; keep a `defer` until no snapshot holds any",
				"state Browsing on Pay: now `ignore`, not `defer`",
			},
		},
		{
			"a deferred event gets a parameter",
			[]string{"Pay(cents int)", "Pay(cents int, unit string)"},
			[]string{
				`breaking: event Pay: a snapshot in which it is deferred holds (cents int), which may no longer be read; rewrite its payload in "deferred"`,
				"event Pay now carries (cents int, unit string), not (cents int)",
			},
		},
		{
			"a job is removed",
			[]string{"run Quote(card) fire Quoted; ", ""},
			[]string{
				`breaking: state Asking: a snapshot in which its job "Asking/Quoted" is running is no longer read; remove it from the snapshot's "jobs"`,
				"state Asking: its jobs are now none, not `run Quote(card) fire Quoted`",
			},
		},
		{
			"a job is added",
			[]string{"on Pause -> Away", "on Pause -> Away; run Watch fire Quoted"},
			[]string{
				"state Browsing: its jobs are now `run Watch fire Quoted`, not none",
				"state Form: its jobs are now `run Watch fire Quoted`, not none",
				"state Review: its jobs are now `run Watch fire Quoted`, not none",
			},
		},
		{
			"a job's state gets a new stored name",
			[]string{"state Asking", "state Asking as \"asking\" was \"Asking\""},
			[]string{
				"state Asking is now stored as \"asking\", and \"Asking\" is still read; the old version cannot read \"asking\", so if old and new programs run at once, first deploy `as \"Asking\" was \"asking\"`, then `as \"asking\" was \"Asking\"`",
			},
		},
		{
			"a job with a payload is added",
			[]string{"run Quote(card) fire Quoted", "run Quote(card) fire Quoted; run Verify(coupon) fire Quoted"},
			[]string{
				"state Asking: `run Verify(coupon) fire Quoted` has no payload in a snapshot that the old version took in Asking, so its event then comes with an error",
				"state Asking: its jobs are now `run Quote(card) fire Quoted`, `run Verify(coupon) fire Quoted`, not `run Quote(card) fire Quoted`",
			},
		},
		{
			"a job asks for more",
			[]string{"Quote(card)", "Quote(card, from)"},
			[]string{
				`breaking: state Asking: a snapshot in which its job "Asking/Quoted" is running has nothing to supply the argument from; let such jobs finish first`,
				"state Asking: its jobs are now `run Quote(card, from) fire Quoted`, not `run Quote(card) fire Quoted`",
			},
		},
		{
			"a job's event gets a parameter that the job does not ask for",
			[]string{"coupon string", "coupon, note string"},
			[]string{
				"event Buy now carries (card string, coupon string, note string), not (card string, coupon string)",
			},
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			edited := strings.NewReplacer(test.edits...).Replace(shop)
			require.NotEqual(t, shop, edited)
			assert.Equal(t, test.want, changes(t, shop, edited))
		})
	}
}
