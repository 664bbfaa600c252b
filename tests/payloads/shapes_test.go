package payloads

import (
	"encoding/json"
	"math/big"
	"net"
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyTypesThatCanLoseNothingSkipTheReadBack(t *testing.T) {
	for _, value := range []any{Cents(0), time.Time{}, Parcel{}, &Stop{}, []byte{}, map[Label][]float64{}} {
		assert.NotNil(t, fsmShapeOf(reflect.TypeOf(value), nil), "%T", value)
	}
	type clash struct {
		A int
		B int `json:"A"`
	}
	type embedding struct{ Stop }
	type tree []tree
	for _, value := range []any{
		Sealed{}, Node{}, Day{}, Stamped{}, Quoted{}, clash{}, embedding{}, tree{}, net.IP{}, json.Number(""), 1i,
		new(*int), new([]int), [1]int{}, []any{}, map[int]int{}, map[json.Number]int{},
	} {
		assert.Nil(t, fsmShapeOf(reflect.TypeOf(value), nil), "%T", value)
	}
}

func TestLossInATypeThatIsNotReadBackIsAnError(t *testing.T) {
	bad := "hunter2\xff"
	oddZone := time.Date(1900, 1, 1, 0, 0, 0, 0, time.FixedZone("AMT", 19*60+32))
	for name, parcel := range map[string]Parcel{
		"field":            {To: bad},
		"pointer":          {Note: &bad},
		"item":             {Stops: []Stop{{}, {Place: bad}}},
		"key":              {Fees: map[Label]Cents{Label(bad): 1}},
		"value in a map":   {Routes: map[string][]*Stop{"a": {nil, {Place: bad}}}},
		"seconds of zone":  {Stops: []Stop{{At: oddZone}}},
		"year of 5 digits": {Stops: []Stop{{At: time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC)}}},
	} {
		_, err := json.Marshal(EventShip(parcel, 0))
		require.ErrorContains(t, err, "parameter parcel: JSON cannot hold", name)
		assert.NotContains(t, err.Error(), "hunter2", name)
	}
	_, err := json.Marshal(EventBook(oddZone, big.Int{}, nil, nil, nil))
	assert.ErrorContains(t, err, "parameter at: JSON cannot hold")
}

func ship(text string) string { return `{"event":"Ship","payload":{"fee":1,"parcel":` + text + `}}` }

func quote(text string) string { return `{"event":"Quote","payload":{"quoted":` + text + `}}` }

func TestLoneSurrogateIsRefused(t *testing.T) {
	for text, valid := range map[string]bool{
		`"\ud800"`: false, `"\udc00\ud800"`: false, `"\ud800a"`: false, `"\ufffd\ud800"`: false, `"\\ufffd\ud800"`: false,
		`"\ud83d\ude00"`: true, `"\uFFFD"`: true, "\"\ufffd\"": true, `"\\ud800"`: true, `"\\\ufffd"`: true,
	} {
		twice, err := json.Marshal(text)
		require.NoError(t, err)
		for _, event := range []string{
			`{"event":"pay","payload":{"amount":1,"card":` + text + `}}`,
			ship(`{"to":` + text + `}`), ship(`{"Fees":{` + text + `:1}}`),
			carry(`[` + text + `]`), carry(`{` + text + `:1}`), quote(`{"Name":` + string(twice) + `}`),
		} {
			assert.Equal(t, valid, json.Unmarshal([]byte(event), new(Event)) == nil, event)
		}
	}
}

func TestQuotedNullIsRefusedWhereNullIs(t *testing.T) {
	for _, text := range []string{`{"Count":"null"}`, `{"Name":"null"}`} {
		assert.ErrorContains(t, json.Unmarshal([]byte(quote(text)), new(Event)), "parameter quoted: not a valid", text)
	}
	var ev Event
	require.NoError(t, json.Unmarshal([]byte(quote(`{"Count":"7","Limit":"null","Name":"\"null\""}`)), &ev))
	assert.Equal(t, EventQuote(Quoted{Count: 7, Name: "null"}), ev)
}
