package dsl_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fsmgen/fsmgen/dsl"
)

func TestAMisplacedStoredNameIsToldItsPlace(t *testing.T) {
	const (
		inEvent   = "go after the event's name and parameters"
		inState   = "go between the state's name and its {"
		elsewhere = "go only where a state or event is declared"
	)
	for line, want := range map[string]string{
		`event Paid as "invoice.paid"(id string)`: inEvent,
		`event Paid was "a", "b" (id string)`:     inEvent,
		`event as "paid" Paid`:                    inEvent,
		`event Paid(as "paid")`:                   inEvent,
		`event Paid(id string as "paid")`:         inEvent,
		`event Paid was "a" as "b"`:               "put `as` before `was`",
		`event Paid was "a" was "b"`:              "write one `as` and one `was`",
		`event Paid as "a", was "b"`:              "remove the comma before `was`",
		`state B as "a", was "b"`:                 "remove the comma before `was`",
		`state as "b" B`:                          inState,
		`final as "b" state B`:                    inState,
		`state B { ignore E0 } as "b"`:            elsewhere,
		`state B { was "b"; ignore E0 }`:          elsewhere,
		`group G as "g" = E0`:                     elsewhere,
		`on E0 as "e" -> S0`:                      elsewhere,
		`on E0 -> S0 as "s"`:                      elsewhere,
		`on E0 do H { as "s" -> S0 }`:             elsewhere,
	} {
		found := dsl.Compile([]byte(grid(1, 1, line+"\n")), dsl.Options{}).Findings
		if assert.Len(t, found, 1, line) {
			assert.Contains(t, found[0].Fix, want, line)
		}
	}
}
