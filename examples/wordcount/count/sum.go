package count

import (
	"context"

	"github.com/fsmgen/fsmgen/runtime/engine"
)

// recordSize is how many bytes of entries sum packs into one record.
const recordSize = 64 << 10

// sum is the function of the second vertex. It adds up the counts for its share of the words, and sends them on in sorted order.
func sum(ctx context.Context, t *engine.Task) error {
	words := newCounter()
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

	out := t.To(Order)
	var record []byte
	for i, e := range words.entries {
		record = appendEntry(record, words.word(e), e.count)
		if len(record) >= recordSize || i == len(words.entries)-1 {
			// Order has one task, so there is only partition 0.
			if err := out.Write(0, record); err != nil {
				return err
			}
			record = record[:0]
		}
	}
	return nil
}
