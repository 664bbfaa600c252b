package count

import (
	"context"
	"slices"

	"github.com/fsmgen/fsmgen/runtime/engine"
)

// sum adds up the counts of its share of the words, and sends them on in order.
func sum(ctx context.Context, t *engine.Task) error {
	words := newTally()
	for record, err := range t.Read(ctx, Tokenize) {
		if err != nil {
			return err
		}
		words.add(parseRecord(record.Data))
	}
	t.Progress(0.6)
	slices.SortFunc(words.entries, byRank)
	t.Progress(0.9)
	out, record := t.To(Order), []byte(nil)
	for _, e := range words.entries {
		record = e.appendRecord(record[:0])
		if err := out.Write(0, record); err != nil {
			return err
		}
	}
	return nil
}
