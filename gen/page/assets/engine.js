
// The engine runs the machine, as "A step" in docs/api.md says, but with a reader in place of its hooks.
// It is a generator that yields a question whenever it needs the reader, and goes on with the id of the answer.
// Go has resolved each source's rules and each arc's entry, so what is left here is what only a run can know.

// mostSteps ends a run of always rules that asks nothing and never ends.
const mostSteps = 1000;
// mostForeseen bounds the combinations of answers that are tried to say where an event can lead.
const mostForeseen = 64;

class Run {
	// active has the active states. remembered has, for each parent that has been left, the states that were then active inside it.
	active = new Set();
	remembered = new Map();
	// running has the time-outs and jobs that can still fire. unfinished has the jobs that a final state has only paused.
	running = new Set();
	unfinished = new Set();
	// held has the deferred messages, and due those that are yet to be offered again. A message has an event, and any producer that has fired it.
	held = [];
	due = [];
	// steps says what has happened, for the trail.
	steps = [];

	get leaves() {
		return inOrder(this.active).filter((state) => state.leaf);
	}

	// follow runs for ever. Each answer to its question of the kind "move" is the reader's next move.
	*follow() {
		yield* this.start();
		for (;;) {
			const id = yield { kind: "move", accepts: (answer) => Boolean(this.moveFor(answer)) };
			yield* this.moveFor(id)();
		}
	}

	// moveFor returns the generator function for a move: an event, a time-out or job, a jump or a reset.
	moveFor(id) {
		const producer = [...this.running].find((candidate) => candidate.id === id);
		const event = producer?.event ?? findByName(eventNamed, id);
		const jump = id.startsWith("jump:") && findByName(stateNamed, id.slice("jump:".length));
		if (event && !event.always) return () => this.fire({ event, producer });
		if (jump) return () => this.jump(jump);
		return id === "reset:" ? () => this.start() : undefined;
	}

	*start() {
		Object.assign(this, { active: new Set(), remembered: new Map(), running: new Set(), unfinished: new Set(), held: [], due: [] });
		const entered = this.enter(root.entry);
		this.change([], entered);
		this.steps.push({ verb: "start", hooks: [...hooksOf(entered, "before enter"), ...hooksOf(entered, "enter")], to: this.leaves });
		yield* this.settle(true);
	}

	// jump is like an arc to a state that runs no hooks, and keeps the regions beside that state where they are.
	*jump(target) {
		const entered = this.enter(target.entry);
		let within = target;
		for (; within.parent && (within === target || !this.active.has(within)); within = within.parent) {
			const isNewParallel = within.parent.parallel && !this.active.has(within.parent);
			entered.push(within, ...(isNewParallel ? within.parent.children.filter((region) => region !== within).flatMap((region) => this.enter(region.entry)) : []));
		}
		const top = inOrder(entered)[0];
		const replaced = (state) => (within.parallel ? isInside(state, top) : state !== within && isInside(state, within));
		const left = inOrder(this.active).filter(replaced);
		this.remember(left);
		this.change(left, inOrder(new Set(entered)));
		this.steps.push({ verb: "jump", hooks: [], to: this.leaves });
		yield* this.settle(true);
	}

	*fire(message) {
		const verb = yield* this.step(message);
		if (verb === "defer") this.held.push(message);
		yield* this.settle(verb === "arc");
	}

	// settle tries the always rules after each arc, and then offers the deferred events.
	*settle(hasTakenArc) {
		const always = { event: events.find((event) => event.always) };
		for (let count = 0; count < mostSteps; ) {
			if (hasTakenArc && always.event) {
				count++;
				hasTakenArc = (yield* this.step(always)) === "arc";
			} else if (this.due.length > 0) {
				hasTakenArc = (yield* this.offer(this.due.shift())) === "arc";
			} else {
				return;
			}
		}
		this.due = [];
		this.steps.push({ verb: "endless", hooks: [], to: this.leaves });
	}

	// offer takes the step of a deferred event. It keeps its place if it is deferred again, and so does a job's result that is refused.
	*offer(message) {
		const place = this.held.indexOf(message);
		if (place < 0) return "ignore";
		this.held.splice(place, 1);
		const verb = yield* this.step(message, true);
		if (verb === "defer" || (verb === "reject" && this.unfinished.has(message.producer))) this.held.splice(place, 0, message);
		return verb;
	}

