package goname

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/machine"
)

// Camel joins a declared name's words: V_TASK_COMPLETED becomes VTaskCompleted,
// and mixed case such as BGPOpen is kept.
func Camel(name string) string {
	if !strings.ContainsFunc(name, unicode.IsLower) {
		name = strings.ToLower(name)
	}
	var joined strings.Builder
	for word := range strings.SplitSeq(name, "_") {
		first, size := utf8.DecodeRuneInString(word)
		if size > 0 {
			joined.WriteRune(unicode.ToUpper(first))
			joined.WriteString(word[size:])
		}
	}
	return joined.String()
}

// exported is Camel for a name that must be exported on its own. Go exports
// only capitals, so a name in a script without them gains an X.
func exported(name string) string {
	name = Camel(name)
	first, _ := utf8.DecodeRuneInString(name)
	if !unicode.IsUpper(first) {
		return "X" + name
	}
	return name
}

// Package is a Go package that files are written for.
type Package struct {
	Name string
	// ImportPath is needed when tests and machine are in different packages.
	ImportPath string
	// Declared maps the package's other top-level names, and its methods as Type.Method, to their files.
	Declared map[string]string
}

// Names spells one machine's names in one package.
type Names struct {
	// machine is the machine's Go name; prefix is that, or "" in the machine's own package.
	machine, prefix string
}

// In returns the names that a machine has in package pkg.
func In(pkg, machineName string) Names {
	n := Names{machine: exported(machineName)}
	if !strings.EqualFold(strings.ReplaceAll(pkg, "_", ""), Camel(machineName)) {
		n.prefix = n.machine
	}
	return n
}

// The names that every machine declares, as spelled in its own package.
var (
	api = []string{
		"State", "States", "ParseState", "Kind", "Kinds", "ParseKind", "Event", "Hooks", "Machine", "New", "Restore",
		"Step", "Arc", "Arcs", "Timers", "StepError", "RaisedError", "TookEffect",
		"ErrRejected", "ErrBusy", "ErrBadOutcome", "ErrNoStep", "ErrRaiseLimit", "ErrNoTimers", "ErrUnknownName",
		"FireResult", "RestoreSnapshot", "ErrBadSnapshot",
	}
	driver = []string{"Case", "RunCases", "TestIsCurrent"}
	// The user owns the scaffold once it is written, so its names are not claimed.
	scaffold = []string{"TestArcs"}
)

// The names that a machine declares only if it uses a feature.
var (
	deferAPI   = []string{"ErrDeferLimit"}
	jobsAPI    = []string{"Jobs", "ErrNoJobs"}
	regionsAPI = []string{"Leaf", "StateWith"}
)

// FixedNames lists the exported names that do not come from a declaration, as spelled in the machine's own package.
func FixedNames() []string {
	return slices.Concat(api, deferAPI, jobsAPI, regionsAPI, driver, scaffold)
}

// claimedNames lists those of FixedNames that the files of one machine declare.
func claimedNames(features machine.Features) []string {
	names := slices.Concat(api, driver)
	if features.Defer {
		names = append(names, deferAPI...)
	}
	if features.Jobs {
		names = append(names, jobsAPI...)
	}
	if features.Regions {
		names = append(names, regionsAPI...)
	}
	return names
}

// Internal spells an unexported name of the generated code. It starts with "fsm"
// to keep clear of the user's names: table becomes fsmTable, or fsmOrderTable in a shared package.
func (n Names) Internal(name string) string {
	return "fsm" + n.prefix + strings.ToUpper(name[:1]) + name[1:]
}

// Fixed spells a name that does not come from a declaration in the .fsm file, such as one of [FixedNames].
func (n Names) Fixed(name string) string {
	switch {
	case strings.HasPrefix(name, "Test"):
		return "Test" + n.machine + name[len("Test"):]
	case n.prefix == "":
		return name
	case name == "New" || name == "Restore":
		return name + n.prefix + "Machine"
	}
	for _, verb := range []string{"Parse", "Err", "Run", "Restore"} {
		if rest, ok := strings.CutPrefix(name, verb); ok {
			return verb + n.prefix + rest
		}
	}
	return n.prefix + name
}

// IsTestName reports whether a fixed name is declared by the test files, not the machine's.
func IsTestName(name string) bool {
	return slices.Contains(driver, name) || slices.Contains(scaffold, name)
}

// State is the constant of a leaf outside all regions.
func (n Names) State(s *machine.State) string { return n.prefix + "State" + Camel(s.Name) }

// Leaf is the constant of a leaf in a machine with regions.
func (n Names) Leaf(s *machine.State) string { return n.prefix + "Leaf" + Camel(s.Name) }

// In is the method of State that tells whether s is active. Each parent has one, and with regions each leaf too.
func (n Names) In(s *machine.State) string { return "In" + Camel(s.Name) }

// Kind is the constant of an event.
func (n Names) Kind(e *machine.Event) string { return n.prefix + "Kind" + Camel(e.Name) }

// Event is the constructor of an event.
func (n Names) Event(e *machine.Event) string { return n.prefix + "Event" + Camel(e.Name) }

// Hook is the method of a hook.
func (n Names) Hook(h *machine.Hook) string { return exported(h.Name) }

// OutcomeType is the result type of a hook with outcomes.
func (n Names) OutcomeType(h *machine.Hook) string { return n.prefix + n.Hook(h) + "Outcome" }

// Outcome is the constant of one outcome.
func (n Names) Outcome(h *machine.Hook, outcome machine.Decl) string {
	return n.prefix + n.Hook(h) + Camel(outcome.Name)
}

// Claim is an exported name that generated code declares at package level, with the declaration that it comes from.
type Claim struct {
	Name string
	// Source reads like "state Paid". For a name that every machine has, it is "".
	Source string
	Decl   machine.Decl
	// InTests is set for a name of the test driver.
	InTests bool
	// Owner is where an outcome's hook is first used.
	Owner diag.Span
}

// Claims lists the exported names of the machine's Go file and test driver, fixed ones first.
func (n Names) Claims(m *machine.Machine) []Claim {
	var claims []Claim
	for _, name := range claimedNames(m.Features()) {
		claims = append(claims, Claim{Name: n.Fixed(name), Decl: m.Decl, InTests: IsTestName(name)})
	}
	for _, s := range m.Leaves {
		if s.Region() == m.Root {
			claims = append(claims, Claim{Name: n.State(s), Source: "state " + s.Name, Decl: s.Decl})
		}
		if m.HasRegions() {
			claims = append(claims, Claim{Name: n.Leaf(s), Source: "state " + s.Name, Decl: s.Decl})
		}
	}
	for _, e := range m.Events {
		for _, name := range []string{n.Event(e), n.Kind(e)} {
			claims = append(claims, Claim{Name: name, Source: "event " + e.Name, Decl: e.Decl})
		}
	}
	for _, h := range m.Hooks {
		if h.Kind == machine.ChoiceHook {
			claims = append(claims, Claim{Name: n.OutcomeType(h), Source: "hook " + h.Name, Decl: h.Decl})
		}
		for _, o := range h.Outcomes {
			claims = append(claims, Claim{Name: n.Outcome(h, o), Source: "outcome " + o.Name + " of hook " + h.Name, Decl: o, Owner: h.Span})
		}
	}
	return claims
}
