
// The details say in words what is chosen, with its comments.
const mostListed = 200;

// As in Go, a comment's line breaks count only around blank and indented lines, and before the items of a list.
const reflowed = (text) => text.replace(/^(\S.*)\n(?![\s*-]|\d+\.)/gm, "$1 ");
const doc = (text, look = "") => text && html("div", { class: "doc " + look }, reflowed(text));
const facts = (...lines) => lines.flat().filter(Boolean).map((line) => html("div", { class: "code" }, line));
const storedAs = (named) => named.stored && named.stored !== named.name && "stored as " + JSON.stringify(named.stored);
const link = (named, state, event) => html("a", { class: "link", href: "#", click: (click) => {
	click.preventDefault();
	choose(state, event);
} }, named.name);
const stateLink = (state) => link(state, state);
const eventLink = (event) => link(event, undefined, event);
const listed = (items) => items.map((item, i) => [i > 0 && ", ", item]);

function describeState(state) {
	const children = states.filter((other) => other.parent === state);
	return [
		html("h2", {}, (state === root ? "machine " : state.final ? "final state " : "state ") + state.name), doc(state.doc),
		facts(storedAs(state), (state.enter ?? []).map((hook) => "enter " + hook), (state.exit ?? []).map((hook) => "exit " + hook), state.timeouts ?? []),
		state.parent?.parent && html("p", {}, "Inside ", stateLink(state.parent)),
		children.length > 0 && html("p", {}, "Holds ", capped(children, mostListed, (child, i) => [i > 0 && ", ", stateLink(child)])),
	];
}

function describeEvent(event) {
	return [html("h2", {}, "event " + event.name), doc(event.doc), facts(event.params && `(${event.params.join(", ")})`, storedAs(event))];
}

// describeDecision is for those of a decision's events that are in `about`.
function describeDecision(leaf, decision, about) {
	const holder = states[decision.holder];
	const origin = `line ${decision.line}` + (holder === leaf ? "" : ", from " + holder.name) + (decision.otherwise ? ", by otherwise" : "");
	const ways = decision.arcs.map((way) => {
		const untaken = about.filter((event) => way.untaken?.includes(event.index));
		const never = " ✗ never taken" + (untaken.length < about.length ? " on " + untaken.map((event) => event.name).join(", ") : "");
		return html("div", { class: "way code" }, `${way.outcome ?? ""} → `, states[way.to] === leaf ? way.target : stateLink(states[way.to]),
			untaken.length > 0 && html("span", { class: "never" }, never), doc(way.doc, "note"));
	});
	return [
		html("span", { class: "code" }, ways.length ? "on " : decision.kind + " ", listed(about.map(eventLink)), decision.hook && " do " + decision.hook),
		html("span", { class: "note" }, ` (${origin})`), doc(decision.doc, "note"), ways,
	];
}

function describeCoverage() {
	const untaken = leaves.filter((leaf) => untakenIn(leaf) > 0);
	const count = (leaf) => html("li", {}, stateLink(leaf), html("span", { class: "never" }, ` ✗ ${untakenIn(leaf)}`));
	return untaken.length > 0 && [html("h3", {}, "Arcs never taken, by state"), html("ul", {}, capped(untaken, mostListed, count))];
}

function showDetails() {
	const { state, event } = view;
	const list = (items, show) => html("ul", {}, capped(items, mostListed, (item) => html("li", {}, show(item))));
	const details = byId("details");
	const hadFocus = details.contains(document.activeElement);
	if (event) {
		const among = leaves.filter((leaf) => isInside(leaf, state ?? root));
		refill(details, state && describeState(state), describeEvent(event),
			list(among, (leaf) => [stateLink(leaf), ": ", describeDecision(leaf, leaf.row[event.index], [event])]));
	} else if (state && !state.leaf) {
		// A rule is shown as it applies in the first leaf that inherits it.
		const inherited = leaves.flatMap((leaf) => leaf.decisions.filter((decision) => states[decision.holder] === state).map((decision) => ({ leaf, decision })));
		const rules = [...Map.groupBy(inherited, ({ decision }) => `${decision.line} ${decision.kind} ${decision.events}`).values()];
		refill(details, describeState(state), list(rules, ([{ leaf, decision }]) =>
			["in ", stateLink(leaf), ": ", describeDecision(leaf, decision, decision.events.map((index) => events[index]))]));
	} else if (state) {
		const arcsFirst = state.decisions.toSorted((a, b) => Math.sign(b.arcs.length) - Math.sign(a.arcs.length));
		refill(details, describeState(state), list(arcsFirst, (decision) => describeDecision(state, decision, decision.events.map((index) => events[index]))));
	} else {
		refill(details, describeState(root), describeCoverage());
	}
	details.scrollTop = 0;
	if (hadFocus) details.querySelector("a")?.focus({ preventScroll: true });
}
