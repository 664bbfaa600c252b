
// The details say in words what is chosen, with its comments.
const mostListed = 200;
const mostNamed = 8;

// As in Go, a comment's line breaks count only around blank and indented lines, and before the items of a list.
const reflowed = (text) => text.replace(/^(\S.*)\n(?![\s*-]|\d+\.)/gm, "$1 ");
const doc = (text, look = "") => text && html("div", { class: "doc " + look }, reflowed(text));
const facts = (...lines) => lines.flat().filter(Boolean).map((line) => html("div", { class: "code" }, line));
const storedAs = (named) => named.stored && named.stored !== named.name && "stored as " + JSON.stringify(named.stored);
const link = (named, state, event) => html("a", { class: "link", href: addressOf({ state, event }), click: (click) => {
	click.preventDefault();
	choose(state, event);
} }, isolated(named.name));
const stateLink = (state) => link(state, state);
const eventLink = (event) => link(event, undefined, event);
const listed = (items) => items.map((item, i) => [i > 0 && ", ", item]);
const quotedReason = (decision) => (decision.reason ? " " + JSON.stringify(decision.reason) : "");
const eventsOf = (decision) => decision.events.map((index) => events[index]);

function describeState(state) {
	const { children } = state;
	const kind = state.parallel ? "parallel " : state.final ? "final " : "";
	const around = sources.filter((source) => source !== state && isInside(state, source));
	return [
		html("h2", {}, kind + isolated(state === root ? "machine " + machineName : "state " + state.name)), doc(state.doc),
		facts(storedAs(state), state.statements ?? []),
		state.parent?.parent && html("p", {}, state.parent.parallel ? "A region of " : "Inside ", stateLink(state.parent)),
		children.length > 0 && html("p", {}, state.parallel ? "Its regions are " : "Holds ", capped(children, mostListed, (child) => [child !== children[0] && ", ", stateLink(child)])),
		around.length > 0 && html("p", {}, "The rules of ", listed(around.map(stateLink)), " apply where no region has one."),
	];
}

function describeEvent(event) {
	const heading = event.always ? "always rules" : (event.internal ? "internal event " : "event ") + isolated(event.name);
	return [html("h2", {}, heading), doc(event.doc), facts(event.params && `(${event.params.join(", ")})`, storedAs(event))];
}

// describeRule has a rule's head and comment. `about` has those of its events that are meant, and `ways` its targets.
function describeRule(decision, about, origin, ways) {
	const head = about[0].always ? link({ name: "always" }, undefined, about[0]) : [ways.length ? "on " : decision.kind + " ", listed(about.map(eventLink))];
	return [
		html("span", { class: "code" }, head, decision.guard && " if " + isolated(decision.guard), decision.hook && " do " + isolated(decision.hook), quotedReason(decision)),
		html("span", { class: "note" }, ` (${origin})`), doc(decision.doc, "note"), ways,
	];
}

function describeWay(way, ...remarks) {
	const target = returnsToSource(way) ? way.target : link({ name: targetOf(way) }, states[way.to]);
	return html("div", { class: "way code" }, `${isolated(way.outcome ?? "")} → `, target, remarks, doc(way.doc, "note"));
}

const untakenOf = (way, about) => about.filter((event) => way.untaken?.includes(event.index));
const namesOf = (list) => isolated(list.slice(0, mostNamed).map((named) => named.name).join(", ")) + (list.length > mostNamed ? ` and ${list.length - mostNamed} more` : "");

// describeDecision is for those of a decision's events that are in `about`.
function describeDecision(source, decision, about) {
	const holder = states[decision.holder];
	const origin = `line ${decision.line}` + (holder === source ? "" : ", from " + isolated(holder.name)) + (decision.otherwise ? ", by otherwise" : "");
	return describeRule(decision, about, origin, decision.arcs.map((way) => {
		const untaken = untakenOf(way, about);
		const never = " ✗ never taken" + (untaken.length < about.length ? " on " + namesOf(untaken) : "");
		return describeWay(way, untaken.length > 0 && html("span", { class: "never" }, never));
	}));
}

