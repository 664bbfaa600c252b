
// The stepper shows a walk (engine.js), and takes the reader's answers.
let walk = new Walk();
// misfits has the parts of the address that this machine does not have.
let misfits = [];
const longestTrail = 200;

const isHere = (state) => Boolean(state?.leaf) && walk.run.active.has(state);

function goOn(next) {
	walk = next;
	misfits = [];
	// A chosen leaf follows the walk, within its own region.
	const leaves = walk.run.leaves;
	const follower = view.state?.leaf && !isHere(view.state) && (leaves.find((leaf) => regionOf(leaf) === regionOf(view.state)) ?? leaves[0]);
	if (follower) choose(follower);
	else writeAddress();
	showWalk();
}

const regionOf = (state) => (!state.parent || state.parent.parallel ? state : regionOf(state.parent));

function answer(id) {
	walk.answer(id);
	goOn(walk);
}

const undo = () => walk.answers.length > 0 && goOn(walk.undone());

// The second click of a double click would land on whatever has come under the pointer, so it does not count.
const answerButton = (id, ...content) => html("button", { "data-answer": id, click: (click) => click.detail <= 1 && answer(id) }, content);

const neverMark = (arcs) => arcs.some((arc) => arc.never) && html("span", { class: "never" }, " ✗ never taken");
const leafNames = (leaves) => leaves.map((leaf) => isolated(leaf.name)).join(" + ");
const verbWords = { defer: "deferred", ignore: "ignored", reject: "rejected" };

// moveButton says where an event can lead from here.
function moveButton(id, label, event, verdicts = walk.run.foresee(event)) {
	const arcsOfMover = ({ source, decision }) => arcsOf(source, [event]).filter((arc) => arc.decision === decision);
	// The arcs of several regions are taken together, so each one's own alternatives stand in parentheses.
	const endsOf = ({ verb, movers }) => {
		const targets = movers.map((mover) => [...new Set(arcsOfMover(mover).map(targetOf))]);
		if (targets.length <= 1) return targets[0] ?? verbWords[verb];
		return targets.map((some) => (some.length > 1 ? `(${some.join(" | ")})` : some[0])).join(" + ");
	};
	const arcs = verdicts.flatMap((verdict) => verdict.movers).flatMap(arcsOfMover);
	const ends = new Set(verdicts.flatMap(endsOf));
	return answerButton(id, `${isolated(label)} → ${[...ends].join(" | ")}`, neverMark(arcs));
}

function describeMoves() {
	// An internal event that no time-out or job fires must come from a hook, for which the reader stands in.
	const offered = events.filter((event) => !event.always && !(event.internal && producedEvents.has(event))).map((event) => ({ event, verdicts: walk.run.foresee(event) }));
	const byVerb = Map.groupBy(offered, ({ verdicts }) => (verdicts.length === 1 && ["ignore", "reject"].includes(verdicts[0].verb) ? verdicts[0].verb : "move"));
	const declined = (verb, words) => byVerb.has(verb) && html("p", { class: "note" }, words, isolated(byVerb.get(verb).map(({ event }) => event.name).join(", ")));
	return [
		[...walk.run.running].map((producer) => moveButton(producer.id, (producer.name ? "⚙ " : "◷ ") + producer.text, producer.event)),
		(byVerb.get("move") ?? []).map(({ event, verdicts }) => moveButton(event.name, event.name, event, verdicts)),
		declined("ignore", "Ignored here: "), declined("reject", "Rejected here: "),
	];
}

const producedEvents = new Set(states.flatMap((state) => [...state.timeouts, ...state.jobs]).map((producer) => producer.event));

function describeQuestion(question) {
	const asking = (text) => html("p", { class: "question", role: "status" }, isolated(`${question.event.name}: ${text}`));
	if (question.kind === "guard") return [asking(`does ${question.guard} hold?`), answerButton("yes", "Yes"), answerButton("no", "No")];
	const outcome = (way) => answerButton(way.outcome, `${isolated(way.outcome)} → ${targetOf(way)}`, neverMark([way]));
	return [asking(`what does ${question.ways[0].decision.hook} choose?`), question.ways.map(outcome)];
}

function headOfStep(step) {
	const event = step.event && `${leafNames(step.from)}: ${isolated(step.event.name)}`;
	switch (step.verb) {
	case "start": return "start in " + leafNames(step.to);
	case "jump": return "jump to " + leafNames(step.to);
	case "endless": return "these steps would never end";
	case "ignore": return event + (step.event.always ? " does not apply" : " is ignored");
	case "defer": return event + " is deferred";
	case "reject": return event + " is rejected" + quotedReason(step);
	default: return step.arcs.map((arc) => html("div", {}, `${isolated(arc.from.name)}: ${labelOf(arc)} → ${targetOf(arc)}`));
	}
}

function describeStep(step) {
	const remarks = [
		step.wasHeld && "offered again", step.producer?.text,
		...[...step.answers ?? []].map(([guard, holds]) => (holds ? "" : "not ") + guard),
		...step.hooks.map(({ keyword, name }) => `${keyword} ${name}`),
	].filter(Boolean);
	return [headOfStep(step), remarks.length > 0 && html("div", { class: "note" }, isolated(remarks.join(", ")))];
}

function describeHere() {
	const leaves = walk.run.leaves;
	const chip = (leaf) => html("strong", { title: leaf.name }, isolated(leaf.name));
	return [leaves.map(chip), leaves.every((leaf) => leaf.final) && html("span", { class: "note" }, "final")];
}

// showWalk brings up to date all that depends on the walk.
function showWalk() {
	const { run, question } = walk;
	const hadFocus = byId("stepper").contains(document.activeElement);
	const focusedAnswer = document.activeElement?.dataset.answer;
	refill(byId("current"), describeHere());
	refill(byId("held"), run.held.length > 0 && "Held: " + namesOf(run.held.map((message) => message.event)));
	byId("misfits").hidden = misfits.length === 0;
	refill(byId("misfits"), "This part of the link does not fit the machine: " + isolated(misfits.join(", ")));
	byId("undo").disabled = walk.answers.length === 0;
	showJumpAndReset();
	refill(byId("moves"), question.kind === "move" ? describeMoves() : describeQuestion(question));
	byId("moves").scrollTop = 0;
	const first = Math.max(0, run.steps.length - longestTrail);
	refill(byId("trail"), run.steps.slice(first).map((step) => html("li", {}, describeStep(step))));
	byId("trail").start = first;
	byId("trail").scrollTop = byId("trail").scrollHeight;
	markHereInDiagram();
	markHereInMatrix();
	if (!hadFocus || document.activeElement.matches("#stepper :enabled")) return;
	const buttons = [...byId("moves").querySelectorAll("button")];
	(buttons.find((button) => button.dataset.answer === focusedAnswer) ?? buttons[0] ?? byId("undo")).focus({ preventScroll: true });
}

function showJumpAndReset() {
	const awaitsMove = walk.question.kind === "move";
	byId("restart").disabled = !awaitsMove || walk.answers.length === 0;
	byId("start-here").disabled = !awaitsMove || !view.state?.parent || walk.run.active.has(view.state);
}

function setUpStepper() {
	// A key that is held down would take whichever move gets the focus next.
	byId("moves").onkeydown = (key) => {
		if (key.repeat && key.key === "Enter") key.preventDefault();
	};
	byId("undo").onclick = undo;
	byId("restart").onclick = () => answer("reset:");
	byId("start-here").onclick = () => answer("jump:" + view.state.name);
}
