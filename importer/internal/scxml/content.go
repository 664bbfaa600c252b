package scxml

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/importer/internal/chart"
)

// readContent reads all that an element says about its state, apart from its transitions and the states inside.
func (r *reader) readContent(d declared) (err error) {
	s := d.state
	s.Initial, err = r.places(cmp.Or(d.attribute("initial"), d.attribute("initialstate")), d.at, &s.InitialComment)
	if err != nil {
		return err
	}
	if src := d.attribute("src"); src != "" {
		s.Warn(diag.NotImported, d.at, "%s is not opened, so what it holds is left out", chart.Quote(src))
	}
	for _, child := range d.children {
		switch r.kind(child) {
		case "state", "parallel", "final", "history", "transition":
		case "initial":
			if err := r.readInitial(child, s); err != nil {
				return err
			}
		case "onentry":
			r.readEntry(child, d)
		case "onexit":
			r.addStateHook(s, chart.Exit, "exit", child, r.withoutTimeoutCancels(child, d))
		case "invoke":
			r.readInvoke(child, s)
		case "datamodel":
			if child.children != nil {
				s.Warn(diag.NotImported, child.at, "the data model is left out; keep its data in the struct that has the hooks")
			}
		case "":
			if child.name.Local == "include" {
				s.Warn(diag.NotImported, child.at, "%s is not opened, so what it holds is left out", chart.Quote(child.attribute("href")))
			}
		default:
			s.Warn(diag.NotImported, child.at, "this <%s> is left out", child.name.Local)
		}
	}
	return nil
}

func (r *reader) readInitial(initial *element, s *chart.State) (err error) {
	s.InitialComment.Absorb(initial.comment)
	for _, transition := range r.childrenOf(initial, "transition") {
		s.InitialComment.Absorb(transition.comment)
		s.Initial, err = r.places(transition.attribute("target"), transition.at, &s.InitialComment)
		if err != nil {
			return err
		}
		if r.hasActions(transition) {
			s.InitialComment.Warn(diag.NotImported, transition.at, "the actions of an initial transition are left out; move them to an enter hook")
		}
	}
	return nil
}

// isEditorData reports whether an element only says how an editor draws its parent.
func (r *reader) isEditorData(e *element) bool {
	name := strings.ToLower(e.name.Local)
	marks := []string{"editor", "metainfo", "geometry", "layout", "position"}
	return r.kind(e) == "" && slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(name, mark) })
}

// actionsOf returns the executable content of an element. An element of another namespace can be a custom action.
func (r *reader) actionsOf(e *element) []*element {
	return slices.DeleteFunc(slices.Clone(e.children), r.isEditorData)
}

func (r *reader) hasActions(e *element) bool { return len(r.actionsOf(e)) > 0 }

// isSelfSend reports whether an element sends the machine one of its own events.
func (r *reader) isSelfSend(e *element) bool {
	if e.attribute("event") == "" {
		return false
	}
	target := e.attribute("target")
	isLocal := (target == "" || target == "#_internal") && e.attribute("targetexpr") == ""
	return r.kind(e) == "raise" || r.kind(e) == "send" && isLocal
}

func delayOf(send *element) string {
	return cmp.Or(send.attribute("delay"), send.attribute("delayexpr"))
}

// isTimeout reports whether a child of <onentry> does what a time-out does.
func (r *reader) isTimeout(e *element) bool {
	return r.isSelfSend(e) && delayOf(e) != "" && !r.hasActions(e) && e.attribute("namelist") == ""
}

func (r *reader) readEntry(entry *element, d declared) {
	var others []*element
	for _, action := range r.actionsOf(entry) {
		if r.isTimeout(action) {
			r.addTimeout(action, d)
		} else {
			others = append(others, action)
		}
	}
	r.addStateHook(d.state, chart.Enter, "enter", entry, others)
}

