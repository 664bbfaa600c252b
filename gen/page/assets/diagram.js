
// The diagram is Graphviz's picture of the whole machine, or the fans of what is chosen.
const hasOverview = byId("overview").childElementCount > 0;
const mostArcsDrawn = 2000;

// membersOf lists the outermost sources in a state, which are those that an edge from its box stands for.
function membersOf(state) {
	return state.leaf || state.parallel ? [state] : states.filter((child) => child.parent === state).flatMap(membersOf);
}

// arcsLabelledBy returns a function that gives, for an event, the arcs that a node's text stands for. A node is a state or an edge's label.
// It returns nothing for any other node.
function arcsLabelledBy(title) {
	const [, from, to, depth] = title.match(/^(\S+) to (.+) \((\d+)\)$/) ?? [title, title, title];
	const start = depth === "0" ? root : stateNamed.get(from);
	if (!start) return undefined;
	const members = membersOf(start).filter((member) => !(start === root && member.final));
	const endOf = (arc) => (returnsToSource(arc) ? arc.from.name : arc.target);
	return (event) => members.flatMap((member) => arcsOf(member, [event])).filter((arc) => endOf(arc) === to);
}

function setUpDiagram() {
	for (const title of byId("overview").querySelectorAll("title")) {
		const node = title.parentNode;
		title.remove(); // It would show as a tooltip.
		if (!node.matches(".node")) continue;
		const state = stateNamed.get(title.textContent);
		const labelled = arcsLabelledBy(title.textContent);
		if (!labelled) continue;
		if (state) node.dataset.state = state.name;
		for (const text of [...node.querySelectorAll("text")].slice(state ? 1 : 0)) {
			// A line starts with an event, which a guarded rule follows with any rank and then its conditions.
			const [, name, rank = 0, guarded] = text.textContent.trim().match(/^([^\s,]*)(?: #(\d+))?( if )?/);
			const event = eventNamed.get(name);
			const isOfLine = (arc) => arc.rank === Number(rank) && Boolean(arc.decision.guard) === Boolean(guarded);
			if (event && !state) text.dataset.event = event.name;
			if (event && labelled(event).some((arc) => arc.never && isOfLine(arc))) {
				text.after(svg("text", { class: "never", x: text.getBBox().x - 1, y: text.getAttribute("y"), "text-anchor": "end" }, "✗"));
			}
		}
	}
	byId("viewport").onclick = (click) => {
		const named = click.target.closest("[data-state], [data-event]")?.dataset;
		if (named && !camera.dragged) choose(stateNamed.get(named.state), eventNamed.get(named.event));
	};
}

function chosenArcs({ state, event }) {
	const arcs = sources.flatMap((source) => arcsOf(source, event ? [event] : eventsTouching(source, state)));
	return state ? arcs.filter((arc) => appliesIn(arc.from, state) || (!event && endsIn(arc, state).length > 0)) : arcs;
}

function eventsTouching(source, state) {
	if (appliesIn(source, state)) return events;
	const arrives = (way) => endsIn({ to: states[way.to], entry: way.entry }, state).length > 0;
	const arriving = source.decisions.filter((decision) => decision.arcs.some(arrives));
	return [...new Set(arriving.flatMap((decision) => decision.events))].map((index) => events[index]);
}

function showDiagram() {
	const { state, event } = view;
	byId("overview").hidden = Boolean(state || event);
	refill(byId("fans"));
	if (!state && !event) {
		refill(byId("caption"), hasOverview ? "Click a state or event to see only its arcs." + (machine.covered ? " ✗: never taken." : "") : "This machine is too large for one picture. Choose a state or an event.");
		return hasOverview && fit(0.5);
	}
	const arcs = chosenArcs(view);
	const subject = [state?.name, event?.name].filter(Boolean).join(" on ");
	refill(byId("caption"), `${subject}: ${arcs.length} arc${arcs.length === 1 ? "" : "s"}`, arcs.length > mostArcsDrawn && `, of which ${mostArcsDrawn} are drawn`);
	refill(byId("fans"), drawFans(fansOf(arcs.slice(0, mostArcsDrawn), state)));
	fit(0.7);
}

function markHereInDiagram() {
	for (const node of byId("canvas").querySelectorAll("[data-state]")) node.classList.toggle("here", isHere(stateNamed.get(node.dataset.state)));
}
