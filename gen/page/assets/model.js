"use strict";

// The machine, with indexes turned into objects. Its text reaches the page only as text nodes and attribute values.
const machine = JSON.parse(document.getElementById("machine").textContent);
const { states, events } = machine;
const root = states[0];
const leaves = states.filter((state) => state.leaf);
// Sources are the states that have a row in the matrix, and that arcs start from.
const sources = states.filter((state) => state.leaf || state.parallel);
const canStep = !machine.features;

// A parallel machine can be chosen like a state, and a state may have its name. The overview calls it the same.
const machineName = root.name;
if (root.parallel) root.name = root.stored = "(machine)";
const stateNamed = new Map(states.slice(root.parallel ? 0 : 1).map((state) => [state.name, state]));
const eventNamed = new Map(events.map((event) => [event.name, event]));
const entries = (machine.entries ?? []).map((indexes) => indexes.map((index) => states[index]));

events.forEach((event, index) => (event.index = index));
for (const decision of machine.decisions) {
	decision.arcs ??= [];
	decision.alone = [decision];
}
for (const state of states) {
	const lookUp = (indexes) => indexes.map((index) => machine.decisions[index]);
	state.parent = states[state.parent];
	state.decisions = lookUp(state.decisions ?? []);
	state.row = [];
	for (const decision of state.decisions) {
		for (const index of decision.events) state.row[index] = decision.alone;
	}
	for (const [index, chain] of Object.entries(state.chains ?? {})) state.row[index] = lookUp(chain);
}

// chainOf lists the decisions that a source tries for an event, in order.
const chainOf = (source, event) => source.row[event.index] ?? [];

// With regions, a source whose rules all have guards, or that has none, may leave an event to other states.
const mayPass = (source, event) => !event.always && chainOf(source, event).every((decision) => decision.guard);

// arcsOf lists the ways out of a source, one for each event, rule and outcome. Rank numbers the rules of a pair that has several guards.
function arcsOf(from, only = events) {
	return only.flatMap((event) => chainOf(from, event).flatMap((decision, i, chain) => {
		const rank = decision.guard && chain[1]?.guard ? i + 1 : 0;
		return decision.arcs.map((way) => ({ ...way, from, event, decision, rank, to: states[way.to], never: way.untaken?.includes(event.index) ?? false }));
	}));
}

function untakenIn(source) {
	return source.decisions.flatMap((decision) => decision.arcs).reduce((sum, way) => sum + (way.untaken?.length ?? 0), 0);
}

function isInside(state, outer) {
	return state === outer || (state.parent !== undefined && isInside(state.parent, outer));
}

// appliesIn reports whether a source's rules can apply in a state. Those of a parallel state apply in its regions.
const appliesIn = (source, state) => isInside(source, state) || isInside(state, source);

// endsIn lists where an arc ends inside a state. It may get there through a history, or as another region than its target's.
function endsIn(arc, state) {
	return isInside(arc.to, state) ? [arc.to] : (entries[arc.entry] ?? []).filter((leaf) => isInside(leaf, state));
}

// returnsToSource reports whether an arc ends where it starts.
const returnsToSource = (arc) => ["stay", "reenter", "reject"].includes(arc.target);

const targetOf = (arc) => (arc.external ? "reenter " : "") + arc.target;

function labelOf(arc) {
	const { guard, hook } = arc.decision;
	return [arc.event.name, arc.rank && "#" + arc.rank, guard && "if " + guard, hook && "/ " + hook, arc.outcome && `[${arc.outcome}]`].filter(Boolean).join(" ");
}

// What the reader has chosen: a state, an event, both or neither. `here` is where the stepper stands.
const view = { state: undefined, event: undefined, here: states[machine.initial] };

const isHere = (state) => canStep && state === view.here;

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