func (r *reader) addTimeout(send *element, d declared) {
	timeout := &chart.Timeout{Event: r.m.Event(send.attribute("event"), send.at)}
	timeout.Absorb(send.comment)
	delay := delayOf(send)
	if length, ok := chart.ParseDuration(strings.Trim(delay, `'"`)); ok {
		timeout.Duration = chart.Duration(length)
	} else {
		timeout.Hook = &chart.Hook{Label: d.state.Label + " delay", Origin: "the delay " + chart.Quote(delay), At: send.at}
	}
	cancels := func(exit *element) bool {
		return slices.ContainsFunc(exit.children, func(action *element) bool { return r.isCancelOf(action, send) })
	}
	if !slices.ContainsFunc(r.childrenOf(d.element, "onexit"), cancels) {
		timeout.Warn(diag.ChangedMeaning, send.at, "leaving the state now cancels this delayed event, which SCXML would still deliver")
	}
	d.state.Timeouts = append(d.state.Timeouts, timeout)
}

func (r *reader) isCancelOf(action, send *element) bool {
	id := action.attribute("sendid")
	return r.kind(action) == "cancel" && id != "" && id == send.attribute("id")
}

// withoutTimeoutCancels returns the actions of an <onexit> that remain once the state's time-outs end by themselves.
func (r *reader) withoutTimeoutCancels(exit *element, d declared) []*element {
	isTimeoutID := map[string]bool{}
	for _, entry := range r.childrenOf(d.element, "onentry") {
		for _, action := range entry.children {
			if id := action.attribute("id"); id != "" && r.isTimeout(action) {
				isTimeoutID[id] = true
			}
		}
	}
	return slices.DeleteFunc(r.actionsOf(exit), func(action *element) bool {
		return r.kind(action) == "cancel" && isTimeoutID[action.attribute("sendid")]
	})
}

func (r *reader) addStateHook(s *chart.State, when chart.When, verb string, block *element, actions []*element) {
	if len(actions) == 0 {
		s.Absorb(block.comment)
		return
	}
	hook := r.hook(verb+" "+s.Label, block, actions)
	hook.Absorb(block.comment)
	s.AddHook(when, hook)
}

// hook returns the hook that stands for some of the executable content of a block.
func (r *reader) hook(label string, block *element, actions []*element) *chart.Hook {
	var kinds []string
	for _, action := range actions {
		kinds = append(kinds, "<"+action.name.Local+">")
	}
	origin := "the " + diag.Join(slices.Compact(kinds), "and") + " in <" + block.name.Local + ">"
	hook := &chart.Hook{Label: label, Origin: origin, At: actions[0].at}
	if len(actions) == 1 && r.isSelfSend(actions[0]) {
		hook.Label = r.kind(actions[0]) + " " + actions[0].attribute("event")
	}
	r.declareSent(actions, hook)
	return hook
}

// declareSent declares the events that the actions send to their own machine, at any depth.
func (r *reader) declareSent(actions []*element, hook *chart.Hook) {
	for _, action := range actions {
		name := action.attribute("event")
		switch {
		case r.kind(action) == "cancel":
			hook.Warn(diag.ChangedMeaning, action.at, "a hook cannot cancel a time-out; it ends only when its state is left")
		case !r.isSelfSend(action):
			if r.kind(action) != "send" {
				r.declareSent(action.children, hook)
			}
		case delayOf(action) != "":
			r.m.Event(name, action.at)
			hook.Warn(diag.NotImported, action.at, "nothing sends %q after %s until the hook does; a time-out in the next state may serve", name, chart.Quote(delayOf(action)))
		default:
			r.m.Event(name, action.at)
			hook.Warn(diag.NotImported, action.at, "nothing raises %q until the hook calls Raise", name)
		}
	}
}

// readInvoke turns a service into a job.
func (r *reader) readInvoke(invoke *element, s *chart.State) {
	id := cmp.Or(invoke.attribute("id"), s.Label)
	origin := "the <invoke>"
	if src := cmp.Or(invoke.attribute("src"), invoke.attribute("srcexpr")); src != "" {
		origin += " of " + chart.Quote(src)
	}
	hook := &chart.Hook{Label: "invoke " + id, Origin: origin, At: invoke.at}
	job := s.AddJob(hook, r.m.Event("done.invoke."+id, invoke.at))
	job.Absorb(invoke.comment)
	job.Warn(diag.ChangedMeaning, invoke.at, "this service is now a job, which fires only its done event, with an error if it fails; it gets no events from the machine")
	for _, finalize := range r.childrenOf(invoke, "finalize") {
		job.Warn(diag.NotImported, finalize.at, "this <finalize> is left out")
	}
}
