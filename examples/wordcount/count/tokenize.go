package count

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"

	"github.com/fsmgen/fsmgen/runtime/engine"
)

var isSpace = [256]bool{' ': true, '\t': true, '\n': true, '\v': true, '\f': true, '\r': true}

// maxWordsHeld is how many different words tokenize counts before it sends them and starts again. This keeps its
// counter within the CPU's caches. A word that is sent twice is added up by sum.
const maxWordsHeld = 100_000

// tokenize is the function of the first vertex. It counts the words of one split, and sends the counts to sum.
func tokenize(ctx context.Context, t *engine.Task) error {
	var spans []span
	if err := json.Unmarshal(t.Splits(input)[0], &spans); err != nil {
		return engine.Fatal(err)
	}
	var size, done int64
	for _, s := range spans {
		size += s.End - s.Start
	}
	words := newCounter()
	defer words.free()
	buffer := make([]byte, 256<<10)
	for _, s := range spans {
		err := s.read(buffer, func(text []byte) error {
			countWords(words, text)
			done += int64(len(text))
			t.Progress(float64(done) / float64(size+1))
			if len(words.entries) > maxWordsHeld {
				return errors.Join(send(t, words), ctx.Err())
			}
			return ctx.Err()
		})
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
			return engine.Fatal(err) // A retry would not help.
		}
		if err != nil {
			return err
		}
	}
	return send(t, words)
}

// send writes each word and its count as a record, and empties the counter. The word is the record's key,
// so all counts for one word reach the same sum task.
func send(t *engine.Task, words *counter) error {
	out := t.To(Sum)
	var record []byte
	for _, e := range words.entries {
		word := words.word(e)
		record = appendEntry(record[:0], word, e.count)
		if err := out.WriteByKey(word, record); err != nil {
			return err
		}
	}
	words.reset()
	return nil
}

// countWords adds each word of text to the counter.
func countWords(words *counter, text []byte) {
	for i := 0; i < len(text); i++ {
		start := i
		for i < len(text) && !isSpace[text[i]] {
			i++
		}
		if i > start {
			words.add(text[start:i], 1)
		}
	}
}

// read calls take with the span's text, in pieces that end between words.
func (s span) read(buffer []byte, take func(text []byte) error) error {
	file, err := os.Open(string(s.Path))
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	start, err := nextWordBoundary(file, s.Start, s.End)
	if err != nil {
		return err
	}
	if s.Start > 0 && start >= s.End {
		return nil // No word begins in this span.
	}
	end := int64(math.MaxInt64)
	if !s.Last {
		end, err = nextWordBoundary(file, s.End, end)
		if err != nil {
			return err
		}
	}
	pieces := bufio.NewScanner(io.NewSectionReader(file, start, end-start))
	pieces.Buffer(buffer, math.MaxInt)
	pieces.Split(upToLastSpace)
	for pieces.Scan() {
		if err := take(pieces.Bytes()); err != nil {
			return err
		}
	}
	return pieces.Err()
}

// nextWordBoundary returns the first offset, from start up to limit, that is not in the middle of a word.
func nextWordBoundary(file *os.File, start, limit int64) (int64, error) {
	if start == 0 {
		return 0, nil
	}
	// An offset is a boundary if the byte before it is white space.
	reader := bufio.NewReader(io.NewSectionReader(file, start-1, limit-start))
	for offset := start; ; offset++ {
		b, err := reader.ReadByte()
		if errors.Is(err, io.EOF) || isSpace[b] {
			return offset, nil
		}
		if err != nil {
			return 0, err
		}
	}
}

// upToLastSpace is a bufio.SplitFunc that returns all the whole words in data as one piece.
func upToLastSpace(data []byte, atEOF bool) (advance int, piece []byte, err error) {
	end := len(data)
	for !atEOF && end > 0 && !isSpace[data[end-1]] {
		end--
	}
	if end == 0 {
		return 0, nil, nil
	}
	return end, data[:end], nil
}
