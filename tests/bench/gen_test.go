//go:build unix

package bench

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

// randomMachine decides each pair on a line of its own, which is the most text that a table can take.
func randomMachine(states, events int) []byte {
	random := rand.New(rand.NewPCG(3, 4))
	var out bytes.Buffer
	out.WriteString("machine Big {\n\tinitial S0\n")
	for e := range events {
		fmt.Fprintf(&out, "\tevent E%d(n int)\n", e)
	}
	forms := []string{"on E%d -> S%d", "on E%d do H%[1]d -> S%d", "on E%d do C%[1]d { a -> S%d; b -> stay }", "ignore E%[1]d", "reject E%[1]d"}
	for s := range states {
		fmt.Fprintf(&out, "\tstate S%d {\n\t\ton E0 -> S%d\n", s, (s+1)%states)
		for e := 1; e < events; e++ {
			fmt.Fprintf(&out, "\t\t"+forms[random.IntN(len(forms))]+"\n", e, random.IntN(states))
		}
		out.WriteString("\t}\n")
	}
	out.WriteString("}\n")
	return out.Bytes()
}

// measure runs a command and returns its time in seconds and its peak memory in the system's unit.
func measure(b *testing.B, dir string, command ...string) (seconds, memory float64) {
	b.Helper()
	run := exec.Command(command[0], command[1:]...)
	run.Dir = dir
	start := time.Now()
	if output, err := run.CombinedOutput(); err != nil {
		b.Fatalf("%v: %v\n%s", command, err, output)
	}
	return time.Since(start).Seconds(), float64(run.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
}

// BenchmarkGen runs the command on a machine and on one with ten times the pairs.
func BenchmarkGen(b *testing.B) {
	fsmgen := buildFsmgen(b)
	generate := func(b *testing.B, states, events int) (dir string, seconds, memory float64) {
		dir = b.TempDir()
		for name, content := range map[string][]byte{"big.fsm": randomMachine(states, events), "go.mod": []byte("module big\ngo 1.22\n")} {
			if err := os.WriteFile(filepath.Join(dir, name), content, 0o666); err != nil {
				b.Fatal(err)
			}
		}
		seconds, memory = measure(b, dir, fsmgen, "gen", "--package", "big", "big.fsm")
		return dir, seconds, memory
	}
	for _, size := range [][4]int{{100, 100, 1000, 100}, {1000, 10, 1000, 100}, {300, 200, 3000, 200}} {
		b.Run(fmt.Sprintf("%dx%d-to-%dx%d", size[0], size[1], size[2], size[3]), func(b *testing.B) {
			var times, timeRatios, memories, memoryRatios, builds []float64
			for b.Loop() {
				_, smallTime, smallMemory := generate(b, size[0], size[1])
				dir, largeTime, largeMemory := generate(b, size[2], size[3])
				// Each folder is new, so the build cache cannot answer.
				build, _ := measure(b, dir, "go", "build")
				times, timeRatios, builds = append(times, largeTime), append(timeRatios, largeTime/smallTime), append(builds, build)
				memories, memoryRatios = append(memories, largeMemory/1024), append(memoryRatios, largeMemory/smallMemory)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(times), "s/gen")
			b.ReportMetric(median(builds), "s/build")
			b.ReportMetric(median(memories), "MiB/gen")
			b.ReportMetric(median(timeRatios), "time-ratio")
			b.ReportMetric(median(memoryRatios), "memory-ratio")
		})
	}
}

// regionsMachine has regions of eight states. Each has an event of its own, and one event moves them all.
func regionsMachine(regions int) []byte {
	var out bytes.Buffer
	out.WriteString("parallel machine Big {\n\tevent Tick\n")
	for r := range regions {
		fmt.Fprintf(&out, "\tevent E%d\n\tstate R%[1]d {\n\t\tinitial R%[1]dS0\n", r)
		for s := range 8 {
			fmt.Fprintf(&out, "\t\tstate R%dS%d { enter H%[1]d; on E%[1]d, Tick -> R%[1]dS%[3]d }\n", r, s, (s+1)%8)
		}
		out.WriteString("\t}\n")
	}
	out.WriteString("}\n")
	return out.Bytes()
}

// BenchmarkGenRegions shows that the code grows with the sum of the regions.
func BenchmarkGenRegions(b *testing.B) {
	fsmgen := buildFsmgen(b)
	for _, regions := range []int{6, 12, 18} {
		b.Run(fmt.Sprint(regions), func(b *testing.B) {
			dir := b.TempDir()
			if err := os.WriteFile(filepath.Join(dir, "big.fsm"), regionsMachine(regions), 0o666); err != nil {
				b.Fatal(err)
			}
			var times []float64
			for b.Loop() {
				seconds, _ := measure(b, dir, fsmgen, "gen", "--package", "big", "big.fsm")
				times = append(times, seconds)
			}
			code, err := os.ReadFile(filepath.Join(dir, "big_fsm.go"))
			if err != nil {
				b.Fatal(err)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(times), "s/gen")
			b.ReportMetric(float64(bytes.Count(code, []byte("\n"))), "lines")
		})
	}
}
