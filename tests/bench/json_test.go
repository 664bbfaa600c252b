package bench

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/fsmgen/fsmgen/tests/bench/till"
	"github.com/fsmgen/fsmgen/tests/bench/toggle"
)

// BenchmarkEventJSON sets events against plain structs that give the same bytes, and are written and read unchecked.
func BenchmarkEventJSON(b *testing.B) {
	type (
		bare struct {
			Event string `json:"event"`
		}
		pay[Amount, Card any] struct {
			Amount Amount `json:"amount"`
			Card   Card   `json:"card"`
		}
		weigh struct {
			Kilos float64 `json:"kilos"`
			Count uint    `json:"count"`
			Loose bool    `json:"loose"`
		}
		book struct {
			At time.Time `json:"at"`
		}
		sell struct {
			Basket till.Basket `json:"basket"`
		}
		note struct {
			Text string `json:"text"`
		}
		annotate struct {
			Extra any `json:"extra"`
		}
	)
	at := time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)
	basket := till.Basket{Customer: "Ada", Items: []string{"tea", "milk", "bread"}, Prices: map[string]int{"tea": 350, "milk": 120, "bread": 280}}
	text := strings.Repeat("sixteen letters ", 64)
	lines := strings.Repeat(text[:63]+"\n", 16)
	extra := map[string]any{"table": 7.0, "tags": []any{"window", "quiet"}}

	compareJSON(b, "bare-machine", toggle.EventFlip(), bare{"Flip"})
	compareJSON(b, "no-payload", till.EventCancel(), bare{"Cancel"})
	compareJSON(b, "basic", till.EventPay(4250, "visa"), envelope("Pay", pay[int64, string]{4250, "visa"}))
	compareJSON(b, "named", till.EventRefund(4250, "visa"), envelope("Refund", pay[till.Cents, till.Card]{4250, "visa"}))
	compareJSON(b, "float-uint-bool", till.EventWeigh(1.25, 3, true), envelope("Weigh", weigh{1.25, 3, true}))
	compareJSON(b, "time", till.EventBook(at), envelope("Book", book{at}))
	compareJSON(b, "struct", till.EventSell(basket), envelope("Sell", sell{basket}))
	compareJSON(b, "1KB", till.EventNote(text), envelope("Note", note{text}))
	compareJSON(b, "1KB-escaped", till.EventNote(lines), envelope("Note", note{lines}))
	compareJSON(b, "any", till.EventAnnotate(extra), envelope("Annotate", annotate{extra}))
}

type plainEvent[P any] struct {
	Event   string `json:"event"`
	Payload P      `json:"payload"`
}

func envelope[P any](name string, payload P) plainEvent[P] { return plainEvent[P]{name, payload} }

// idleCodec has JSON methods that do no work. Its time is what encoding/json spends on any type that has such methods.
type idleCodec struct{ data []byte }

func (c *idleCodec) MarshalJSON() ([]byte, error) { return c.data, nil }
func (c *idleCodec) UnmarshalJSON([]byte) error   { return nil }

// compareJSON times an event through encoding/json, its methods called directly, and an idleCodec, each against the plain struct.
func compareJSON[E json.Marshaler, P any, Pointer interface {
	*E
	json.Unmarshaler
}](b *testing.B, name string, ev E, plain P) {
	data, err := json.Marshal(ev)
	must(b, err)
	if want, _ := json.Marshal(plain); !bytes.Equal(data, want) {
		b.Fatalf("the event gives %s, and the struct %s", data, want)
	}
	idle := &idleCodec{data}
	writePlain := func() error { _, err := json.Marshal(plain); return err }
	readPlain := func() error { return json.Unmarshal(data, new(P)) }
	for _, c := range []struct {
		name         string
		ours, theirs func() error
	}{
		{"write", func() error { _, err := json.Marshal(ev); return err }, writePlain},
		{"write-idle", func() error { _, err := json.Marshal(idle); return err }, writePlain},
		{"write-direct", func() error { _, err := ev.MarshalJSON(); return err }, writePlain},
		{"read", func() error { return json.Unmarshal(data, new(E)) }, readPlain},
		{"read-idle", func() error { return json.Unmarshal(data, idle) }, readPlain},
		{"read-direct", func() error { return Pointer(new(E)).UnmarshalJSON(data) }, readPlain},
	} {
		const n = 2000
		b.Run(name+"/"+c.name, func(b *testing.B) {
			repeat := func(once func() error) func() {
				return func() {
					for range n {
						if err := once(); err != nil {
							b.Fatal(err)
						}
					}
				}
			}
			compare(b, n, "event", "struct", repeat(c.ours), repeat(c.theirs))
		})
	}
}
