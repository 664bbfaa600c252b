
// The diagram is Graphviz's picture of the whole machine, or the fans of what is chosen.
const hasOverview = byId("overview").childElementCount > 0;
const mostArcsDrawn = 2000;

// arcsLabelledBy returns a function that gives, for an event, the arcs that a node's text stands for. A node is a state or an edge's label.
function arcsLabelledBy(title) {
	const [, from, to, depth] = title.match(/^(\S+) to (\S+) \((\d+)\)$/) ?? [title, title, title];
	const start = depth === "0" ? root : stateNamed.get(from);
	const sources = leaves.filter((leaf) => isInside(leaf, start) && !(start === root && leaf.final));
	return (event) => sources.flatMap((leaf) => arcsOf(leaf, [event])).filter((arc) => arc.to.name === to);
}

function setUpDiagram() {
	for (const title of byId("overview").querySelectorAll("title")) {
		const node = title.parentNode;
		title.remove(); // It would show as a tooltip.
		if (!node.matches(".node")) continue;
		const state = stateNamed.get(title.textContent);
		const labelled = arcsLabelledBy(title.textContent);
		if (state) node.dataset.state = state.name;
		for (const text of [...node.querySelectorAll("text")].slice(state ? 1 : 0)) {
			const event = eventNamed.get(text.textContent.trim().split(/[\s,]/)[0]);
			if (event && !state) text.dataset.event = event.name;
			if (event && labelled(event).some((arc) => arc.never)) {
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
	const arcs = leaves.flatMap((leaf) => arcsOf(leaf, event ? [event] : eventsTouching(leaf, state)));
	return state ? arcs.filter((arc) => isInside(arc.from, state) || (!event && isInside(arc.to, state))) : arcs;
}

function eventsTouching(leaf, state) {
	if (isInside(leaf, state)) return events;
	const arriving = leaf.decisions.filter((decision) => decision.arcs.some((way) => isInside(states[way.to], state)));
	return arriving.flatMap((decision) => decision.events.map((index) => events[index]));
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
	for (const node of byId("canvas").querySelectorAll("[data-state]")) node.classList.toggle("here", node.dataset.state === view.here.name);
}
