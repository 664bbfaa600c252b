
// This file moves from step to step, by the buttons, the keys, a click or the address.

const scroller = document.querySelector("main");
let chosen = 0;
let addressTimer;

// Each button's id, and the position that it leads to. The cycle has no end, so Next goes round it.
const targets = {
	first: () => 0,
	previous: () => Math.max(chosen - 1, 0),
	next: () => chosen < steps.length ? chosen + 1 : Math.min(cycleStart, steps.length),
	last: () => steps.length,
	cycle: () => cycleStart,
};
const keyTargets = {
	Home: targets.first, End: targets.last,
	ArrowLeft: targets.previous, ArrowUp: targets.previous,
	ArrowRight: targets.next, ArrowDown: targets.next,
};

function show(position) {
	rows[chosen].removeAttribute("aria-current");
	chosen = position;
	rows[chosen].setAttribute("aria-current", "step");
	showStates(chosen);
	document.getElementById("position").textContent = `Step ${chosen} of ${steps.length}`;
	document.getElementById("spoken").textContent = steps[chosen - 1]?.text ?? "";
	// A button that is really disabled would lose the keyboard's focus.
	for (const id of ["previous", "next"]) document.getElementById(id).setAttribute("aria-disabled", targets[id]() === chosen);
	reveal(rows[chosen], headings[steps[chosen - 1]?.to]);
}

// reveal scrolls a row clear of the headings, and its text clear of the numbers. It also shows the
// heading of whoever the step acts on, if there is room.
function reveal(row, heading) {
	// Rows have only estimated places until their blocks are laid out, so those near this one must be laid out now.
	const block = row.parentElement;
	for (const near of [block.previousElementSibling, block, block.nextElementSibling]) near?.classList.add("seen");

	const view = scroller.getBoundingClientRect();
	const box = row.getBoundingClientRect();
	const top = document.getElementById("headings").getBoundingClientRect().bottom;
	const left = row.querySelector(".number").getBoundingClientRect().right;
	const context = 48;
	scroller.scrollBy(0, shortestShift(box.top - context, box.bottom + context, top, view.top + scroller.clientHeight));
	for (const part of [heading, row.querySelector(".text")].filter(Boolean)) {
		const span = part.getBoundingClientRect();
		scroller.scrollBy(shortestShift(span.left, span.right, left, view.left + scroller.clientWidth), 0);
	}
}

// shortestShift returns how far to scroll to bring a range into view. If it cannot all fit, its start wins.
function shortestShift(start, end, viewStart, viewEnd) {
	return Math.min(start - viewStart, Math.max(end - viewEnd, 0));
}

function choose(position) {
	show(position);
	// Browsers limit how often the address may change, and a key that is held down would pass that limit.
	clearTimeout(addressTimer);
	addressTimer = setTimeout(() => history.replaceState(null, "", "#step=" + position), 100);
}

function followAddress() {
	clearTimeout(addressTimer);
	const position = Number(/^#step=(\d+)$/.exec(location.hash)?.[1] ?? 0);
	show(Math.min(position, steps.length));
}

function onKey(event) {
	const target = keyTargets[event.key];
	// The message at the top keeps the keys while it has more to scroll to.
	const header = event.target.closest("header");
	if (!target || event.altKey || event.ctrlKey || event.metaKey || header?.scrollHeight > header?.clientHeight) return;
	if (!event.shiftKey) {
		choose(target());
	} else if (event.key === "ArrowLeft" || event.key === "ArrowRight") {
		scroller.scrollBy(scroller.clientWidth / (event.key === "ArrowLeft" ? -2 : 2), 0);
	} else {
		return;
	}
	event.preventDefault();
}

function onClick(event) {
	const row = event.target.closest(".step");
	if (row) choose(Number(row.dataset.position));
}

const message = document.getElementById("message");
setSentence(message, message.textContent);
drawDiagram();
for (const [id, target] of Object.entries(targets)) document.getElementById(id).addEventListener("click", () => choose(target()));
scroller.addEventListener("click", onClick);
document.addEventListener("keydown", onKey);
window.addEventListener("hashchange", followAddress);
followAddress();
