package count

import (
	"context"
	"encoding/json"
)

// Splits aim at a number, within these sizes.
const (
	wantedSplits = 16
	minSplitSize = 64 << 10
	maxSplitSize = 32 << 20
	// openCost makes many small files count for the work that they are.
	openCost = 1 << 10
)

// span is the words that begin in a part of a file. A split is a list of them.
type span struct {
	// Path is bytes, since JSON would change a name that is not UTF-8.
	Path       []byte
	Start, End int64
	// Last runs to the end of the file, whatever size that was said to have.
	Last bool
}

func (j Job) splits(ctx context.Context) (splits [][]byte, err error) {
	files, err := j.listFiles(ctx)
	if err != nil {
		return nil, err
	}
	for _, spans := range cut(files) {
		split, err := json.Marshal(spans)
		if err != nil {
			return nil, err
		}
		splits = append(splits, split)
	}
	return splits, nil
}

func cut(files []file) (splits [][]span) {
	var total, room int64
	for _, f := range files {
		total += f.Size() + openCost
	}
	size := min(max((total+wantedSplits-1)/wantedSplits, minSplitSize), maxSplitSize)
	for _, f := range files {
		for s := (span{Path: []byte(f.path)}); !s.Last; s.Start = s.End {
			if room <= 0 {
				splits, room = append(splits, nil), size
			}
			s.End = min(s.Start+room, f.Size())
			s.Last, room = s.End == f.Size(), room-(s.End-s.Start)-openCost
			splits[len(splits)-1] = append(splits[len(splits)-1], s)
		}
	}
	return splits
}
