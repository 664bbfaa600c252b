
// The matrix shows a page of the table at a time. It is one stop for Tab, and the arrow keys move within it.
const pageSize = { rows: 30, columns: 40 };
// The cursor's row and column are -1 on the headings.
const matrix = { top: 0, left: 0, row: 0, column: -1, cells: [], builtPage: undefined };
const looks = {
	single: ["→", "moves"], keeps: ["↺", "stays"], reenters: ["⇄", "re-enters"], multi: ["◆", "a hook chooses"], ignore: ["·", "ignored"], reject: ["×", "rejected"],
};
// The legend has these only for a machine that is not plain.
const statechartLooks = { guarded: ["?", "a guard decides"], defer: ["…", "deferred"], none: ["–", "no rule here"] };
const allLooks = { ...looks, ...statechartLooks };

function lookOf(chain) {
	const [first] = chain;
	if (!first) return "none";
	if (first.guard) return "guarded";
	if (first.kind !== "single" || !returnsToSource(first.arcs[0])) return first.kind;
	return first.arcs[0].move ? "reenters" : "keeps";
}

// cellText says in words what a source does with an event.
function cellText(source, event) {
	const texts = chainOf(source, event).map((decision) => {
		const never = (way) => (way.untaken?.includes(event.index) ? " (never taken)" : "");
		const ways = decision.arcs.map((way) => `${way.outcome ?? ""} → ${targetOf(way)}${never(way)}`.trim()).join("; ");
		return (decision.guard ? `if ${decision.guard} ` : "") + (ways || allLooks[decision.kind][1]) + quotedReason(decision);
	});
	if (mayPass(source, event)) texts.push("left to other states");
	return texts.join(", else ") || allLooks.none[1];
}

const matrixButton = (row, column, label, content) => html("button", { tabindex: -1, "data-at": `${row},${column}`, title: label, "aria-label": label }, content);

function matrixCell(source, row, event) {
	const look = lookOf(chainOf(source, event));
	const arcs = arcsOf(source, [event]);
	const button = matrixButton(row, event.index, `${source.name} on ${event.name}: ${cellText(source, event)}`, allLooks[look][0]);
	const element = html("td", { class: arcs.some((arc) => arc.never) ? look + " never" : look }, button);
	matrix.cells.push({ element, source, event, arcs });
	return element;
}

// markChosenInMatrix changes only classes, since building the table again would take much longer.
function markChosenInMatrix() {
	const { state, event: chosenEvent } = view;
	for (const { element, source, event, arcs } of matrix.cells) {
		const touches = !state || appliesIn(source, state) || arcs.some((arc) => endsIn(arc, state).length > 0);
		element.classList.toggle("chosen", state === source && chosenEvent === event);
		element.classList.toggle("dimmed", state && chosenEvent ? false : !touches || Boolean(chosenEvent && chosenEvent !== event));
	}
	byId("matrix").querySelectorAll("thead th").forEach((heading, i) => heading.classList.toggle("chosen", chosenEvent === events[matrix.left + i]));
	byId("matrix").querySelectorAll("tbody th").forEach((heading, i) => heading.classList.toggle("chosen", state === sources[matrix.top + i]));
}

const cursorButton = () => byId("matrix").querySelector(`[data-at="${matrix.row},${matrix.column}"]`);

function buildMatrix() {
	const columns = events.slice(matrix.left, matrix.left + pageSize.columns);
	matrix.cells = [];
	refill(byId("matrix"),
		html("thead", {}, html("tr", {}, html("td", {}), columns.map((event) =>
			html("th", { scope: "col" }, matrixButton(-1, event.index, event.name, html("span", {}, event.name)))))),
		html("tbody", {}, sources.slice(matrix.top, matrix.top + pageSize.rows).map((source, i) => html("tr", {},
			html("th", { scope: "row" }, matrixButton(matrix.top + i, -1, source.name, source.name)),
			columns.map((event) => matrixCell(source, matrix.top + i, event))))));
	for (const pager of byId("legend").querySelectorAll("select")) pager.value = matrix[pager.name];
}

