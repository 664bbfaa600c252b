package count

import (
	"context"

	"github.com/fsmgen/fsmgen/runtime/engine"
)

const recordSize = 64 << 10

// sum adds up the counts of its share of the words, and sends them on in order.
func sum(ctx context.Context, t *engine.Task) error {
	words := newTally()
	defer words.free()
	for record, err := range t.Read(ctx, Tokenize) {
		if err != nil {
			return err
		}
		word, count, _ := cutEntry(record.Data)
		words.add(word, count)
	}
	t.Progress(0.4)
	words.sort()
	t.Progress(0.9)
	out, record := t.To(Order), []byte(nil)
	for i, e := range words.entries {
		if record = appendEntry(record, words.word(&e), e.count); len(record) >= recordSize || i == len(words.entries)-1 {
			if err := out.Write(0, record); err != nil {
				return err
			}
			record = record[:0]
		}
	}
	return nil
}
