package page

import "encoding/json"

// machineData is the machine as the page's scripts receive it, with every rule resolved. States, events and
// decisions refer to each other by index.
type machineData struct {
	// States starts with the root, which stands for the machine itself.
	States []state `json:"states"`
	// Events ends with one that stands for the always rules, if there are any.
	Events  []event `json:"events"`
	Initial int     `json:"initial"`
	Covered bool    `json:"covered"`
	// Features names what the machine uses that the stepper cannot follow.
	Features []string `json:"features,omitempty"`
	// Entries holds each distinct list of the leaves that an arc may enter, in a machine with regions or history.
	Entries [][]int `json:"entries,omitempty"`
	// Decisions holds each distinct decision once. That keeps the page small, since leaves that inherit a rule
	// mostly decide alike.
	Decisions []json.RawMessage `json:"decisions"`
}

type state struct {
	Name     string `json:"name"`
	Stored   string `json:"stored"`
	Doc      string `json:"doc"`
	Parent   int    `json:"parent"`
	Final    bool   `json:"final,omitempty"`
	Leaf     bool   `json:"leaf,omitempty"`
	Parallel bool   `json:"parallel,omitempty"`
	// Statements spells the state's hooks, jobs and time-outs, and its initial state unless that is just a child.
	Statements []string `json:"statements,omitempty"`
	Decisions  []int    `json:"decisions,omitempty"`
	// Chains gives the order of the decisions for each event that has several.
	Chains map[int][]int `json:"chains,omitempty"`
}

type event struct {
	Name     string   `json:"name"`
	Stored   string   `json:"stored"`
	Doc      string   `json:"doc"`
	Params   []string `json:"params,omitempty"`
	Internal bool     `json:"internal,omitempty"`
	Always   bool     `json:"always,omitempty"`
}

// decision is what a leaf or a parallel state does with some events. Holder is the state in which the rule is written.
type decision struct {
	Kind      string `json:"kind"`
	Events    []int  `json:"events"`
	Guard     string `json:"guard,omitempty"`
	Reason    string `json:"reason,omitempty"`
	Hook      string `json:"hook,omitempty"`
	Doc       string `json:"doc,omitempty"`
	Line      int    `json:"line"`
	Holder    int    `json:"holder"`
	Otherwise bool   `json:"otherwise,omitempty"`
	Arcs      []arc  `json:"arcs,omitempty"`
}

// arc is one way in which a decision can end.
type arc struct {
	Outcome string `json:"outcome,omitempty"`
	Doc     string `json:"doc,omitempty"`
	// Target is a leaf's name, stay, reenter, reject, or the spelling of a target that is not one leaf. To is the
	// innermost state that is certain to hold that target.
	Target string `json:"target"`
	To     int    `json:"to"`
	// External is set for `reenter S`.
	External bool `json:"external,omitempty"`
	// Entry is an index of machineData.Entries.
	Entry *int `json:"entry,omitempty"`
	// Exit and Enter name the hooks that the stepper lists.
	Exit  []string `json:"exit,omitempty"`
	Enter []string `json:"enter,omitempty"`
	// Untaken lists the events for which no test took this arc.
	Untaken []int `json:"untaken,omitempty"`
}