function showMatrix() {
	if (byId("grid").hidden) return;
	const hadFocus = byId("matrix").contains(document.activeElement);
	const page = `${matrix.top},${matrix.left}`;
	if (matrix.builtPage !== page) buildMatrix();
	matrix.builtPage = page;
	byId("matrix").querySelector('[tabindex="0"]')?.setAttribute("tabindex", -1);
	if (!cursorButton()) Object.assign(matrix, { row: matrix.top, column: -1 });
	cursorButton().tabIndex = 0;
	if (hadFocus) cursorButton().focus();
	markChosenInMatrix();
	markHereInMatrix();
}

function markHereInMatrix() {
	byId("matrix").querySelectorAll("tbody th").forEach((heading, i) => heading.classList.toggle("here", isHere(sources[matrix.top + i])));
}

// scrollToChosen moves only the matrix, and not the page around it.
function scrollToChosen() {
	if (byId("grid").hidden) return;
	const scroller = byId("scroller");
	const frame = scroller.getBoundingClientRect();
	const corner = scroller.querySelector("thead td");
	const row = scroller.querySelector("tbody th.chosen")?.getBoundingClientRect();
	const column = scroller.querySelector("thead th.chosen")?.getBoundingClientRect();
	if (row && (row.top < frame.top + corner.offsetHeight || row.bottom > frame.bottom)) scroller.scrollTop += row.top - frame.top - corner.offsetHeight;
	if (column && (column.left < frame.left + corner.offsetWidth || column.right > frame.right)) scroller.scrollLeft += column.left - frame.left - corner.offsetWidth;
}

// turnTo reports whether it has had to change the page.
function turnTo(row, column) {
	const { top, left } = matrix;
	if (row >= 0) matrix.top = row - (row % pageSize.rows);
	if (column >= 0) matrix.left = column - (column % pageSize.columns);
	return matrix.top !== top || matrix.left !== left;
}

function pager(name, noun, list, size) {
	const options = [];
	for (let first = 0; first < list.length; first += size) {
		options.push(html("option", { value: first }, `${first + 1} to ${Math.min(first + size, list.length)}: ${list[first].name}…`));
	}
	const change = (changed) => {
		matrix[name] = Number(changed.target.value);
		showMatrix();
	};
	return options.length > 1 && html("label", {}, noun + " ", html("select", { name, change }, options));
}

function setUpMatrix() {
	refill(byId("legend"), Object.entries(machine.isPlain ? looks : allLooks).map(([look, words]) => html("span", { class: look }, words.join(" "))),
		machine.covered && html("span", { class: "never" }, "has an arc never taken"),
		pager("top", "States", sources, pageSize.rows), pager("left", "Events", events, pageSize.columns));
	byId("matrix").onclick = (click) => {
		const [row, column] = click.target.closest("button")?.dataset.at.split(",").map(Number) ?? [];
		if (row === undefined) return;
		Object.assign(matrix, { row, column });
		choose(sources[row], events[column]);
	};
	const moves = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1], Home: [0, -Infinity], End: [0, Infinity], PageUp: [-10, 0], PageDown: [10, 0] };
	byId("matrix").onkeydown = (key) => {
		if (!moves[key.key] || key.altKey) return;
		key.preventDefault();
		const row = Math.max(-1, Math.min(sources.length - 1, matrix.row + moves[key.key][0]));
		const column = Math.max(-1, Math.min(events.length - 1, matrix.column + moves[key.key][1]));
		if (row < 0 && column < 0) return;
		cursorButton().tabIndex = -1;
		Object.assign(matrix, { row, column });
		if (turnTo(row, column)) showMatrix();
		cursorButton().tabIndex = 0;
		cursorButton().focus();
	};
}
