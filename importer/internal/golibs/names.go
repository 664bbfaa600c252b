package golibs

import (
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/importer/internal/chart"
)

// fillerWords say nothing about which machine is meant.
var fillerWords = []string{
	"new", "create", "build", "make", "init", "initialize", "setup", "set", "up", "get", "configure", "main", "run", "start", "test", "example",
	"fsm", "sm", "stm", "state", "states", "machine", "statemachine", "stateless", "err", "result", "res", "ret", "impl",
}

// subjectOf returns the words of a hint that can name a machine: NewOrderFSM gives "Order".
func subjectOf(hint string) string {
	kept := slices.DeleteFunc(chart.Words(hint), func(word string) bool { return slices.Contains(fillerWords, strings.ToLower(word)) })
	if subject := strings.Join(kept, " "); len(subject) > 2 {
		return subject
	}
	return ""
}

// nameMachines names each machine after its first hint that no other machine has, or else after its first.
func nameMachines(machines []*chart.Machine, hints [][]string) {
	subjects := make([][]string, len(hints))
	users := map[string]int{}
	for i := range hints {
		for _, hint := range hints[i] {
			if subject := subjectOf(hint); subject != "" && !slices.Contains(subjects[i], subject) {
				subjects[i] = append(subjects[i], subject)
				users[subject]++
			}
		}
	}
	for i, m := range machines {
		if subjects[i] != nil {
			own := slices.IndexFunc(subjects[i], func(subject string) bool { return users[subject] == 1 })
			m.Root.Label = subjects[i][max(0, own)]
		}
	}
}

var kindWords = []string{"state", "status", "event", "evt", "ev", "trigger"}

// withoutKind turns stateOffHook, PhoneStateOffHook and OffHookState into "Off Hook".
func withoutKind(name string) string {
	list := chart.Words(name)
	isKind := func(word string) bool { return slices.Contains(kindWords, strings.ToLower(word)) }
	switch i := slices.IndexFunc(list, isKind); {
	case i > 0 && i == len(list)-1:
		list = list[:i]
	case i >= 0 && i <= 1 && i < len(list)-1:
		list = list[i+1:]
	}
	return strings.Join(list, " ")
}
