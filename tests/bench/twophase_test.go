//go:build peers

package bench

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"testing"

	"github.com/fsmgen/fsmgen/tests/protocols/twophase"
)

// BenchmarkTwoPhase has SPIN and Prove visit the same states, each on one thread. SPIN's time leaves out compiling its verifier.
func BenchmarkTwoPhase(b *testing.B) {
	if _, err := exec.LookPath("spin"); err != nil {
		b.Skip("it needs spin and cc on the PATH")
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	const participants = 7
	verifier := buildVerifier(b, participants)
	var ours, theirs int
	spinTime, ourTime, ratio := inTurns(b, func() {
		output, err := exec.Command(verifier, "-w19", "-n").Output()
		must(b, err)
		theirs, err = strconv.Atoi(string(regexp.MustCompile(`(\d+) states, stored`).FindSubmatch(output)[1]))
		must(b, err)
	}, func() {
		ours = mustProve(b, twophase.Scenario(participants))
	})
	if ours != theirs {
		b.Fatalf("Prove has %d states, and SPIN %d", ours, theirs)
	}
	b.ReportMetric(float64(ours), "states")
	b.ReportMetric(ourTime/1e6, "ms/fsmgen")
	b.ReportMetric(spinTime/1e6, "ms/spin")
	b.ReportMetric(ratio, "spin/fsmgen")
}

func buildVerifier(b *testing.B, participants int) string {
	model, err := filepath.Abs("testdata/twophase.pml")
	must(b, err)
	dir := b.TempDir()
	for _, args := range [][]string{
		{"spin", "-DN=" + strconv.Itoa(participants), "-a", model},
		{"cc", "-O2", "-DSAFETY", "-DNOREDUCE", "-DNOFAIR", "-o", "pan", "pan.c"},
	} {
		command := exec.Command(args[0], args[1:]...)
		command.Dir = dir
		if output, err := command.CombinedOutput(); err != nil {
			b.Fatalf("%s: %v\n%s", args[0], err, output)
		}
	}
	return filepath.Join(dir, "pan")
}
