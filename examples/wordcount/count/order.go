package count

import (
	"bufio"
	"context"
	"strconv"

	"github.com/fsmgen/fsmgen/runtime/engine"
)

// order merges what each summing task has sorted, and writes the result.
func order(ctx context.Context, t *engine.Task) error {
	var runs [][]entry
	for record, err := range t.Read(ctx, Sum) {
		if err != nil {
			return err
		}
		for len(runs) <= int(record.From.Task.Index) {
			runs = append(runs, nil)
		}
		word, count := parseRecord(record.Data)
		runs[len(runs)-1] = append(runs[len(runs)-1], entry{string(word), count})
	}
	file, err := t.Create(output, "part-00000")
	if err != nil {
		return err
	}
	out, entries := bufio.NewWriterSize(file, 256<<10), merge(runs)
	for i, e := range entries {
		if i%4096 == 0 {
			if t.Progress(0.5 + 0.5*float64(i)/float64(len(entries))); ctx.Err() != nil {
				return ctx.Err()
			}
		}
		line := append(append(out.AvailableBuffer(), e.word...), '\t')
		if _, err := out.Write(append(strconv.AppendUint(line, e.count, 10), '\n')); err != nil {
			return err
		}
	}
	return out.Flush()
}

func merge(runs [][]entry) []entry {
	switch len(runs) {
	case 0:
		return nil
	case 1:
		return runs[0]
	}
	a, b := merge(runs[:len(runs)/2]), merge(runs[len(runs)/2:])
	merged := make([]entry, 0, len(a)+len(b))
	for len(a) > 0 && len(b) > 0 {
		if byRank(b[0], a[0]) < 0 {
			a, b = b, a
		}
		merged, a = append(merged, a[0]), a[1:]
	}
	return append(append(merged, a...), b...)
}
