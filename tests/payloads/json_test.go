package payloads

import (
	"bytes"
	"encoding/json"
	"errors"
	"log/slog"
	"math"
	"math/big"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/dispatch"
)

func book(lines ...Line) Event { return EventBook(time.Now(), big.Int{}, lines, nil, nil) }

func TestEventGoesToAndFromJSON(t *testing.T) {
	at := time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)
	lines := []Line{{origin: origin{"north"}, Item: "tea"}}
	for text, ev := range map[string]Event{
		`{"event":"pay","payload":{"amount":4250,"card":"visa"}}`: EventPay(4250, "visa"),
		`{"event":"Refund","payload":{"card":"","type":0}}`:       EventRefund("", 0),
		`{"event":"Cancel"}`:                                         EventCancel(),
		`{"event":"Finish","payload":{"err":null}}`:                  EventFinish(nil),
		`{"event":"Link","payload":{"node":{"Next":null}}}`:          EventLink(&Node{}),
		`{"event":"Carry","payload":{"value":{"a":[1.5,"b",null]}}}`: EventCarry(map[string]any{"a": []any{1.5, "b", nil}}),

		`{"event":"Book","payload":{"at":"2030-01-02T03:04:05Z","total":7,"lines":[{"Shop":"north","item":"tea"}],"note":null,"blob":"AQ=="}}`: EventBook(at, *big.NewInt(7), lines, nil, []byte{1}),
	} {
		written, err := json.Marshal(ev)
		require.NoError(t, err, text)
		assert.Equal(t, text, string(written))

		read := EventPay(1, "left over")
		require.NoError(t, json.Unmarshal(written, &read), text)
		assert.Equal(t, ev, read)
	}
}

func TestOldNamesAndAnEmptyPayloadAreRead(t *testing.T) {
	var events []Event
	text := `[{"payload": {"card": "visa", "amount": 1}, "event": "charge"}, {"event": "Cancel", "payload": {}}]`
	require.NoError(t, json.Unmarshal([]byte(text), &events))
	assert.Equal(t, []Event{EventPay(1, "visa"), EventCancel()}, events)
}

func TestDifferencesThatLoseNothingAreAllowed(t *testing.T) {
	_, err := json.Marshal(book(Line{Extras: map[string]int{}, Cache: []int{1}}))
	assert.NoError(t, err)
}

func TestValueThatJSONCannotHoldIsAnError(t *testing.T) {
	cycle := &Node{}
	cycle.Next = cycle
	for name, c := range map[string]struct {
		ev    Event
		param string
	}{
		"NaN":                    {EventMeasure(math.NaN()), "value"},
		"infinity":               {EventMeasure(math.Inf(1)), "value"},
		"function":               {EventCall(func() {}), "f"},
		"channel":                {EventListen(make(Feed)), "c"},
		"cycle":                  {EventLink(cycle), "node"},
		"error":                  {EventFinish(errors.New("hunter2")), "err"},
		"error in an interface":  {EventCarry(errors.New("hunter2")), "value"},
		"integer in a map":       {EventCarry(map[string]any{"n": 1}), "value"},
		"only unexported fields": {EventSeal(Sealed{"hunter2"}), "box"},
		"one unexported field":   {book(Line{Item: "hunter2", margin: 1}), "lines"},
		"invalid UTF-8":          {EventPay(1, "hunter2\xff"), "card"},
		"invalid UTF-8 in a key": {book(Line{Extras: map[string]int{"\xff": 1}}), "lines"},
	} {
		_, err := json.Marshal(c.ev)
		require.ErrorContains(t, err, "parameter "+c.param+":", name)
		assert.NotRegexp(t, "hunter2|NaN|Inf", err.Error(), name)
	}
	_, err := json.Marshal(Event{})
	assert.ErrorIs(t, err, ErrUnknownName)
}

func TestBadJSONIsAnErrorAndChangesNothing(t *testing.T) {
	for text, want := range map[string]string{
		`null`:                           `an object with an "event"`,
		`{}`:                             `an object with an "event"`,
		`"hunter2"`:                      `an object with an "event"`,
		`{"event":777}`:                  `an object with an "event"`,
		`{"event":"Pay"}`:                `event "Pay": unknown name`,
		`{"event":"pay"}`:                "parameter amount is missing",
		`{"event":"pay","payload":null}`: "parameter amount is missing",

		`{"event":"Cancel","paylod":{}}`:                                    `unknown key "paylod"`,
		`{"event":"Cancel","payload":{"why":"hunter2"}}`:                    `unknown parameter "why"`,
		`{"event":"Cancel","payload":"hunter2"}`:                            "payload is not an object",
		`{"event":"pay","payload":{"amount":777}}`:                          "parameter card is missing",
		`{"event":"pay","payload":{"amount":1,"Card":"hunter2"}}`:           "parameter card is missing",
		`{"event":"pay","payload":{"amount":1,"card":"","tip":777}}`:        `unknown parameter "tip"`,
		`{"event":"pay","payload":{"amount":777.5,"card":""}}`:              "parameter amount: not a valid int",
		`{"event":"pay","payload":{"amount": null ,"card":""}}`:             "parameter amount: not a valid int",
		`{"event":"Book","payload":{"at":"hunter2"}}`:                       "parameter at: not a valid time.Time",
		`{"event":"Book","payload":{"at":null}}`:                            "parameter at: not a valid time.Time",
		`{"event":"Finish","payload":{"err":"hunter2"}}`:                    "parameter err: not a valid error",
		`{"event":"Seal","payload":{"box":{"secret":"hunter2"}}}`:           "parameter box: not a valid",
		`{"event":"Link","payload":{"node":{"Next":{"Colour":"hunter2"}}}}`: "parameter node: not a valid",
	} {
		ev := EventPay(5, "kept")
		err := json.Unmarshal([]byte(text), &ev)
		require.ErrorContains(t, err, want, text)
		assert.NotRegexp(t, "hunter2|777", err.Error())
		assert.Equal(t, EventPay(5, "kept"), ev)
	}
}

func TestMachineWithoutPayloads(t *testing.T) {
	text, err := json.Marshal(BareEventFlip())
	require.NoError(t, err)
	assert.JSONEq(t, `{"event":"Flip"}`, string(text))

	var ev BareEvent
	require.NoError(t, json.Unmarshal(text, &ev))
	require.Error(t, json.Unmarshal([]byte(`{"event":"Touch","payload":{"n":1}}`), &ev))
	assert.Equal(t, BareEventFlip(), ev)
}

func TestPayloadsStayOutOfLogs(t *testing.T) {
	ev := EventPay(777, "hunter2")
	step := Step{From: StateReady, Event: ev, To: StateReady}
	transition := dispatch.Transition{From: "Ready", Event: ev, To: "Ready"}
	var log bytes.Buffer
	for _, handler := range []slog.Handler{slog.NewJSONHandler(&log, nil), slog.NewTextHandler(&log, nil)} {
		for _, value := range []any{ev, &ev, step, &step, transition, &transition} {
			log.Reset()
			slog.New(handler).Info("seen", "value", value)
			_, line, _ := bytes.Cut(log.Bytes(), []byte("seen"))
			assert.Contains(t, string(line), "pay")
			assert.NotRegexp(t, "hunter2|777", string(line))
		}
	}
}
