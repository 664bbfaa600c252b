package page

import "encoding/json"

// machineData is the machine as the page's scripts receive it, with every rule resolved. Its parts refer to each
// other by index.
type machineData struct {
	// States starts with the root, which stands for the machine itself.
	States []state `json:"states"`
	// Events ends with one that stands for the always rules, if there are any.
	Events  []event `json:"events"`
	Covered bool    `json:"covered"`
	IsPlain bool    `json:"isPlain"`
	// Entries holds each distinct set of states that are entered together.
	Entries []entry `json:"entries"`
	// Decisions holds each distinct decision once. That keeps the page small, since leaves that inherit a rule
	// mostly decide alike.
	Decisions []json.RawMessage `json:"decisions"`
	// Lines has the lines of the overview that name events.
	Lines []line `json:"lines"`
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
	// Hooks has the names of the state's own hooks, by their keywords.
	Hooks    map[string][]string `json:"hooks,omitempty"`
	Timeouts []producer          `json:"timeouts,omitempty"`
	Jobs     []producer          `json:"jobs,omitempty"`
	// Entry is what is entered when nothing but the state itself is named.
	Entry     int   `json:"entry"`
	Decisions []int `json:"decisions,omitempty"`
	// Chains gives the order of the decisions for each event that has several.
	Chains map[int][]int `json:"chains,omitempty"`
}

// producer is a time-out or a job, which fires an event.
type producer struct {
	Text  string `json:"text"`
	Event int    `json:"event"`
	// Name is a job's name in snapshots.
	Name string `json:"name,omitempty"`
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
	Kind   string `json:"kind"`
	Events []int  `json:"events"`
	// Guard spells the Conditions.
	Guard      string      `json:"guard,omitempty"`
	Conditions []condition `json:"conditions,omitempty"`
	Reason     string      `json:"reason,omitempty"`
	Hook       string      `json:"hook,omitempty"`
	Doc        string      `json:"doc,omitempty"`
	Line       int         `json:"line"`
	Column     int         `json:"column"`
	Holder     int         `json:"holder"`
	Otherwise  bool        `json:"otherwise,omitempty"`
	Arcs       []arc       `json:"arcs,omitempty"`
}

// condition has a Guard, or else the state of an `in`.
type condition struct {
	Not   bool   `json:"not,omitempty"`
	Guard string `json:"guard,omitempty"`
	In    int    `json:"in,omitempty"`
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
	// Move is nil for an arc that leaves no state.
	Move *move `json:"move,omitempty"`
	// Untaken lists the events for which no test took this arc.
	Untaken []int `json:"untaken,omitempty"`
}

// move leaves all that is active inside the state Within, and enters Entry. Within is -1 if the root is left too.
type move struct {
	Within int `json:"within"`
	Entry  int `json:"entry"`
}

// entry is a set of states that are entered together.
type entry struct {
	States []int `json:"states"`
	// Histories decide which states are entered inside some of those.
	Histories []history `json:"histories,omitempty"`
	// Leaves are those that may be entered, whatever the histories hold.
	Leaves []int `json:"leaves"`
}

type history struct {
	State int  `json:"state"`
	Deep  bool `json:"deep,omitempty"`
	// Fallback is the entry for a state that has never been left.
	Fallback int `json:"fallback"`
}

// line is a line of text in the overview.
type line struct {
	Node  string `json:"node"`
	Index int    `json:"index"`
	Event int    `json:"event"`
	// Never is set if no test took one of the line's arcs.
	Never bool `json:"never,omitempty"`
}
