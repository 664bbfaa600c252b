// Package xstate reads the JSON of an XState machine, in the form of version 4 or 5.
//
// It parses the JSON (json.go), declares every state (xstate.go), and then reads each state's actions, services and
// transitions (behaviour.go, transitions.go). Targets are looked up in targets.go.
package xstate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/importer/internal/chart"
)

// Read returns the machine that the file holds, or the machines that lie in its objects and arrays.
func Read(source *chart.Source) ([]*chart.Machine, error) {
	document, err := parseJSON(source)
	if err != nil {
		return nil, err
	}
	var machines []*chart.Machine
	for _, config := range findMachines(document) {
		m, err := readMachine(config)
		if err != nil {
			return nil, err
		}
		machines = append(machines, m)
	}
	if machines == nil {
		return nil, chart.Errorf(diag.NoMachine, source.At(0), `the file has no XState machine: no object has "states" that holds an object for each state`)
	}
	return machines, nil
}

func findMachines(v *value) (configs []*value) {
	states := v.get("states").members()
	isState := func(s *value) bool { return s.kind == object && !isHistory(s) }
	if slices.ContainsFunc(states, isState) {
		return []*value{v}
	}
	for _, item := range v.items {
		configs = append(configs, findMachines(item)...)
	}
	return configs
}

// node is a state node of XState: a state, a history or the machine.
type node struct {
	config *value
	parent *node
	// state is nil for a history.
	state    *chart.State
	children map[string]*node
	// path has the keys from below the machine down to the node, joined by dots.
	path string
}

// reader builds one machine.
type reader struct {
	m *chart.Machine
	// nodes has the machine and then each state, in the order of the file.
	nodes   []*node
	byID    map[string]*node
	version version
	isFinal map[*chart.State]bool
	// wildcards are the rules whose events can be listed only when all are known.
	wildcards []wildcard
}

func readMachine(config *value) (*chart.Machine, error) {
	id := config.get("id", "key").String()
	label := id
	if id == "" || id == "(machine)" || id == "machine" {
		label = config.at.Source.Stem()
	}
	r := &reader{m: chart.New(label, "XState", config.at), byID: map[string]*node{}, version: versionOf(config), isFinal: map[*chart.State]bool{}}
	r.m.IgnoresUndecided = true
	r.m.ActsAfterExit = true
	root := &node{config: config, state: r.m.Root}
	r.byID[cmp.Or(id, "(machine)")] = root
	r.declare(root)
	if err := r.m.CheckSize(); err != nil {
		return nil, err
	}
	r.qualifySharedNames()
	for _, n := range r.nodes {
		if err := r.readBehaviour(n); err != nil {
			return nil, err
		}
	}
	if err := r.m.CheckSize(); err != nil {
		return nil, err
	}
	return r.m, r.expandWildcards()
}

// version is that of XState.
type version uint8

const (
	// eitherVersion is for a file that uses nothing that tells.
	eitherVersion version = 0
	version4      version = 4
	version5      version = 5
)

// versionKeys has the keys that only one version knows.
var versionKeys = map[string]version{
	"cond": version4, "internal": version4, "in": version4, "": version4, "onEntry": version4, "onExit": version4, "activities": version4,
	"parallel": version4, "predictableActionArguments": version4, "preserveActionOrder": version4, "tsTypes": version4, "schema": version4, "strict": version4,
	"guard": version5, "reenter": version5, "types": version5, "output": version5, "input": version5, "params": version5,
}

// versionOf returns the version of the first key that tells. It does not look at the user's own data and names.
func versionOf(v *value) version {
	for _, item := range v.items {
		isName := v.key == "states" || v.key == "on" && item.key != ""
		found := versionKeys[item.key]
		if v.kind == object && !isName && found != eitherVersion {
			return found
		}
		if !isName && (item.key == "context" || item.key == "meta") {
			continue
		}
		if found = versionOf(item); found != eitherVersion {
			return found
		}
	}
	return eitherVersion
}

func isHistory(config *value) bool {
	return config.get("type").String() == "history" || !config.get("history").isEmpty() && config.get("states").isEmpty()
}

// declare adds the nodes inside n.
func (r *reader) declare(n *node) {
	r.nodes = append(r.nodes, n)
	s := n.state
	s.Parallel = n.config.get("type").String() == "parallel" || n.config.get("parallel").String() == "true"
	s.AddDoc(cmp.Or(n.config.get("description").String(), n.config.get("meta").get("description").String()))
	n.children = map[string]*node{}
	for _, config := range current(n.config.get("states"), &s.Comment) {
		if config.kind != object {
			s.Warn(diag.NotImported, config.at, "%q is left out, because a state must be an object", config.key)
			continue
		}
		child := &node{config: config, parent: n, path: strings.TrimPrefix(n.path+"."+config.key, ".")}
		n.children[config.key] = child
		if id := config.get("id").String(); id != "" {
			r.byID[id] = child
		}
		if isHistory(config) {
			continue
		}
		child.state = s.Adopt(&chart.State{Stored: config.key, Label: config.key, At: config.at})
		r.isFinal[child.state] = config.get("type").String() == "final"
		// A final state of the language inherits no rules, so only one that ends the whole machine can be final.
		child.state.Final = r.isFinal[child.state] && s == r.m.Root && !s.Parallel
		r.declare(child)
	}
}

// current returns the members of an object that count, and warns of those that a later one with the same key replaces.
func current(v *value, comment *chart.Comment) (members []*value) {
	for _, member := range v.members() {
		if member.isRepeated {
			comment.Warn(diag.NotImported, member.at, "this %q is left out, because a later one replaces it", member.key)
		} else {
			members = append(members, member)
		}
	}
	return members
}

// qualifySharedNames stores a state by its dotted path, as XState's `matches` spells it, if another has the same key.
func (r *reader) qualifySharedNames() {
	counts := map[string]int{}
	for _, n := range r.nodes[1:] {
		counts[n.config.key]++
	}
	for _, n := range r.nodes[1:] {
		if counts[n.config.key] > 1 {
			n.state.Stored = n.path
		}
	}
}
