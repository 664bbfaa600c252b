package sim

import (
	"errors"
	"fmt"
	"time"

	"github.com/fsmgen/fsmgen/runtime/sim/internal/search"
)

// Verdict is how a proof has ended.
type Verdict string

// These are the verdicts.
const (
	// Proved means that no run of the scenario goes wrong.
	Proved Verdict = "proved"
	// Refuted means that one does.
	Refuted Verdict = "refuted"
	// Undecided means that none has been found to, but that some have not been tried.
	Undecided Verdict = "undecided"
)

// Proof is what a search of all the states has found.
type Proof struct {
	Verdict Verdict
	// States counts the different states that were found.
	States int
	// Failure is set if the verdict is Refuted.
	Failure *Failure
	// If the verdict is Undecided, Reason names the limit that was reached, or
	// what was hidden from the search. Covered then says what has been checked.
	Reason, Covered string
	// Untaken and Reached are as in a Report. After a proof, no run can take an arc in Untaken.
	Untaken []Arc
	Reached map[Pair]bool
}

func (p Proof) String() string {
	switch p.Verdict {
	case Proved:
		return fmt.Sprintf("proved: %d states%s", p.States, describeUntaken(p.Untaken))
	case Refuted:
		return "refuted: " + p.Failure.Error()
	case Undecided:
		return fmt.Sprintf("undecided: %s\nNothing went wrong in %s.", p.Reason, p.Covered)
	}
	return "no verdict"
}

// Progress is how far a proof has got.
type Progress struct {
	// States counts those that have been found, and Waiting those of them that have yet to be searched.
	States, Waiting int
	// Depth is the number of moves up to which every run has been checked.
	Depth int
	// Bytes estimates the memory that is kept.
	Bytes int
}

func (p Progress) String() string {
	return fmt.Sprintf("%d states, of which %d are waiting, at a depth of %d moves, in %d MiB", p.States, p.Waiting, p.Depth, p.Bytes>>20)
}

// Prove searches every run of a scenario, and visits each state once. It fails
// the test unless the verdict is Proved. docs/proofs.md says what belongs to a state.
// It saves a failure as [Run] does.
func Prove(t T, scenario Scenario, options ...Option) Proof {
	t.Helper()
	logProgress := OnProgress(func(p Progress) { t.Logf("%v", p) })
	proof, err := Search(scenario, append([]Option{logProgress}, options...)...)
	switch {
	case err != nil:
		t.Fatalf("%v", err)
	case proof.Failure != nil:
		t.Fatalf("%v\n%s", proof, proof.Failure.saveIfAsked(t))
	case proof.Verdict != Proved:
		t.Fatalf("%v", proof)
	default:
		t.Logf("%v", proof)
	}
	return proof
}

// Search is Prove without a test. The error is about the options or the environment, not the scenario.
func Search(scenario Scenario, options ...Option) (Proof, error) {
	c, err := newConfig(options)
	if err != nil {
		return Proof{}, err
	}
	dog := &watchdog{limit: c.jobLimit}
	defer dog.stop()
	e := newExplorer(scenario, c.maxSteps, dog)
	proof := Proof{Verdict: Undecided, Reason: "only one run was asked for", Covered: "that run"}
	if c.replay != nil {
		proof.Failure = e.replay(*c.replay)
	} else {
		proof = e.prove(c)
	}
	proof.Untaken = e.coverage.untaken()
	proof.Reached = e.coverage.reached()
	if proof.Failure != nil {
		return Proof{Verdict: Refuted, States: proof.States, Failure: proof.Failure, Untaken: proof.Untaken, Reached: proof.Reached}, nil
	}
	return proof, e.coverage.saveIfAsked()
}

const (
	defaultProofWork = 50_000_000
	// If a proof is undecided, the search of Run takes over. It gets this part of the work, and at most one unit for so many bytes of memory.
	huntShare    = 10
	bytesPerHunt = 64
	// progressPause is the time between two reports of progress.
	progressPause = 3 * time.Second
)

func (e *explorer) prove(c config) Proof {
	work := c.work(defaultProofWork)
	x := exhaustion{explorer: e, method: c.method, budget: &budget{limit: work}}
	x.limits = search.Limits{States: c.maxStates, Bytes: c.maxMemory, Tick: throttle(c.progress)}
	failure, err := x.run()
	proof := Proof{Verdict: Undecided, States: x.progress.States, Failure: failure}
	proof.Covered = fmt.Sprintf("%d states, which include every run of up to %d moves", x.progress.States-x.progress.Waiting, x.progress.Depth)
	if x.setups > 0 {
		proof.Covered = fmt.Sprintf("%d states, which include every run for the first %d sets of the scenario's choices", x.progress.States-x.progress.Waiting, x.setups)
	}

	huntWork := min(work/huntShare, c.maxMemory/bytesPerHunt)
	switch {
	case failure != nil:
		return proof
	case err == nil:
		return Proof{Verdict: Proved, States: proof.States}
	case errors.Is(err, search.ErrStates):
		proof.Reason = fmt.Sprintf("there are more than %d states, which is MaxStates", c.maxStates)
	case errors.Is(err, search.ErrMemory):
		proof.Reason = fmt.Sprintf("the search needs more than %d bytes, which is MaxMemory", c.maxMemory)
	case errors.Is(err, errWork):
		proof.Reason = fmt.Sprintf("the search needs more than %d steps, which is MaxWork", work)
	default:
		return e.proveBlindly(err, huntWork)
	}
	// A counter makes every state new, and so hides a cycle. The outlines of the states still show it.
	proof.Reason += "; if a number in the hooks grows without bound, limit it or exclude it"
	proof.Failure, _ = e.huntAmongStates(newHuntBudget(huntWork), new(Bounds))
	return proof
}

// proveBlindly is for a scenario whose states cannot be compared. It is still proved if all its runs can be made one by one.
func (e *explorer) proveBlindly(hidden error, work int) Proof {
	e.coverage = newCoverage() // Hidden data may have led the search to steps that no run takes.
	e.readsClock = errors.Is(hidden, errReadsClock)
	e.readsStats = errors.Is(hidden, errReadsStats)
	failure, t := e.hunt(work)
	if t.bounds.Complete {
		return Proof{Verdict: Proved, States: t.moves}
	}
	covered := "the states that could be told apart"
	if t.bounds.Departures >= 0 {
		covered = fmt.Sprintf("%d runs, which include %s", t.bounds.Runs, t.bounds.describeDepartures())
	}
	return Proof{Verdict: Undecided, States: t.moves, Failure: failure, Reason: hidden.Error(), Covered: covered}
}

// throttle returns a function that passes on progress after each pause.
func throttle(report func(Progress)) func(search.Progress) {
	last := time.Now()
	return func(p search.Progress) {
		if report != nil && time.Since(last) >= progressPause {
			last = time.Now()
			report(Progress(p))
		}
	}
}
