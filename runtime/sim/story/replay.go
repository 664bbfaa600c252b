package story

import (
	"fmt"
	"regexp"
	"strings"
)

// These environment variables make the simulator repeat one run.
const (
	SeedVariable   = "FSMGEN_SIM_SEED"
	ReplayVariable = "FSMGEN_SIM_REPLAY"
)

// Headline says in one line which run failed, and how.
func (s *Story) Headline() string {
	if s.Replay != "" {
		return fmt.Sprintf("a run %s: %s", s.Kind, s.Message)
	}
	return fmt.Sprintf("seed %d %s: %s", s.Seed, s.Kind, s.Message)
}

// Setting returns the assignment to an environment variable that repeats the run.
func (s *Story) Setting() string {
	if s.Replay != "" {
		return ReplayVariable + "=" + s.Replay
	}
	return fmt.Sprint(SeedVariable, "=", s.Seed)
}

// special matches each character of a test's name that a shell or a regular expression might not take literally.
var special = regexp.MustCompile(`[^\pL\pN_/-]`)

// Command returns a shell command that repeats the run, in the folder of its test.
func (s *Story) Command() string {
	if s.Test == "" {
		return s.Setting() + " go test"
	}
	// go test matches each level of a subtest's name by itself.
	pattern := strings.ReplaceAll(special.ReplaceAllString(s.Test, "."), "/", "$/^")
	return s.Setting() + " go test -run '^" + pattern + "$'"
}
