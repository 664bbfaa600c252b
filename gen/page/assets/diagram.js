
// The diagram is Graphviz's picture of the whole machine, or the fans of what is chosen.
const hasOverview = byId("overview").childElementCount > 0;
const mostArcsDrawn = 2000;

function setUpDiagram() {
	for (const title of byId("overview").querySelectorAll("title")) {
		const node = title.parentNode;
		const state = node.matches(".node") && stateNamed.get(title.textContent);
		title.remove(); // It would show as a tooltip.
		if (!state) continue;
		node.dataset.state = state.name;
		if (untakenIn(state) > 0) {
			const box = node.getBBox();
			node.append(svg("text", { class: "never", x: box.x + box.width, y: box.y - 3, "text-anchor": "end" }, `✗ ${untakenIn(state)} never taken`));
		}
	}
	for (const text of byId("overview").querySelectorAll("text")) {
		const name = text.textContent.trim().split(/[\s,]/)[0];
		if (eventNamed.has(name) && !text.closest("[data-state]")) text.dataset.event = name;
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
		refill(byId("caption"), hasOverview ? "Click a state or event to see only its arcs." : "This machine is too large for one picture. Choose a state or an event.");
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
