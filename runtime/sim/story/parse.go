package story

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
)

// Parse reads a saved failure. Each index of the story that it returns is in range.
func Parse(data []byte) (*Story, error) {
	// The version comes first, because a newer format may give the other fields new types.
	var header struct {
		Format int `json:"format"`
	}
	err := json.Unmarshal(data, &header)
	switch {
	case err != nil:
		return nil, fmt.Errorf("it is damaged, or is not a failure that the simulator saved: %w", err)
	case header.Format < 1:
		return nil, errors.New(`it is not a failure that the simulator saved: it has no "format" of 1 or more`)
	case header.Format > Format:
		return nil, fmt.Errorf("it has format %d, and this version reads only up to %d: upgrade fsmgen", header.Format, Format)
	}

	s := new(Story)
	err = json.Unmarshal(data, s)
	if err == nil {
		err = s.validate()
	}
	if err != nil {
		return nil, fmt.Errorf("it is damaged: %w", err)
	}
	return s, nil
}

// replayPattern matches what the simulator prints. A reader pastes it into a shell, so nothing else is accepted.
var replayPattern = regexp.MustCompile(`^[\w-]*$`)

func (s *Story) validate() error {
	switch {
	case s.Kind == "":
		return errors.New(`it has no "kind"`)
	case !replayPattern.MatchString(s.Replay):
		return errors.New(`its "replay" has characters other than letters, digits, - and _`)
	case s.Cycle < 0 || s.Cycle > len(s.Steps):
		return fmt.Errorf("its cycle has %d steps, of %d in all", s.Cycle, len(s.Steps))
	}
	for i, p := range s.Participants {
		if !slices.Contains([]Role{Sender, Machine, Job, Network, Clock, Scenario}, p.Role) {
			return fmt.Errorf("participant %d has the unknown role %q", i, p.Role)
		}
	}
	for i, step := range s.Steps {
		err := step.validate(s.Participants)
		if err != nil {
			return fmt.Errorf("step %d %w", i+1, err)
		}
	}
	return nil
}

func (s Step) validate(participants []Participant) error {
	for _, index := range []int{s.From, s.To} {
		if index < 0 || index >= len(participants) {
			return fmt.Errorf("names participant %d, but there are %d, counted from 0", index, len(participants))
		}
	}
	switch {
	case s.State != "" && participants[s.To].Role != Machine:
		return fmt.Errorf("gives a state to participant %d, which is not a machine", s.To)
	case !slices.Contains([]Fault{"", Lost, Failed}, s.Fault):
		return fmt.Errorf("has the unknown fault %q", s.Fault)
	}
	return nil
}
