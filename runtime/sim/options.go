package sim

import (
	"fmt"
	"math"
	"os"
	"strconv"
	"time"

	"github.com/fsmgen/fsmgen/runtime/sim/story"
)

// These environment variables make a test repeat one run: that of a seed, or one that a search has found.
const (
	seedVariable   = story.SeedVariable
	replayVariable = story.ReplayVariable
)

// coverageVariable names the environment variable with the path of a file, to which
// a test that passes adds the arcs that it has taken. `fsmdraw --coverage` reads it.
const coverageVariable = "FSMGEN_COVERAGE"

// Option changes a default of Run, Explore, Prove and Search.
type Option func(*config)

type config struct {
	firstSeed uint64
	runs      int
	maxSteps  int
	jobLimit  time.Duration

	// maxWork is byDefault unless it has been set.
	maxWork              int
	maxStates, maxMemory int
	progress             func(Progress)
	method               method

	token string
	// replay is the run of the token, if there is one.
	replay *record
}

const byDefault = math.MinInt

// Runs sets how many seeds are tried. The default is 1,000.
func Runs(n int) Option { return func(c *config) { c.runs = n } }

// FirstSeed sets the seed to count up from. The default is 1, so a test always tries the same runs.
func FirstSeed(seed uint64) Option { return func(c *config) { c.firstSeed = seed } }

// MaxSteps sets after how many steps a run counts as never coming to rest. The default is 10,000.
func MaxSteps(n int) Option { return func(c *config) { c.maxSteps = n } }

// JobLimit sets how long a job may work, in real time, before it counts as blocked. The default is 10 seconds.
func JobLimit(limit time.Duration) Option { return func(c *config) { c.jobLimit = limit } }

// MaxWork bounds a systematic search by about how many steps it may run on real hooks. For Prove the default
// is 50 million. For Run it is 2,000 for each of the first 1,000 Runs, and 0 leaves only the random runs.
func MaxWork(steps int) Option { return func(c *config) { c.maxWork = steps } }

// MaxStates sets how many states Prove may find. The default is 100 million.
func MaxStates(n int) Option { return func(c *config) { c.maxStates = n } }

// MaxMemory sets about how many bytes Prove may keep. The default is 1 GiB.
func MaxMemory(bytes int) Option { return func(c *config) { c.maxMemory = bytes } }

// OnProgress sets what is told every few seconds how far a proof has got. By default Prove logs it.
func OnProgress(report func(Progress)) Option { return func(c *config) { c.progress = report } }

// Replay makes only the run of a [Failure]'s Replay, in place of any search.
func Replay(token string) Option { return func(c *config) { c.token = token } }

// newConfig applies the options, and then the environment.
func newConfig(options []Option) (config, error) {
	c := config{
		firstSeed: 1, runs: 1000, maxSteps: 10_000, jobLimit: 10 * time.Second,
		maxWork: byDefault, maxStates: 100_000_000, maxMemory: 1 << 30,
		method: method{splits: true, restores: true, sendsLate: true},
	}
	for _, option := range options {
		option(&c)
	}
	switch {
	case c.runs < 1 || c.maxSteps < 1:
		return config{}, fmt.Errorf("sim: Runs and MaxSteps must be at least 1, not %d and %d", c.runs, c.maxSteps)
	case c.jobLimit <= 0:
		return config{}, fmt.Errorf("sim: JobLimit must be positive, not %v", c.jobLimit)
	case c.maxWork < 0 && c.maxWork != byDefault:
		return config{}, fmt.Errorf("sim: MaxWork must not be negative, and is %d", c.maxWork)
	case c.maxStates < 1 || c.maxMemory < 1:
		return config{}, fmt.Errorf("sim: MaxStates and MaxMemory must be at least 1, not %d and %d", c.maxStates, c.maxMemory)
	}
	c.maxStates = min(c.maxStates, math.MaxInt32)

	if token := os.Getenv(replayVariable); token != "" {
		c.token = token
	}
	if c.token != "" {
		replay, err := parseToken(c.token)
		if err != nil {
			return config{}, fmt.Errorf("sim: cannot replay %s=%s: %w", replayVariable, c.token, err)
		}
		c.replay = &replay
	}
	return c, nil
}

// applySeed narrows the runs to the environment's seed, if it has one.
func (c *config) applySeed() error {
	text := os.Getenv(seedVariable)
	if text == "" {
		return nil
	}
	seed, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		return fmt.Errorf("sim: %s must be a seed: %w", seedVariable, err)
	}
	c.firstSeed = seed
	c.runs = 1
	c.maxWork = 0
	return nil
}

// work returns the bound from MaxWork, or else a default.
func (c *config) work(otherwise int) int {
	if c.maxWork == byDefault {
		return otherwise
	}
	return c.maxWork
}
