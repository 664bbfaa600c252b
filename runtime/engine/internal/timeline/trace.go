package timeline

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/fsmgen/fsmgen/runtime/model"
)

// event is an entry of the Trace Event format. A viewer shows each "thread" as a lane, and groups lanes by "process".
type event struct {
	Name     string `json:"name"`
	Category string `json:"cat,omitempty"`
	// Type is "X" for a complete span, and "M" for metadata, such as a lane's name.
	Type string `json:"ph"`
	// Start and Duration are in microseconds.
	Start    float64 `json:"ts"`
	Duration float64 `json:"dur"`
	Process  int     `json:"pid"`
	Thread   int     `json:"tid"`
	Args     any     `json:"args"`
}

// These are the Args of the events.
type (
	nameArgs struct {
		Name string `json:"name"`
	}
	phaseArgs struct {
		Outcome string `json:"outcome"`
		Error   string `json:"error,omitempty"`
	}
	attemptArgs struct {
		Task    int32  `json:"task"`
		Attempt int32  `json:"attempt"`
		Outcome string `json:"outcome"`
		Error   string `json:"error,omitempty"`
	}
	mergedArgs struct {
		Count  int     `json:"count"`
		Failed int     `json:"failed,omitempty"`
		Killed int     `json:"killed,omitempty"`
		Busy   float64 `json:"busy_us"`
	}
)

// The outcomes of spans in which nothing has ended.
const (
	running = "running"
	waiting = "waiting"
)

// WriteTrace writes the snapshot as Trace Event JSON, with one event on each line.
func (s *Snapshot) WriteTrace(w io.Writer) error {
	out := newTraceWriter(w)
	out.beginGroup("vertices")
	for id, p := range s.vertices {
		s.writePhase(out, "vertex", s.plan.Vertices[id].Name, p)
	}
	out.beginGroup("commits")
	for id, p := range s.commits {
		s.writePhase(out, "commit", s.plan.Outputs[id].String(), p)
	}
	out.beginGroup("slots")
	for i, l := range s.lanes {
		out.beginLane(fmt.Sprintf("slot %d", i))
		for _, finished := range l.spans {
			s.writeSpan(out, finished, finished.outcome())
		}
		if l.isBusy {
			s.writeSpan(out, l.spanUntil(s.takenAt), running)
		}
	}
	return out.finish()
}

func (s *Snapshot) writePhase(out *traceWriter, category, name string, p phase) {
	if !p.hasBegun {
		return
	}
	out.beginLane(name)
	if p.outcome == 0 {
		out.span(category, name, p.start, s.takenAt, phaseArgs{Outcome: running})
	} else {
		out.span(category, name, p.start, p.end, phaseArgs{Outcome: spell(p.outcome), Error: p.reason})
	}
}

// writeSpan names a span after its vertex. Viewers colour by name, so a failure or a kill gets a name of its own.
func (s *Snapshot) writeSpan(out *traceWriter, sp span, outcome string) {
	name := "several vertices"
	if sp.vertex != severalVertices {
		name = s.plan.Vertices[sp.vertex].Name
	}
	if sp.isMerged {
		args := mergedArgs{Count: sp.succeeded + sp.failed + sp.killed, Failed: sp.failed, Killed: sp.killed, Busy: microseconds(sp.busy)}
		out.span("merged", name, sp.start, sp.end, args)
		return
	}
	if sp.failed+sp.killed > 0 {
		name += " (" + outcome + ")"
	}
	out.span("attempt", name, sp.start, sp.end, attemptArgs{Task: sp.task, Attempt: sp.attempt, Outcome: outcome, Error: sp.reason})
}

// outcome says how the span of a single attempt has ended.
func (e endings) outcome() string {
	switch {
	case e.succeeded > 0:
		return spell(model.Succeeded)
	case e.failed > 0:
		return spell(model.Failed)
	case e.killed > 0:
		return spell(model.Killed)
	}
	return waiting
}

func spell(end model.End) string { return strings.ToLower(end.String()) }

func microseconds(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }

// traceWriter writes events into the lane that was begun last. Its bufio.Writer keeps the first error for finish.
type traceWriter struct {
	out *bufio.Writer
	// Groups and lanes take their ids from one counter, since a viewer may treat a thread with the id of a process as its main thread.
	lastID, group, lane int
	separator           string
}

func newTraceWriter(w io.Writer) *traceWriter {
	out := bufio.NewWriter(w)
	_, _ = out.WriteString(`{"displayTimeUnit":"ms","traceEvents":[`)
	return &traceWriter{out: out, separator: "\n"}
}

func (w *traceWriter) beginGroup(name string) {
	w.lastID++
	w.group = w.lastID
	w.write(event{Name: "process_name", Type: "M", Process: w.group, Thread: w.group, Args: nameArgs{name}})
}

func (w *traceWriter) beginLane(name string) {
	w.lastID++
	w.lane = w.lastID
	w.write(event{Name: "thread_name", Type: "M", Process: w.group, Thread: w.lane, Args: nameArgs{name}})
}

func (w *traceWriter) span(category, name string, start, end time.Duration, args any) {
	w.write(event{
		Name:     name,
		Category: category,
		Type:     "X",
		Start:    microseconds(start),
		Duration: microseconds(end - start),
		Process:  w.group,
		Thread:   w.lane,
		Args:     args,
	})
}

func (w *traceWriter) write(e event) {
	text, _ := json.Marshal(e) // Strings and finite numbers always have an encoding.
	_, _ = w.out.WriteString(w.separator)
	_, _ = w.out.Write(text)
	w.separator = ",\n"
}

func (w *traceWriter) finish() error {
	_, _ = w.out.WriteString("\n]}\n")
	return w.out.Flush()
}
