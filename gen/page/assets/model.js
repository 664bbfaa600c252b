"use strict";

// The machine, with indexes turned into objects. Its text reaches the page only as text nodes and attribute values.
const machine = JSON.parse(document.getElementById("machine").textContent);
const { states, events } = machine;
const root = states[0];
const leaves = states.filter((state) => state.leaf);
const stateNamed = new Map(states.slice(1).map((state) => [state.name, state]));
const eventNamed = new Map(events.map((event) => [event.name, event]));

events.forEach((event, index) => (event.index = index));
for (const state of states) {
	state.parent = states[state.parent];
	state.row = [];
	state.decisions = (state.decisions ?? []).map((index) => machine.decisions[index]);
	for (const decision of state.decisions) {
		decision.arcs ??= [];
		for (const index of decision.events) state.row[index] = decision;
	}
}

// arcsOf lists the ways out of a leaf, one for each event and outcome.
function arcsOf(from, only = events) {
	return only.flatMap((event) => {
		const decision = from.row[event.index];
		return decision.arcs.map((way) => ({ ...way, from, event, decision, to: states[way.to], never: way.untaken?.includes(event.index) ?? false }));
	});
}

function untakenIn(leaf) {
	return leaf.decisions.flatMap((decision) => decision.arcs).reduce((sum, way) => sum + (way.untaken?.length ?? 0), 0);
}

function isInside(state, outer) {
	return state === outer || (state.parent !== undefined && isInside(state.parent, outer));
}

function labelOf(arc) {
	return arc.event.name + (arc.decision.hook ? " / " + arc.decision.hook : "") + (arc.outcome ? ` [${arc.outcome}]` : "");
}

// What the reader has chosen: a state, an event, both or neither. `here` is where the stepper stands.
const view = { state: undefined, event: undefined, here: states[machine.initial] };

const byId = (id) => document.getElementById(id);

function fill(element, attributes, children) {
	for (const [name, value] of Object.entries(attributes)) {
		if (typeof value === "function") element.addEventListener(name, value);
		else element.setAttribute(name, value);
	}
	for (const child of children.flat(Infinity)) if (child) element.append(child);
	return element;
}

const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) => fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function refill(element, ...children) {
	element.replaceChildren();
	fill(element, {}, children);
}

// capped keeps a list of a huge machine from freezing the page.
function capped(list, most, show) {
	const rest = list.length - most;
	return [list.slice(0, most).map(show), rest > 0 && html("p", { class: "note" }, `and ${rest} more`)];
}
