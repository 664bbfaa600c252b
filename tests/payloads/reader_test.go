package payloads

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

var seeds = []string{
	`{"event":"Cancel"}`,
	`{"event":"Flip"}`,
	` { "payload" : { } , "event" : "Touch" } `,
	`{"event":"pay","payload":{"amount":-4250,"card":"vi\"sa\\"}}`,
	"{\n\t\"payload\": {\"card\": \"é\\u00e9\\ud83d\\ude00\", \"amount\": 0},\r\n\t\"event\": \"charge\"\n}",
	`{"event":"Measure","payload":{"value":1.5e3}}`,
	`{"event":"Set","payload":{"name":"a,b:}","count":10,"share":0.1,"enabled":true,"wait":5}}`,
	`{"event":"Carry","payload":{"value":{"a":[1.5,"]",null],"b":{"a":true}}}}`,
	`{"event":"Ship","payload":{"fee":1,"parcel":{"to":"<a>","weight":2.5,"Fragile":true,"Floor":-128,"Boxes":[1,65535],"Photo":"AQ==","Note":"n"}}}`,
	`{"event":"Ship","payload":{"fee":1,"parcel":{"Stops":[{"At":"2030-01-02T03:04:05+01:00","Place":"p"},{}],"Fees":{"a":1,"b":2}}}}`,
	`{"event":"Ship","payload":{"fee":1,"parcel":{"Photo":[1,2],"Boxes":[],"Fees":{},"Routes":{"a":[null,{"Place":"p"}],"b":null}}}}`,
}

// splices are what a mutation puts into a seed.
var splices = []string{
	"", " ", "\n", "\v", "\u00a0", "\x00", "\xff", "\ufffd", `"`, `\`, `\\`, `\"`, `\u0061`, `\ud800`, `\uFFFD`, ",", ":", "{", "}", "[", "]",
	"0", "1", "-", "+", ".", "e", "_", "128", "1e40", "9223372036854775808", "null", "true", "{}", "[]", `""`, `"a"`, `"To"`, `"Cache"`,
	`"a":1,`, `"fee":1,`, `"to":"",`, `"event":"Flip",`, `"payload":null,`,
}

var tokenPattern = regexp.MustCompile(`"(\\.|[^"\\])*"|[\w.+-]+|\S`)

// mutate replaces up to three tokens or short runs of bytes.
func mutate(random *rand.Rand, text string) string {
	for range 1 + random.IntN(3) {
		start := random.IntN(len(text) + 1)
		end := min(len(text), start+random.IntN(3))
		if tokens := tokenPattern.FindAllStringIndex(text, -1); len(tokens) > 0 && random.IntN(2) == 0 {
			token := tokens[random.IntN(len(tokens))]
			start = token[0]
			end = token[random.IntN(2)]
		}
		text = text[:start] + splices[random.IntN(len(splices))] + text[end:]
	}
	return text
}

// repeatsKey reads one valid value, and reports whether an object in it has a key twice.
func repeatsKey(decoder *json.Decoder) bool {
	opening, _ := decoder.Token()
	if opening != json.Delim('{') && opening != json.Delim('[') {
		return false
	}
	var keys []json.Token
	for decoder.More() {
		if opening == json.Delim('{') {
			key, _ := decoder.Token()
			if slices.Contains(keys, key) {
				return true
			}
			keys = append(keys, key)
		}
		if repeats := repeatsKey(decoder); repeats {
			return true
		}
	}
	_, _ = decoder.Token()
	return false
}

// event is the event of any machine.
type event interface {
	json.Marshaler
	String() string
	Payload() []any
}

// readWithLibrary leaves all parsing to encoding/json. blanks has an event of each kind by its stored names.
// It returns the blank that the data names, and the payload as Event.Payload gives it.
func readWithLibrary(data []byte, blanks map[string]event) (blank event, pairs []any, ok bool) {
	var object, payload map[string]json.RawMessage
	var name string
	if json.Unmarshal(data, &object) != nil || json.Unmarshal(object["event"], &name) != nil || blanks[name] == nil {
		return nil, nil, false
	}
	if text, has := object["payload"]; has && json.Unmarshal(text, &payload) != nil {
		return nil, nil, false
	}
	delete(object, "event")
	delete(object, "payload")
	pairs = blanks[name].Payload()
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if len(object) > 0 || 2*len(payload) != len(pairs) || repeatsKey(decoder) {
		return nil, nil, false
	}
	for i := 0; i < len(pairs); i += 2 {
		value := reflect.ValueOf(new(any)).Elem()
		if pairs[i+1] != nil {
			value = reflect.New(reflect.TypeOf(pairs[i+1])).Elem()
		}
		// This decodes with encoding/json whatever the type, and then applies the stricter rules.
		if ok := fsmDecodeChecked(string(payload[pairs[i].(string)]), value); !ok {
			return nil, nil, false
		}
		pairs[i+1] = value.Interface()
	}
	return blanks[name], pairs, true
}

func TestReaderAgreesWithEncodingJSON(t *testing.T) {
	t.Run("complex", func(t *testing.T) {
		compareReaders[Event](t, map[string]event{
			"Cancel": EventCancel(), "pay": EventPay(0, ""), "charge": EventPay(0, ""),
			"Measure": EventMeasure(0), "Carry": EventCarry(nil), "Ship": EventShip(Parcel{}, 0),
		})
	})
	t.Run("plain", func(t *testing.T) {
		compareReaders[PlainEvent](t, map[string]event{"Set": PlainEventSet("", 0, 0, false, 0)})
	})
	t.Run("bare", func(t *testing.T) {
		compareReaders[BareEvent](t, map[string]event{"Flip": BareEventFlip(), "Touch": BareEventTouch()})
	})
}

// compareReaders calls UnmarshalJSON directly, so that no check by encoding/json comes before it.
func compareReaders[E event, Pointer interface {
	*E
	json.Unmarshaler
}](t *testing.T, blanks map[string]event) {
	const rounds = 20_000
	own := slices.DeleteFunc(slices.Clone(seeds), func(seed string) bool {
		_, _, ok := readWithLibrary([]byte(seed), blanks)
		return !ok
	})
	random := rand.New(rand.NewPCG(1, 2))
	accepted := 0
	for range rounds {
		data := []byte(mutate(random, own[random.IntN(len(own))]))
		var ev E
		err := Pointer(&ev).UnmarshalJSON(data)
		blank, pairs, ok := readWithLibrary(data, blanks)
		require.Equal(t, ok, err == nil, "%q: %v", data, err)
		if !ok {
			require.Zero(t, ev, "%q", data)
			continue
		}
		accepted++
		require.Equal(t, blank.String(), ev.String(), "%q", data)
		require.Equal(t, pairs, ev.Payload(), "%q", data)

		written, err := ev.MarshalJSON()
		require.NoError(t, err, "%q", data)
		for i := 0; i < len(pairs); i += 2 {
			want, err := json.Marshal(pairs[i+1])
			require.NoError(t, err)
			require.Contains(t, string(written), `"`+pairs[i].(string)+`":`+string(want))
		}
	}
	require.Greater(t, accepted, rounds/100, "too few mutants are valid for their values to be compared")
}
