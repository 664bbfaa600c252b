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

// maxWordsHeld keeps the tally within the caches. The summing tasks add up a word that is sent twice.
const maxWordsHeld = 100_000

// tokenize counts the words of one split, and sends each with its count to the task that sums that word.
func tokenize(ctx context.Context, t *engine.Task) error {
	var spans []span
	if err := json.Unmarshal(t.Splits(input)[0], &spans); err != nil {
		return engine.Fatal(err)
	}
	var size, done int64
	for _, s := range spans {
		size += s.End - s.Start
	}
	words, buffer := newTally(), make([]byte, 256<<10)
	defer words.free()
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
			return engine.Fatal(err)
		} else if err != nil {
			return err
		}
	}
	return send(t, words)
}

func send(t *engine.Task, words *tally) error {
	out, record := t.To(Sum), []byte(nil)
	for _, e := range words.entries {
		word := words.word(&e)
		record = appendEntry(record[:0], word, e.count)
		if err := out.WriteByKey(word, record); err != nil {
			return err
		}
	}
	words.reset()
	return nil
}

func countWords(words *tally, text []byte) {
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

// read gives the span's text in pieces that end between words.
func (s span) read(buffer []byte, take func(text []byte) error) error {
	file, err := os.Open(string(s.Path))
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	start, err := nextGap(file, s.Start, s.End)
	if err != nil || start >= s.End && s.Start > 0 {
		return err
	}
	end := int64(math.MaxInt64)
	if !s.Last {
		if end, err = nextGap(file, s.End, end); err != nil {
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

// nextGap returns the first place, from at up to limit, that is not inside a word.
func nextGap(file *os.File, at, limit int64) (int64, error) {
	if at == 0 {
		return 0, nil
	}
	bytes := bufio.NewReader(io.NewSectionReader(file, at-1, limit-at))
	for ; ; at++ {
		if b, err := bytes.ReadByte(); errors.Is(err, io.EOF) || isSpace[b] {
			return at, nil
		} else if err != nil {
			return 0, err
		}
	}
}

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
