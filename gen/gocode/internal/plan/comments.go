package plan

import (
	"strings"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

// machineDoc returns the comment on the Machine type, which includes the one in the .fsm file.
func machineDoc(m *machine.Machine, n *namer) string {
	doc := n.fixed("Machine") + " is one instance of the state machine " + m.Name + "."
	if m.Doc != "" {
		doc += "\n\n" + m.Doc
	}
	return doc + "\n\nLike a bytes.Buffer, it belongs to one goroutine at a time."
}

// docFor adapts a comment from the .fsm file, since a Go comment opens with the Go name. If the
// comment opens with the declared name, that is replaced. Any other comment is put after lead.
func docFor(decl machine.Decl, goName, lead string) string {
	if rest, ok := strings.CutPrefix(decl.Doc, decl.Name+" "); ok && !strings.HasPrefix(rest, "and ") {
		return goName + " " + rest
	}
	return strings.Trim(lead+"\n"+decl.Doc, "\n")
}

// hookDocs returns each hook's comment, which lists everything that calls it.
func hookDocs(m *machine.Machine, n *namer) map[*machine.Hook]string {
	callers := map[*machine.Hook][]string{}
	add := func(h *machine.Hook, caller, doc string) {
		if doc != "" {
			caller += ". " + doc
		}
		callers[h] = append(callers[h], listItem(caller))
	}
	for _, s := range m.Scopes() {
		for _, use := range s.Enter {
			add(use.Hook, "entering "+s.Name, use.Doc)
		}
		for _, use := range s.Exit {
			add(use.Hook, "leaving "+s.Name, use.Doc)
		}
		for _, use := range s.BeforeEnter {
			add(use.Hook, "allowing a step into "+s.Name, use.Doc)
		}
		for _, use := range s.BeforeExit {
			add(use.Hook, "allowing a step out of "+s.Name, use.Doc)
		}
		for _, use := range s.BeforeEach {
			add(use.Hook, "allowing each step in "+s.Name, use.Doc)
		}
		for _, job := range s.Jobs {
			add(job.Hook, "the job of "+s.Name+", on another goroutine, whose results fire "+job.Event.Name, job.Doc)
		}
		for _, t := range s.Timeouts {
			if t.Hook != nil {
				add(t.Hook, "starting the time-out of "+s.Name+" that fires "+t.Event.Name, t.Doc)
			}
		}
	}
	for _, use := range ruleUses(m) {
		for _, c := range use.rule.If {
			if c.Hook != nil {
				add(c.Hook, use.describe(), use.doc)
			}
		}
		if use.rule.Hook != nil {
			add(use.rule.Hook, use.describe(), use.doc)
		}
	}
	docs := make(map[*machine.Hook]string, len(m.Hooks))
	for _, h := range m.Hooks {
		if len(callers[h]) == 0 {
			docs[h] = n.Hook(h) + " is named only by rules that never apply."
		} else {
			docs[h] = n.Hook(h) + " is called for:\n" + strings.Join(callers[h], "\n")
		}
	}
	return docs
}

// ruleUse is a rule with a hook or a guard, and the leaves in which it decides the same events.
type ruleUse struct {
	rule   *machine.Rule
	events string
	leaves []string
	// doc is the rule's comment. Only the rule's first use has it.
	doc string
}

// describe spells the rule with its states, as in "Cart on Pay if HasCard -> Paid".
func (use *ruleUse) describe() string {
	rule := use.rule
	words := []string{strings.Join(use.leaves, ", ")}
	switch {
	case rule.Always:
		words = append(words, "always")
	case rule.Targets == nil:
		words = append(words, rule.Kind.String(), use.events)
	default:
		words = append(words, "on", use.events)
	}
	if rule.If != nil {
		words = append(words, "if", rule.If.String())
	}
	if rule.Targets != nil {
		words = append(words, rule.Written())
	}
	return strings.Join(words, " ")
}

func ruleUses(m *machine.Machine) []*ruleUse {
	type key struct {
		rule   *machine.Rule
		events string
	}
	var uses []*ruleUse
	byKey := map[key]*ruleUse{}
	documented := map[*machine.Rule]bool{}
	for _, leaf := range m.Sources {
		for _, d := range m.Decisions(leaf) {
			if d.Rule.Hook == nil && d.Rule.If == nil {
				continue
			}
			k := key{d.Rule, strings.Join(machine.Names(d.Events), ", ")}
			use := byKey[k]
			if use == nil {
				use = &ruleUse{rule: d.Rule, events: k.events}
				byKey[k] = use
				uses = append(uses, use)
			}
			if !documented[d.Rule] {
				documented[d.Rule] = true
				use.doc = d.Rule.Doc
			}
			use.leaves = append(use.leaves, leaf.Name)
		}
	}
	return uses
}

// listItem wraps text as one item of a list in a doc comment.
func listItem(text string) string {
	const width = 100
	var out strings.Builder
	out.WriteString("  -")
	lineStart := 0
	for i, word := range strings.Fields(text) {
		if i > 0 && out.Len()-lineStart+len(word) > width {
			lineStart = out.Len()
			out.WriteString("\n   ")
		}
		out.WriteString(" " + word)
	}
	return out.String()
}
