package bench

import (
	"runtime"
	"testing"

	"github.com/fsmgen/fsmgen/examples/lease"
	"github.com/fsmgen/fsmgen/examples/paxos"
	"github.com/fsmgen/fsmgen/runtime/sim"
	"github.com/fsmgen/fsmgen/tests/protocols/backoff"
	"github.com/fsmgen/fsmgen/tests/protocols/cache"
	"github.com/fsmgen/fsmgen/tests/protocols/payment"
	"github.com/fsmgen/fsmgen/tests/protocols/peterson"
	"github.com/fsmgen/fsmgen/tests/protocols/philosophers"
	crashing "github.com/fsmgen/fsmgen/tests/protocols/recovery"
	"github.com/fsmgen/fsmgen/tests/protocols/semaphore"
	"github.com/fsmgen/fsmgen/tests/protocols/twophase"
)

func mustProve(b *testing.B, scenario sim.Scenario) (states int) {
	proof, err := sim.Search(scenario)
	must(b, err)
	if proof.Verdict != sim.Proved {
		b.Fatal(proof)
	}
	return proof.States
}

// withSharedData makes a proof treat all the machines as one, as it does if their hooks share data.
func withSharedData(scenario sim.Scenario) sim.Scenario {
	return func(w *sim.World) {
		scenario(w)
		w.Track()
	}
}

// BenchmarkProofs runs on one thread. Its memory is all that the process has taken from the system so far, so the largest case comes last.
func BenchmarkProofs(b *testing.B) {
	for _, c := range []struct {
		name     string
		scenario sim.Scenario
	}{
		{"shared/peterson-4", peterson.Scenario(4, false)},
		{"shared/backoff-4", backoff.Scenario(4, false)},
		{"shared/twophase-6", withSharedData(twophase.Scenario(6))},
		{"shared/paxos-2", withSharedData(paxos.Scenario(2, false))},
		{"shared/philosophers-5", withSharedData(philosophers.Scenario(5, false))},
		{"shared/recovery-4", crashing.Scenario(4, false)},
		{"replayed/payment-3", payment.Scenario(3, false)},
		{"apart/paxos-2", paxos.Scenario(2, false)},
		{"apart/lease-2", lease.Scenario(2, false)},
		{"apart/philosophers-5", philosophers.Scenario(5, false)},
		{"apart/semaphore-5", semaphore.Scenario(5, false)},
		{"apart/cache-3", cache.Scenario(3, false)},
		{"apart/twophase-9", twophase.Scenario(9)},
	} {
		b.Run(c.name, func(b *testing.B) {
			defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
			states := 0
			for b.Loop() {
				states = mustProve(b, c.scenario)
			}
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			b.ReportMetric(float64(states), "states")
			b.ReportMetric(float64(states*b.N)/b.Elapsed().Seconds(), "states/s")
			b.ReportMetric(float64(memory.Sys>>20), "MiB")
		})
	}
}
