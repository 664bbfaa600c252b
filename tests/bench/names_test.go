package bench

import (
	"encoding/json"
	"math/rand/v2"
	"testing"

	"github.com/fsmgen/fsmgen/generated/vertex"
)

// BenchmarkStateNames sets states against plain strings, which are read unchecked, and ParseState against a map.
func BenchmarkStateNames(b *testing.B) {
	const n = 1 << 16
	states, names, byName := make([]vertex.State, n), make([]string, n), map[string]vertex.State{}
	for i := range states {
		states[i] = vertex.States()[rand.IntN(len(vertex.States()))]
		names[i], byName[states[i].String()] = string([]byte(states[i].String())), states[i]
	}
	text, err := json.Marshal(names)
	must(b, err)
	for _, c := range []struct {
		name         string
		ours, theirs func() error
	}{
		{"parse", func() (err error) {
			for i := 0; i < n && err == nil; i++ {
				states[i], err = vertex.ParseState(names[i])
			}
			return err
		}, func() error {
			for i, name := range names {
				states[i] = byName[name]
			}
			return nil
		}},
		{"to-JSON", func() error { _, err := json.Marshal(states); return err }, func() error { _, err := json.Marshal(names); return err }},
		{"from-JSON", func() error { return json.Unmarshal(text, &states) }, func() error { return json.Unmarshal(text, &names) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			compare(b, n, "state", "by-hand", func() { must(b, c.ours()) }, func() { must(b, c.theirs()) })
		})
	}
}
