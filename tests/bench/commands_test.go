//go:build unix

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// inheritedMachine has its rules in the machine itself, so that little text makes many arcs.
func inheritedMachine(states, events int) []byte {
	text := []byte("machine Big {\n\tinitial S0\n\tevent E0\n")
	for e := 1; e < events; e++ {
		text = fmt.Appendf(text, "\tevent E%d\n\ton E%[1]d do H%[1]d -> S%d\n", e, 7*e%states)
	}
	for s := range states {
		text = fmt.Appendf(text, "\tstate S%d { on E0 -> S%d }\n", s, (s+1)%states)
	}
	return append(text, "}\n"...)
}

// BenchmarkCommands runs each on a machine, and on one with ten times the states.
func BenchmarkCommands(b *testing.B) {
	bin := b.TempDir()
	measure(b, ".", "go", "build", "-C", "../..", "-o", bin, "./cmd/...")
	vertex, err := os.ReadFile("../../machines/vertex.fsm")
	must(b, err)
	for _, command := range []string{
		"fsmgen check m.fsm", "fsmgen gen --package m m.fsm", "fsmgen scaffold --package m m.fsm", "fsmgen table m.fsm",
		"fsmgen fmt m.fsm", "fsmgen fix m.fsm", "fsmgen diff m.fsm m.fsm", "fsmdraw -o m.mmd m.fsm", "fsmdraw -o m.html m.fsm",
	} {
		words := strings.Fields(filepath.Join(bin, command))
		run := func(b *testing.B, content []byte) (seconds float64) {
			if words[1] == "fix" {
				content = []byte(strings.Replace(string(content), "\tinitial ", "\tevent Added\n\tinitial ", 1))
			}
			dir := b.TempDir()
			must(b, os.WriteFile(filepath.Join(dir, "m.fsm"), content, 0o666))
			seconds, _ = measure(b, dir, words...)
			return seconds
		}
		b.Run(strings.TrimSuffix(command, " m.fsm"), func(b *testing.B) {
			figures := map[string][]float64{}
			add := func(unit string, value float64) { figures[unit] = append(figures[unit], value) }
			for b.Loop() {
				add("ms/vertex", 1000*run(b, vertex))
				for shape, sizes := range map[string][2][]byte{
					"spelled":   {randomMachine(100, 100), randomMachine(1000, 100)},
					"inherited": {inheritedMachine(400, 240), inheritedMachine(4000, 240)},
				} {
					small, large := run(b, sizes[0]), run(b, sizes[1])
					add("s/"+shape, large)
					add(shape+"-ratio", large/small)
				}
			}
			b.ReportMetric(0, "ns/op")
			for unit, values := range figures {
				b.ReportMetric(median(values), unit)
			}
		})
	}
}
