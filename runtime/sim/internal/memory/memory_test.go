package memory

import (
	"container/list"
	"io"
	"log/slog"
	"math/big"
	"os"
	"reflect"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type cell struct {
	n    int
	next *cell
}

// everything has a field of each kind.
type everything struct {
	flag     bool
	text     string
	numbers  []int
	cells    [2]cell
	a, b     *cell
	inner    *cell
	byName   map[string][]int
	byCell   map[*cell]bool
	boxed    any
	err      error
	atomic   atomic.Pointer[cell]
	when     time.Time
	big      *big.Int
	list     *list.List
	function func()

	mu     sync.Mutex
	logger *slog.Logger
	tagged int `sim:"-"`
}

func newEverything() *everything {
	shared := &cell{n: 1}
	shared.next = shared
	e := &everything{
		text: "a", numbers: append(make([]int, 0, 8), 1), a: shared, b: shared, boxed: cell{n: 2}, err: io.EOF, big: big.NewInt(5), list: list.New(),
		byName: map[string][]int{"x": {1}, "y": {2}, "z": nil}, byCell: map[*cell]bool{{n: 3}: true, {n: 4}: false},
	}
	e.atomic.Store(&cell{n: 5})
	e.inner = &e.cells[0]
	return e
}

var changes = map[string]func(*everything){
	"a flag":               func(e *everything) { e.flag = true },
	"a text":               func(e *everything) { e.text += "b" },
	"an element":           func(e *everything) { e.numbers[0]++ },
	"a length":             func(e *everything) { e.numbers = append(e.numbers, 0) },
	"an array":             func(e *everything) { e.cells[1].next = e.a },
	"a target":             func(e *everything) { e.a.n++ },
	"which are the same":   func(e *everything) { e.b = &cell{1, e.a} },
	"a map's key":          func(e *everything) { e.byName["w"] = nil },
	"a map's value":        func(e *everything) { e.byName["z"] = []int{0} },
	"inside a map's value": func(e *everything) { e.byName["x"][0]++ },
	"a map's size":         func(e *everything) { clear(e.byCell) },
	"an interface's value": func(e *everything) { e.boxed = cell{n: 9} },
	"an interface's type":  func(e *everything) { e.boxed = &cell{n: 2} },
	"an error":             func(e *everything) { e.err = io.ErrUnexpectedEOF },
	"an atomic's target":   func(e *everything) { e.atomic.Load().n++ },
	"a time":               func(e *everything) { e.when = e.when.Add(1) },
	"a big number":         func(e *everything) { e.big.Lsh(e.big, 100) },
	"a list":               func(e *everything) { e.list.PushBack(1) },
	"a lock":               func(e *everything) { e.mu.TryLock() },
	"a place in an array":  func(e *everything) { e.inner = &e.cells[1] },
	"a function":           func(e *everything) { e.function = runtime.GC },
}

func newReader() *Reader { return NewReader(func(reflect.Type) Treatment { return Read }) }

func fingerprint[T any](r *Reader, pointer *T) Fingerprint {
	r.Reset()
	r.Variable(reflect.ValueOf(pointer))
	return r.Fingerprint()
}

func TestEachChangeShowsAndIsUndone(t *testing.T) {
	r := newReader()
	want := fingerprint(r, newEverything())
	seen := map[Fingerprint]string{want: "nothing"}
	for name, change := range changes {
		e := newEverything()
		require.Equal(t, want, fingerprint(r, e), "equal data at other addresses")
		before, _ := r.Save(nil)
		change(e)
		changed := fingerprint(r, e)
		require.NotContains(t, seen, changed, name)
		seen[changed] = name
		after, _ := r.Save(before)

		before.Restore(nil)
		runtime.GC()
		assert.Equal(t, want, fingerprint(r, e), name)
		after.Restore(before)
		assert.Equal(t, changed, fingerprint(r, e), name)
	}
}

func TestWhatIsLeftOutDoesNotShow(t *testing.T) {
	r := newReader()
	e := newEverything()
	r.Excluded = []reflect.Value{reflect.ValueOf(&e.numbers), reflect.ValueOf(e.a)}
	want := fingerprint(r, e)
	e.logger = slog.Default()
	e.tagged++
	e.numbers = nil
	e.a.n++
	assert.Equal(t, want, fingerprint(r, e))
	assert.Empty(t, r.Hidden)
}

func TestLongChainsAndLargeMapsAreRead(t *testing.T) {
	build := func() *map[*cell]*cell {
		var chain *cell
		all := map[*cell]*cell{}
		for n := range 300 {
			chain = &cell{n, chain}
			all[chain] = chain.next
		}
		return &all
	}
	r := newReader()
	assert.Equal(t, fingerprint(r, build()), fingerprint(r, build()))
	assert.Equal(t, 302, r.Objects())
}

func TestWhatCannotBeReadIsNoted(t *testing.T) {
	r := newReader()
	fingerprint(r, &struct{ out io.Writer }{os.Stdout})
	assert.Contains(t, r.Hidden, "*os.File")

	loop := make([]any, 1)
	loop[0] = loop
	fingerprint(r, &loop)
	assert.Equal(t, "a slice that contains itself", r.Hidden)

	c := make(chan struct{})
	open := fingerprint(r, &c)
	assert.True(t, r.HasChannels)
	close(c)
	assert.NotEqual(t, open, fingerprint(r, &c))
	assert.False(t, r.HasChannels)
}

func TestCloneSharesNothingButErrors(t *testing.T) {
	r := newReader()
	for name, change := range changes {
		original := newEverything()
		clone := Clone(r, original, func(same Address) Address { return same })
		want := fingerprint(r, clone)
		change(original)
		assert.Equal(t, want, fingerprint(r, clone), name)
		assert.Same(t, io.EOF, clone.err)
	}
}
