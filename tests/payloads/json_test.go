package payloads

import (
	"bytes"
	"encoding/json"
	"errors"
	"log/slog"
	"math"
	"math/big"
	"net"
	"net/netip"
	"os"
	"strings"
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
		`{"event":"pay","payload":{"amount":4250,"card":"visa"}}`:        EventPay(4250, "visa"),
		`{"event":"Refund","payload":{"card":"","type":0}}`:              EventRefund("", 0),
		`{"event":"Forward","payload":{"body":null}}`:                    EventForward(nil),
		`{"event":"Forward","payload":{"body":[9007199254740993,null]}}`: EventForward(json.RawMessage(`[9007199254740993,null]`)),
		`{"event":"Carry","payload":{"value":1152921504606847000}}`:      EventCarry(float64(1 << 60)),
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
	ring := &Ring{}
	ring.next = ring
	addr := netip.MustParseAddr("fe80::1%eth0")
	midnight := time.Date(2030, 1, 2, 0, 0, 0, 0, time.FixedZone("GMT", 0))
	for name, ev := range map[string]Event{
		"empty map and skipped field": book(Line{Extras: map[string]int{}, Cache: []int{1}}),
		"monotonic clock and zone":    EventMix(Mixed{Times: []time.Time{time.Now(), midnight}}),
		"time in an unexported field": EventMix(Mixed{Days: map[string]Day{"due": {midnight}}}),
		"embedded time alone":         EventMix(Mixed{Stamped: &Stamped{Time: time.Now()}}),
		"big numbers":                 EventMix(Mixed{Float: big.NewFloat(1.5), Rat: new(big.Rat)}),
		"addresses":                   EventMix(Mixed{IP: net.IP{10, 0, 0, 1}, Addr: &addr}),
		"cycle behind a codec":        EventMix(Mixed{Ring: ring}),
		"layout of raw JSON":          EventForward(json.RawMessage(`{ "a": "<b>" }`)),
	} {
		_, err := json.Marshal(ev)
		assert.NoError(t, err, name)
	}
}

func TestOtherSpellingsThatLoseNothingAreRead(t *testing.T) {
	text := `{"branch": null, "Count": 0, "Pair": [1, 2], "Times": ["2030-01-02T03:04:05.000+00:00"], "ByID": {"01": "a"}, "Raws": [null]}`
	var ev Event
	require.NoError(t, json.Unmarshal([]byte(mix(text)), &ev))
	mixed, _ := ev.AsMix()
	assert.Equal(t, map[int]string{1: "a"}, mixed.ByID)
}

func mix(text string) string { return `{"event":"Mix","payload":{"mixed":` + text + `}}` }

func carry(text string) string { return `{"event":"Carry","payload":{"value":` + text + `}}` }

func TestValueThatJSONCannotHoldIsAnError(t *testing.T) {
	cycle := &Node{}
	cycle.Next = cycle
	for name, c := range map[string]struct {
		ev    Event
		param string
	}{
		"NaN":                            {EventMeasure(math.NaN()), "value"},
		"infinity":                       {EventMeasure(math.Inf(1)), "value"},
		"function":                       {EventCall(func() {}), "f"},
		"channel":                        {EventListen(make(Feed)), "c"},
		"cycle":                          {EventLink(cycle), "node"},
		"error":                          {EventFinish(errors.New("hunter2")), "err"},
		"error in an interface":          {EventCarry(errors.New("hunter2")), "value"},
		"integer in a map":               {EventCarry(map[string]any{"n": 1}), "value"},
		"only unexported fields":         {EventSeal(Sealed{"hunter2"}), "box"},
		"one unexported field":           {book(Line{Item: "hunter2", margin: 1}), "lines"},
		"field beside an embedded codec": {EventMix(Mixed{Stamped: &Stamped{time.Now(), "hunter2"}}), "mixed"},
		"codec that panics":              {EventMix(Mixed{Amount: &Amount{}}), "mixed"},
		"codec that rounds":              {EventMix(Mixed{Days: map[string]Day{"due": {time.Unix(1, 0)}}}), "mixed"},
		"precise big.Float":              {EventMix(Mixed{Float: new(big.Float).SetPrec(200).Sqrt(big.NewFloat(2))}), "mixed"},
		"nested nil raw JSON":            {EventMix(Mixed{Raws: []json.RawMessage{nil}}), "mixed"},
		"raw JSON that repeats a key":    {EventForward(json.RawMessage(`{"a":1,"a":2}`)), "body"},
		"Equal without a codec":          {EventMix(Mixed{Account: &Account{1, 2}}), "mixed"},
		"invalid UTF-8":                  {EventPay(1, "hunter2\xff"), "card"},
		"invalid UTF-8 in a key":         {book(Line{Extras: map[string]int{"\xff": 1}}), "lines"},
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

		`{"event":"Cancel","event":"Cancel"}`:                           "repeats a key",
		`{"event":"pay","payload":{"amount":777,"amount":1,"card":""}}`: "repeats a key",
		carry(`[{"hunter2":1,"hunter\u0032":2}]`):                       "repeats a key",
		carry("\"hunter2\xff\""):                                        "parameter value: not a valid",
		carry(`{"n":[9007199254740993]}`):                               "parameter value: not a valid",
		mix(`{"Count":777,"count":1}`):                                  "parameter mixed: not a valid",
		mix(`{"ByID":{"777":"a","0777":"b"}}`):                          "parameter mixed: not a valid",
		mix(`{"Count":null}`):                                           "parameter mixed: not a valid",
		mix(`{"Shop":null}`):                                            "parameter mixed: not a valid",
		mix(`{"Times":[null]}`):                                         "parameter mixed: not a valid",
		mix(`{"ByID":{"1":null}}`):                                      "parameter mixed: not a valid",
		mix(`{"Pair":[777]}`):                                           "parameter mixed: not a valid",
		mix(`{"Pair":[1,2,777]}`):                                       "parameter mixed: not a valid",
		mix(`{"Amount":777}`):                                           "parameter mixed: not a valid",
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

func TestMachineWithPlainPayloads(t *testing.T) {
	const text = `{"event":"Set","payload":{"name":"a","count":9007199254740993,"share":0.1,"enabled":true,"wait":5}}`
	ev := PlainEventSet("a", 1<<53+1, 0.1, true, 5)
	written, err := json.Marshal(ev)
	require.NoError(t, err)
	assert.Equal(t, text, string(written))
	var read PlainEvent
	require.NoError(t, json.Unmarshal(written, &read))
	assert.Equal(t, ev, read)

	for _, bad := range []string{"null", "1", `true,"enabled":true`} {
		assert.Error(t, json.Unmarshal([]byte(strings.Replace(text, "true", bad, 1)), &read), bad)
	}
	for _, bad := range []PlainEvent{PlainEventSet("\xff", 0, 0, false, 0), PlainEventSet("", 0, float32(math.NaN()), false, 0)} {
		_, err := json.Marshal(bad)
		assert.ErrorContains(t, err, "JSON cannot hold")
	}
}

func TestOnlyMachinesThatNeedItWalkThroughValues(t *testing.T) {
	for file, want := range map[string]bool{"bare_fsm.go": false, "plain_fsm.go": false, "payloads_fsm.go": true} {
		code, err := os.ReadFile(file)
		require.NoError(t, err)
		assert.Equal(t, want, bytes.Contains(code, []byte("reflect.Struct")), file)
	}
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
