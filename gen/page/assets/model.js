
// The machine, with indexes turned into objects.
const machine = JSON.parse(document.getElementById("machine").textContent);
const { states, events } = machine;
const root = states[0];
const leaves = states.filter((state) => state.leaf);
// Sources are the states that have a row in the matrix, and that arcs start from.
const sources = states.filter((state) => state.leaf || state.parallel);

// A parallel machine can be chosen like a state, and a state may have its name. The overview calls it the same.
const machineName = root.name;
if (root.parallel) root.name = root.stored = "(machine)";
const stateNamed = new Map(states.slice(root.parallel ? 0 : 1).map((state) => [state.name, state]));
const eventNamed = new Map(events.map((event) => [event.name, event]));

// findByName also knows stored names, which may be all that the writer of a link has seen.
const findByName = (named, name) => named.get(name) ?? [...named.values()].find((candidate) => candidate.stored === name);

const statesAt = (indexes) => indexes.map((index) => states[index]);
events.forEach((event, index) => (event.index = index));
for (const decision of machine.decisions) {
	decision.arcs ??= [];
	decision.alone = [decision];
}
for (const entry of machine.entries) Object.assign(entry, { states: statesAt(entry.states), leaves: statesAt(entry.leaves) });
for (const [index, state] of states.entries()) {
	const lookUp = (indexes) => indexes.map((index) => machine.decisions[index]);
	Object.assign(state, { index, parent: states[state.parent], children: [], entry: machine.entries[state.entry] });
	state.parent?.children.push(state);
	// A producer is a time-out or a job. Its id is what the address calls it.
	const producers = (list, kind) => (list ?? []).map((producer, i) => ({ ...producer, state, event: events[producer.event], id: `${kind}:${state.name}:${i}` }));
	Object.assign(state, { timeouts: producers(state.timeouts, "after"), jobs: producers(state.jobs, "run") });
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
	return isInside(arc.to, state) ? [arc.to] : (machine.entries[arc.move?.entry]?.leaves ?? []).filter((leaf) => isInside(leaf, state));
}

// returnsToSource reports whether an arc ends where it starts.
const returnsToSource = (arc) => ["stay", "reenter", "reject"].includes(arc.target);

const targetOf = (arc) => (arc.external ? "reenter " : "") + isolated(arc.target);

function labelOf(arc) {
	const { guard, hook } = arc.decision;
	const parts = [arc.event.name, arc.rank && "#" + arc.rank, guard && "if " + guard, hook && "/ " + hook, arc.outcome && `[${arc.outcome}]`];
	return isolated(parts.filter(Boolean).join(" "));
}

// What the reader has chosen: a state, an event, both or neither.
const view = { state: undefined, event: undefined };
