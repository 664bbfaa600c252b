package diagram

import (
	"strconv"
	"strings"

	"github.com/fsmgen/fsmgen/importer/internal/chart"
)

var (
	// ownLabel matches, for example, "Pay #2 if HasCard, Retry if HasCard / Charge [declined] (reenter from Open)".
	ownLabel   = pattern(`^(.+?)(?: / (.+?))?(?: \[(.+)\])?(?: \((reject|reenter)(?: from (\S+))?\))?$`)
	ownTrigger = pattern(`^(?:(on|ignore|reject|defer) )?([^\s#]+)(?: #(\d+))?(?: if (.+))?$`)
	ownVerbs   = map[string]chart.Verb{"ignore": chart.Ignore, "reject": chart.Reject, "defer": chart.Defer}
)

// addLabel reads one line of an arrow's label. places is nil for a line that stands inside its state.
func (c *ownConverter) addLabel(from *chart.State, places []chart.Place, l line, isFromBox bool) error {
	parts := ownLabel().FindStringSubmatch(l.text)
	if parts == nil || !from.IsLeaf() && !from.Parallel && !isFromBox {
		return notOwn(l)
	}
	triggers, hook, outcomes, note, leftState := parts[1], parts[2], parts[3], parts[4], parts[5]
	if note == "" && (outcomes == "reject" || outcomes == "reenter") {
		note = outcomes
	}
	arc := drawnArc{target: chart.Target{Places: places, Reenter: note == "reenter", Refuses: note == "reject"}, at: l.at}
	if leftState != "" {
		arc.leaves = c.byName[leftState]
		if places == nil {
			arc.target.Places = []chart.Place{{State: from}}
		}
	}
	if hook != "" {
		arc.hook = c.hook(hook, l.at)
	}
	if outcomes != "" {
		arc.outcomes = strings.Split(outcomes, ", ")
	}
	for _, trigger := range splitTriggers(triggers) {
		words := ownTrigger().FindStringSubmatch(trigger)
		if words == nil {
			return notOwn(l)
		}
		var event *chart.Event
		if words[2] != "(always)" {
			event = c.m.Event(words[2], l.at)
		}
		arc.verb = ownVerbs[words[1]]
		arc.rank, _ = strconv.Atoi(words[3]) // A rule without a number has rank 0.
		arc.conditions = c.conditions(words[4], l.at)
		if !c.chains.add(from, event, arc) {
			return chart.TooManyRules(l.at)
		}
	}
	return nil
}

// splitList splits at the commas that are outside parentheses.
func splitList(text string) (items []string) {
	for more := text != ""; more; {
		var item string
		item, text, more = cutOutside(text, ",")
		items = append(items, item)
	}
	return items
}

// splitTriggers splits a list in which either no trigger has conditions, or each has its own list of them.
func splitTriggers(text string) (triggers []string) {
	hasConditions := strings.Contains(text, " if ")
	var pieces [][]string
	for _, item := range splitList(text) {
		if pieces == nil || !hasConditions || strings.Contains(item, " if ") {
			pieces = append(pieces, nil)
		}
		pieces[len(pieces)-1] = append(pieces[len(pieces)-1], item)
	}
	for _, piece := range pieces {
		triggers = append(triggers, strings.Join(piece, ", "))
	}
	return triggers
}

func (c *ownConverter) conditions(text string, at chart.Pos) (conditions []chart.Condition) {
	for _, item := range splitList(text) {
		item, isDenied := strings.CutPrefix(item, "not ")
		condition := chart.Condition{Not: isDenied}
		if name, ok := strings.CutPrefix(item, "in "); ok && c.byName[name] != nil {
			condition.In = c.byName[name]
		} else {
			condition.Guard = c.hook(item, at)
		}
		conditions = append(conditions, condition)
	}
	return conditions
}