	// step handles one event, and returns what came of it: arc, ignore, defer or reject.
	*step({ event, producer }, wasHeld = false) {
		const step = { event, producer, wasHeld, from: this.leaves, arcs: [], hooks: [], answers: new Map() };
		const { verb, movers, reason } = yield* this.decide(step);
		Object.assign(step, { reason, verb: verb === "arc" ? yield* this.chooseArcs(movers, step) : verb });

		if (producer && (step.verb !== "reject" || !this.unfinished.has(producer))) this.running.delete(producer);
		if (step.verb === "arc" || step.verb === "ignore") this.unfinished.delete(producer);
		if (step.verb === "arc") this.take(step);
		step.to = this.leaves;
		const isSilent = (event.always && step.verb === "ignore" && step.answers.size === 0) || (wasHeld && step.verb === "defer");
		if (!isSilent) this.steps.push(step);
		return step.verb;
	}

	// decide combines the rules that apply in the regions. It changes nothing but the step's answers.
	*decide(step) {
		const { found, otherwise } = yield* this.search(root, step);
		const withKind = (list, kind) => list.find(({ decision }) => decision.kind === kind);
		const refusal = withKind(found, "reject") ?? withKind(otherwise, "reject");
		const movers = found.filter(({ decision }) => decision.arcs.length > 0);
		if (refusal) return { verb: "reject", movers: [], reason: refusal.decision.reason };
		if (movers.length > 0) return { verb: "arc", movers };
		return { verb: withKind(found, "defer") ? "defer" : "ignore", movers };
	}

	// foresee returns how an event can be decided now, for each way in which the reader may answer its guards.
	foresee(event) {
		const verdicts = [];
		for (const pending = [[]]; pending.length > 0 && verdicts.length < mostForeseen; ) {
			const answers = pending.shift();
			const deciding = this.decide({ event, answers: new Map() });
			let next = deciding.next();
			for (let asked = 0; !next.done; asked++) {
				if (asked === answers.length) {
					pending.push([...answers, "no"]);
					answers.push("yes");
				}
				next = deciding.next(answers[asked]);
			}
			verdicts.push(next.value);
		}
		return verdicts;
	}

	// search finds the rules that apply inside an active state. An otherwise stands in only where no outer rule applies.
	*search(state, step) {
		const source = this.sourceBelow(state);
		const result = { found: [], otherwise: [] };
		for (const region of source.children) {
			const inner = yield* this.search(region, step);
			result.found.push(...inner.found);
			result.otherwise.push(...inner.otherwise);
			if (inner.found.some(({ decision }) => decision.kind === "reject")) break;
		}
		if (result.found.length > 0) return result;
		for (const decision of chainOf(source, step.event)) {
			if (!(yield* this.applies(decision, step))) continue;
			if (decision.otherwise) return { found: [], otherwise: [{ source, decision }] };
			return { found: [{ source, decision }], otherwise: [] };
		}
		return result;
	}

	// sourceBelow returns the active leaf inside a state, or the first parallel state on the way there.
	sourceBelow(state) {
		return state.leaf || state.parallel ? state : this.sourceBelow([...this.active].find((inner) => inner.parent === state));
	}

	// applies tests a rule's conditions in order. A guard gives the same answer throughout a step, so it is asked once.
	*applies(decision, step) {
		for (const { not, guard, in: index } of decision.conditions ?? []) {
			if (guard && !step.answers.has(guard)) {
				const answer = yield { kind: "guard", guard, event: step.event, accepts: (id) => id === "yes" || id === "no" };
				step.answers.set(guard, answer === "yes");
			}
			const holds = guard ? step.answers.get(guard) : this.active.has(states[index]);
			if (holds === Boolean(not)) return false;
		}
		return true;
	}

	// chooseArcs drops each rule that could leave a state that an earlier one leaves, and asks for the outcomes of the others.
	*chooseArcs(movers, step) {
		for (const { source, decision } of movers) {
			const ways = arcsOf(source, [step.event]).filter((arc) => arc.decision === decision);
			if (ways.some((way) => step.arcs.some((earlier) => conflict(way, earlier)))) continue;
			let chosen = ways[0];
			if (ways.length > 1) {
				const outcome = yield { kind: "outcome", ways, event: step.event, accepts: (id) => ways.some((way) => way.outcome === id) };
				chosen = ways.find((way) => way.outcome === outcome);
			}
			step.arcs.push(chosen);
			if (chosen.target === "reject") return "reject";
		}
		return "arc";
	}