// rulesOf groups the decisions that a parent's rules have become in the sources that inherit them, by rule.
function rulesOf(parent) {
	const uses = sources.flatMap((source) => source.decisions.filter((decision) => states[decision.holder] === parent).map((decision) => ({ source, decision })));
	const rules = [...Map.groupBy(uses, ({ decision }) => `${decision.line}:${decision.column}`).values()];
	return rules.toSorted(([a], [b]) => a.decision.line - b.decision.line || a.decision.column - b.decision.column);
}

// describeInherited gives a parent's rule once, with each place that it leads to from any source.
function describeInherited(uses) {
	const about = [...new Set(uses.flatMap(({ decision }) => decision.events))].map((index) => events[index]);
	const arcs = uses.flatMap(({ source, decision }) => decision.arcs.map((way) => ({ source, way })));
	const ways = [...Map.groupBy(arcs, ({ way }) => `${way.outcome} ${targetOf(way)}`).values()].map((alike) => {
		const from = (some) => " from " + namesOf(some.map(({ source }) => source));
		const untaken = alike.filter(({ way }) => way.untaken);
		return describeWay(alike[0].way,
			alike.length < uses.length && html("span", { class: "note" }, from(alike)),
			untaken.length > 0 && html("span", { class: "never" }, " ✗ never taken" + from(untaken)));
	});
	return describeRule(uses[0].decision, about, `line ${uses[0].decision.line}`, ways);
}

// describeChain gives the rules that a source tries for an event, in order.
function describeChain(source, event) {
	const steps = chainOf(source, event).map((decision) => describeDecision(source, decision, [event]));
	if (mayPass(source, event)) steps.push(html("span", { class: "note" }, "left to other states"));
	return steps.map((step, i) => (i === 0 ? step : html("div", {}, html("span", { class: "note" }, "else "), step)));
}

// describeRow has an item for each pair with a guard, one for each other rule, and one for the events that have no rule.
function describeRow(source) {
	const isGuarded = (event) => chainOf(source, event)[0]?.guard;
	const items = events.filter(isGuarded).map((event) => () => describeChain(source, event));
	for (const decision of source.decisions.toSorted((a, b) => Math.sign(b.arcs.length) - Math.sign(a.arcs.length))) {
		const about = eventsOf(decision).filter((event) => !isGuarded(event));
		if (about.length > 0) items.push(() => describeDecision(source, decision, about));
	}
	const passed = events.filter((event) => !event.always && chainOf(source, event).length === 0);
	if (passed.length > 0) items.push(() => [html("span", { class: "note" }, "Left to other states: "), listed(passed.map(eventLink))]);
	return items;
}

function describeCoverage() {
	const untaken = sources.filter((source) => untakenIn(source) > 0);
	const count = (source) => html("li", {}, stateLink(source), html("span", { class: "never" }, ` ✗ ${untakenIn(source)}`));
	return untaken.length > 0 && [html("h3", {}, "Arcs never taken, by state"), html("ul", {}, capped(untaken, mostListed, count))];
}

function showDetails() {
	const { state, event } = view;
	const list = (items, show) => html("ul", {}, capped(items, mostListed, (item) => html("li", {}, show(item))));
	const details = byId("details");
	const hadFocus = details.contains(document.activeElement);
	if (event) {
		const among = sources.filter((source) => appliesIn(source, state ?? root) && (!event.always || chainOf(source, event).length > 0));
		refill(details, state && describeState(state), describeEvent(event),
			list(among, (source) => [stateLink(source), ": ", describeChain(source, event)]));
	} else if (state && !sources.includes(state)) {
		refill(details, describeState(state), list(rulesOf(state), describeInherited));
	} else if (state) {
		refill(details, describeState(state), list(describeRow(state), (describe) => describe()));
	} else {
		refill(details, describeState(root), list(rulesOf(root), describeInherited), describeCoverage());
	}
	details.scrollTop = 0;
	if (hadFocus) details.querySelector("a")?.focus({ preventScroll: true });
}
