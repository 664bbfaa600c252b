//go:build unix

package bench

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sourcegraph/jsonrpc2"
)

func buildFsmgen(b *testing.B) string {
	fsmgen := filepath.Join(b.TempDir(), "fsmgen")
	measure(b, ".", "go", "build", "-o", fsmgen, "github.com/fsmgen/fsmgen/cmd/fsmgen")
	return fsmgen
}

type object = map[string]any

// typist has one document open in a real server.
type typist struct {
	b     *testing.B
	conn  *jsonrpc2.Conn
	found chan int
	// at is just after the name of the initial state.
	line, column int
	typed        bool
}

func (t *typist) Handle(_ context.Context, _ *jsonrpc2.Conn, request *jsonrpc2.Request) {
	var message struct{ Diagnostics []json.RawMessage }
	_ = json.Unmarshal(*request.Params, &message) // The count would then be wrong.
	t.found <- len(message.Diagnostics)
}

func newTypist(b *testing.B, fsmgen string, content []byte) *typist {
	server := exec.Command(fsmgen, "lsp")
	in, err := server.StdinPipe()
	must(b, err)
	out, err := server.StdoutPipe()
	must(b, err)
	must(b, server.Start())
	lines := strings.Split(string(content), "\n")
	t := &typist{b: b, found: make(chan int, 1), line: slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, "\tinitial ") })}
	t.column = len(lines[t.line])
	t.conn = jsonrpc2.NewConn(context.Background(), jsonrpc2.NewBufferedStream(struct {
		io.Reader
		io.WriteCloser
	}{out, in}, jsonrpc2.VSCodeObjectCodec{}), t)
	b.Cleanup(func() { _, _ = in.Close(), server.Wait() })
	must(b, t.conn.Call(b.Context(), "initialize", object{}, nil))
	must(b, t.conn.Notify(b.Context(), "textDocument/didOpen", object{"textDocument": object{"uri": "file:///m.fsm", "text": string(content)}}))
	<-t.found
	return t
}

func (t *typist) position(column int) object { return object{"line": t.line, "character": column} }

// press misspells the initial state or mends it, and returns the milliseconds until the diagnostics come.
func (t *typist) press() float64 {
	text, end, want := "x", t.column, 1
	t.typed = !t.typed
	if !t.typed {
		text, end, want = "", end+1, 0
	}
	start := time.Now()
	must(t.b, t.conn.Notify(t.b.Context(), "textDocument/didChange", object{"textDocument": object{"uri": "file:///m.fsm"},
		"contentChanges": []object{{"range": object{"start": t.position(t.column), "end": t.position(end)}, "text": text}}}))
	if found := <-t.found; found != want {
		t.b.Fatalf("%d diagnostics, not %d", found, want)
	}
	return time.Since(start).Seconds() * 1000
}

// round is two key presses, with one of each question after the second.
func (t *typist) round() (edit, questions float64) {
	edit = (t.press() + t.press()) / 2
	start := time.Now()
	for _, method := range []string{"completion", "hover", "definition", "references", "documentSymbol", "formatting"} {
		must(t.b, t.conn.Call(t.b.Context(), "textDocument/"+method, object{"textDocument": object{"uri": "file:///m.fsm"}, "position": t.position(t.column)}, nil))
	}
	return edit, time.Since(start).Seconds() * 1000
}

func BenchmarkKeyPress(b *testing.B) {
	content, err := os.ReadFile("../../machines/vertex.fsm")
	must(b, err)
	t := newTypist(b, buildFsmgen(b), content)
	var times []float64
	for b.Loop() {
		times = append(times, t.press())
	}
	slices.Sort(times)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(times), "ms/median")
	b.ReportMetric(times[len(times)*99/100], "ms/99th")
	b.ReportMetric(times[len(times)*99/100]/(1000.0/60), "99th/frame")
}

// BenchmarkEditing sets a machine against one with ten times the lines.
func BenchmarkEditing(b *testing.B) {
	fsmgen := buildFsmgen(b)
	for name, states := range map[string]int{"500-to-5000-lines": 10, "10000-to-100000-lines": 200} {
		b.Run(name, func(b *testing.B) {
			var rounds []func() [2]float64
			for _, content := range [][]byte{randomMachine(states, 50), randomMachine(10*states, 50)} {
				t := newTypist(b, fsmgen, content)
				rounds = append(rounds, func() [2]float64 {
					edit, questions := t.round()
					return [2]float64{edit, questions}
				})
			}
			var times, ratios [2][]float64
			for b.Loop() {
				small, large := rounds[0](), rounds[1]()
				for i := range times {
					times[i], ratios[i] = append(times[i], large[i]), append(ratios[i], large[i]/small[i])
				}
			}
			b.ReportMetric(0, "ns/op")
			for i, what := range []string{"edit", "questions"} {
				b.ReportMetric(median(times[i]), "ms/"+what)
				b.ReportMetric(median(ratios[i]), what+"-ratio")
			}
		})
	}
}
