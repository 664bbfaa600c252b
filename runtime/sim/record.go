package sim

import (
	"bytes"
	"compress/flate"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"io"
	"time"

	"github.com/fsmgen/fsmgen/runtime/sim/internal/order"
)

// record is the choices that a run has made, from which it can be replayed.
type record struct {
	moves   []order.Move
	numbers []int
	// sendsLate is for the run's order.State.
	sendsLate bool
	// If lap is not 0, the moves from cycleStart on are laps of that length, round a cycle that could go on for ever.
	cycleStart, lap int
	// shape is a checksum of how much was waiting in those laps, or 0 before their first run. With other work waiting, they might not be fair.
	shape uint32
}

// maxRecord bounds the bytes that a token may unpack to.
const maxRecord = 64 << 20

// token returns the record as text that is safe in a shell. It is for one version of the simulator, and is not meant to be stored.
func (r record) token() string {
	numbers := []int{0, r.cycleStart, r.lap, int(r.shape), len(r.numbers)}
	if r.sendsLate {
		numbers[0] = 1
	}
	var data []byte
	put := func(n int64) { data = binary.AppendVarint(data, n) }
	for _, n := range append(numbers, r.numbers...) {
		put(int64(n))
	}
	for _, m := range r.moves {
		put(int64(m.Kind))
		switch m.Kind {
		case order.Job:
			put(int64(m.Action.Kind))
			put(int64(m.Action.Machine))
			put(int64(m.Action.ID))
		case order.Send, order.Duplicate, order.Drop:
			put(int64(m.Channel))
			put(int64(m.Index))
		case order.Advance, order.Pass:
			put(int64(m.Wait))
		}
	}
	// None of these calls can fail on a buffer.
	var packed bytes.Buffer
	packer, _ := flate.NewWriter(&packed, flate.BestCompression)
	_, _ = packer.Write(data)
	_ = packer.Close()
	return base64.RawURLEncoding.EncodeToString(packed.Bytes())
}

var errBadToken = errors.New("it is not the whole of what a failure has printed")

func parseToken(token string) (record, error) {
	packed, err := base64.RawURLEncoding.DecodeString(token)
	if err != nil {
		return record{}, errBadToken
	}
	data, err := io.ReadAll(io.LimitReader(flate.NewReader(bytes.NewReader(packed)), maxRecord))
	rest := bytes.NewReader(data)
	get := func() int64 {
		n, readErr := binary.ReadVarint(rest)
		err = errors.Join(err, readErr)
		return n
	}

	r := record{sendsLate: get() == 1, cycleStart: int(get()), lap: int(get()), shape: uint32(get())}
	for count := get(); count > 0 && err == nil; count-- {
		r.numbers = append(r.numbers, max(int(get()), 0))
	}
	for rest.Len() > 0 && err == nil {
		m := order.Move{Kind: order.MoveKind(get())}
		switch m.Kind {
		case order.Job:
			m.Action = order.Action{Kind: order.ActionKind(get()), Machine: int32(get()), ID: int32(get())}
		case order.Send, order.Duplicate, order.Drop:
			m.Channel = max(int32(get()), 1)
			m.Index = int32(get())
		case order.Advance, order.Pass:
			m.Wait = time.Duration(get())
		}
		r.moves = append(r.moves, m)
	}
	if err != nil {
		return record{}, errBadToken
	}
	return r, nil
}
