//go:build unix

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// importFormat writes a machine in one of the formats that `fsmgen import` reads.
type importFormat struct {
	name, file, start, end string
	// stateStart and stateEnd surround the arcs of state %[1]d. An arc has its event in %[2]d, and its target in %[3]d.
	stateStart, arc, stateEnd string
}

var importFormats = []importFormat{
	{
		name: "looplab", file: "m.go", start: "package m\nimport \"github.com/looplab/fsm\"\nvar M = fsm.NewFSM(\"st0\", fsm.Events{\n", end: "}, nil)\n",
		arc: "{Name: \"ev%[2]d\", Src: []string{\"st%[1]d\"}, Dst: \"st%[3]d\"},\n",
	},
	{
		name: "stateless", file: "m.go", start: "package m\nimport \"github.com/qmuntal/stateless\"\nfunc f() {\nm := stateless.NewStateMachine(\"st0\")\n", end: "}\n",
		stateStart: "m.Configure(\"st%[1]d\").OnEntry(enter%[1]d)", arc: ".\nPermit(\"ev%[2]d\", \"st%[3]d\", may%[2]d)", stateEnd: "\n",
	},
	{name: "mermaid", file: "m.md", start: "```mermaid\nstateDiagram-v2\n[*] --> st0\n", end: "```\n", arc: "st%[1]d --> st%[3]d : ev%[2]d [may%[2]d] / act%[3]d\n"},
	{name: "plantuml", file: "m.puml", start: "@startuml\n[*] --> st0\n", end: "@enduml\n", arc: "st%[1]d -down-> st%[3]d : ev%[2]d [may%[2]d] / act%[3]d\n"},
	{
		name: "scxml", file: "m.scxml", start: "<scxml>\n", end: "</scxml>\n",
		stateStart: "<state id=\"st%[1]d\">\n", arc: "<transition event=\"ev%[2]d\" cond=\"may%[2]d\" target=\"st%[3]d\"/>\n", stateEnd: "</state>\n",
	},
	{
		name: "xstate", file: "m.json", start: "{\"initial\": \"st0\", \"states\": {\n", end: "\"end\": {}}}\n",
		stateStart: "\"st%[1]d\": {\"on\": {\n", arc: "\"ev%[2]d\": {\"guard\": \"may%[2]d\", \"target\": \"st%[3]d\"},\n", stateEnd: "\"quit\": \"end\"}},\n",
	},
}

// machine has five arcs from each state, and 20 events.
func (f importFormat) machine(states int) []byte {
	text := []byte(f.start)
	for s := range states {
		if f.stateStart != "" {
			text = fmt.Appendf(text, f.stateStart, s)
		}
		for i := range 5 {
			text = fmt.Appendf(text, f.arc, s, (s+4*i)%20, (s+1+7*i)%states)
		}
		text = append(text, f.stateEnd...)
	}
	return append(text, f.end...)
}

// BenchmarkImport times the whole command on a usual machine, and on two large ones.
func BenchmarkImport(b *testing.B) {
	bin := b.TempDir()
	measure(b, ".", "go", "build", "-C", "../..", "-o", bin, "./cmd/fsmgen")
	for _, format := range importFormats {
		b.Run(format.name, func(b *testing.B) {
			run := func(states int) (milliseconds float64) {
				dir := b.TempDir()
				must(b, os.WriteFile(filepath.Join(dir, format.file), format.machine(states), 0o666))
				seconds, _ := measure(b, dir, filepath.Join(bin, "fsmgen"), "import", format.file)
				return 1000 * seconds
			}
			var usual, large, growth []float64
			for b.Loop() {
				usual = append(usual, run(40))
				large = append(large, run(4000))
				growth = append(growth, large[len(large)-1]/run(400))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(usual), "ms/40")
			b.ReportMetric(median(large), "ms/4000")
			b.ReportMetric(median(growth), "growth")
		})
	}
}