	// take leaves and enters the states of a step's arcs. History is recorded before it is read.
	take(step) {
		const moves = step.arcs.map((arc) => arc.move).filter(Boolean);
		const before = inOrder(this.active);
		const left = before.filter((state) => moves.some((move) => isLeftBy(move, state)));
		this.remember(left);
		const entered = inOrder(new Set(moves.flatMap((move) => this.enter(machine.entries[move.entry]))));
		const around = before.filter((state) => step.arcs.some((arc) => isInside(arc.from, state)));
		const leaving = left.toReversed();
		step.hooks = [
			...hooksOf(leaving, "before exit"), ...hooksOf(entered, "before enter"), ...hooksOf(around, "before each"), ...hooksOf(leaving, "exit"), ...hooksOf(entered, "enter"),
		];
		this.change(left, entered);
	}

	remember(left) {
		for (const parent of left.filter((state) => !state.leaf)) this.remembered.set(parent, left.filter((state) => state !== parent && isInside(state, parent)));
	}

	// enter returns the states of an entry, with its histories looked up.
	enter(entry) {
		const recall = ({ state, deep, fallback }) => {
			const last = this.remembered.get(states[state]);
			if (!last) return this.enter(machine.entries[fallback]);
			return deep ? last : last.filter((inner) => inner.parent === states[state]).flatMap((child) => this.enter(child.entry));
		};
		return [...entry.states, ...(entry.histories ?? []).flatMap(recall)];
	}

	// change sets the active states, stops and starts their time-outs and jobs, and makes the held events due.
	change(left, entered) {
		const wasLive = this.live();
		for (const state of left) this.active.delete(state);
		for (const state of entered) this.active.add(state);
		const isLive = this.live();
		const goesOn = (state) => wasLive.has(state) && isLive.has(state) && !left.includes(state);
		for (const producer of this.running) if (!goesOn(producer.state)) this.running.delete(producer);
		for (const job of left.flatMap((state) => state.jobs)) this.unfinished.delete(job);
		for (const job of entered.flatMap((state) => state.jobs)) this.unfinished.add(job);
		for (const state of isLive) {
			if (goesOn(state)) continue;
			for (const producer of [...state.timeouts, ...state.jobs.filter((job) => this.unfinished.has(job))]) this.running.add(producer);
		}
		// A held result ends with its job. A held time-out lasts until that time-out starts again.
		const isStale = ({ producer }) => producer && (producer.name ? !goesOn(producer.state) : this.running.has(producer));
		this.held = this.held.filter((message) => !isStale(message));
		if (left.length > 0) this.due = [...this.held];
	}

	// live returns the states whose time-outs and jobs run. A final state pauses those of its parents.
	live() {
		return new Set([...this.active].filter((state) => state.leaf || !this.sourceBelow(state).final));
	}
}

const inOrder = (some) => [...some].sort((a, b) => a.index - b.index);

const hooksOf = (some, keyword) => some.flatMap((state) => (state.hooks?.[keyword] ?? []).map((name) => ({ keyword, name })));

const isLeftBy = (move, state) => move.within < 0 || (state.index !== move.within && isInside(state, states[move.within]));

// conflict reports whether two arcs would both leave some state.
function conflict(a, b) {
	if (!a.move || !b.move) return false;
	const [one, other] = [states[a.move.within], states[b.move.within]];
	return !one || !other || isInside(one, other) || isInside(other, one);
}

// Walk is a run, and the answers that have led to where it stands. They are all that the address needs to hold.
class Walk {
	run = new Run();
	answers = [];
	// moveStarts has the index of each answer that has begun a move.
	moveStarts = [];
	#generator = this.run.follow();
	question = this.#generator.next().value;

	// The answers from the first that does not fit are left out, as they may be from an older version of the machine.
	constructor(answers = []) {
		this.misfit = answers.find((id) => !this.answer(id));
	}

	answer(id) {
		if (!this.question.accepts(id)) return false;
		if (this.question.kind === "move") this.moveStarts.push(this.answers.length);
		this.answers.push(id);
		this.question = this.#generator.next(id).value;
		return true;
	}

	// undone returns the walk without its last move, or the one that has been begun.
	undone() {
		return new Walk(this.answers.slice(0, this.moveStarts.at(-1) ?? 0));
	}
}
