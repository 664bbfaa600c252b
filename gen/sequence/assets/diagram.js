
// This file builds the diagram. A position counts the steps that have happened, so row 0 is the start.

const story = JSON.parse(document.getElementById("story").textContent);
const participants = story.participants ?? [];
const steps = story.steps ?? [];
// cycleStart is the position of the cycle's first step. Without a cycle, it is beyond the last.
const cycleStart = steps.length - (story.cycle ?? 0) + 1;

const headings = participants.map(makeHeading);
const rows = [makeRow(0, "The start"), ...steps.map(makeStep)];

function makeHeading(participant) {
	const heading = element("div", "heading " + participant.role);
	heading.setAttribute("role", "listitem");
	const name = setSentence(element("div", "name"), participant.name);
	name.title = participant.name;
	heading.append(name, element("div", "state", participant.role));
	return heading;
}

function makeRow(position, text) {
	const row = element("div", "step");
	row.setAttribute("role", "listitem");
	row.dataset.position = position;
	const line = element("div", "line");
	line.append(setSentence(element("span", "text"), text));
	row.append(element("span", "number", position || ""), line);
	return row;
}

function makeStep(step, index) {
	const position = index + 1;
	const row = makeRow(position, step.text);
	row.style.setProperty("--left", Math.min(step.from, step.to));
	row.style.setProperty("--right", Math.max(step.from, step.to));
	// The text of a long arrow stays near its head, so that it is in view together with the state that changes.
	row.style.setProperty("--anchor", step.to + Math.max(-1, Math.min((step.from - step.to) / 2, 1)));
	row.append(element("div", step.from === step.to ? "dot" : step.from < step.to ? "arrow rightward" : "arrow leftward"));
	if (step.fault) row.classList.add(step.fault);
	if (position >= cycleStart) row.classList.add("in-cycle");
	if (position === cycleStart) row.prepend(makeCycleNote("And then, again and again:"));
	if (position === steps.length && story.cycle) row.append(makeCycleNote(`Back to step ${cycleStart}`));
	if (position === steps.length && !story.cycle) row.append(element("div", "end-note", "✗ By here, the run " + story.kind));
	return row;
}

function makeCycleNote(text) { return element("div", "cycle-note", "↻ " + text); }

// drawDiagram adds the rows in blocks, since the browser skips the layout of a block that is out of sight.
function drawDiagram() {
	const rowsPerBlock = 25; // page.css estimates a block's height from this.
	document.getElementById("diagram").style.setProperty("--columns", Math.max(participants.length, 1));
	document.getElementById("headings").append(...headings);
	for (let i = 0; i < rows.length; i += rowsPerBlock) {
		const block = element("div", "block");
		block.append(...rows.slice(i, i + rowsPerBlock));
		document.getElementById("steps").append(block);
	}
}

function statesAt(position) {
	const states = participants.map(participant => participant.state);
	for (const step of steps.slice(0, position)) {
		if (step.state) states[step.to] = step.state;
	}
	return states;
}

// showStates puts each machine's state in its heading, and marks who takes part in the step.
function showStates(position) {
	const before = statesAt(Math.max(position - 1, 0)), after = statesAt(position), step = steps[position - 1];
	headings.forEach((heading, i) => {
		heading.classList.toggle("involved", i === step?.from || i === step?.to);
		heading.classList.toggle("changed", before[i] !== after[i]);
		if (participants[i].role === "machine") {
			const state = heading.querySelector(".state");
			state.title = after[i] ?? "not started";
			setSentence(state, state.title);
		}
	});
}
