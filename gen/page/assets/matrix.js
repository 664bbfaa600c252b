
// The matrix shows a page of the table at a time. It is one stop for Tab, and the arrow keys move within it.
const pageSize = { rows: 60, columns: 50 };
// The cursor's row and column are -1 on the headings.
const matrix = { top: 0, left: 0, row: 0, column: -1 };
const looks = {
	single: ["→", "moves"], keeps: ["↺", "stays"], multi: ["◆", "a hook chooses"], ignore: ["·", "ignored"], reject: ["×", "rejected"],
};
// The legend has these only for a machine that is not plain.
const statechartLooks = { guarded: ["?", "a guard decides"], defer: ["…", "deferred"], none: ["–", "no rule here"] };
const allLooks = { ...looks, ...statechartLooks };

function lookOf(chain) {
	const [first] = chain;
	if (!first) return "none";
	if (first.guard) return "guarded";
	return first.kind === "single" && returnsToSource(first.arcs[0]) ? "keeps" : first.kind;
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

function matrixButton(row, column, label, content) {
	const click = () => {
		Object.assign(matrix, { row, column });
		choose(sources[row], events[column]);
	};
	return html("button", { tabindex: -1, "data-at": `${row},${column}`, title: label, "aria-label": label, click }, content);
}

function matrixCell(source, row, event) {
	const look = lookOf(chainOf(source, event));
	const arcs = arcsOf(source, [event]);
	const isChosen = view.state === source && view.event === event;
	const touches = !view.state || appliesIn(source, view.state) || arcs.some((arc) => endsIn(arc, view.state).length > 0);
	const isDimmed = view.state && view.event ? false : !touches || (view.event && view.event !== event);
	const classes = [look, arcs.some((arc) => arc.never) && "never", isChosen && "chosen", isDimmed && "dimmed"];
	return html("td", { class: classes.filter(Boolean).join(" ") }, matrixButton(row, event.index, `${source.name} on ${event.name}: ${cellText(source, event)}`, allLooks[look][0]));
}

const cursorButton = () => byId("matrix").querySelector(`[data-at="${matrix.row},${matrix.column}"]`);

function showMatrix() {
	const hadFocus = byId("matrix").contains(document.activeElement);
	const columns = events.slice(matrix.left, matrix.left + pageSize.columns);
	const heading = (scope, isChosen, isCurrent, button) => html("th", { scope, class: `${isChosen ? "chosen" : ""} ${isCurrent ? "here" : ""}` }, button);
	refill(byId("matrix"),
		html("thead", {}, html("tr", {}, html("td", {}), columns.map((event) =>
			heading("col", view.event === event, false, matrixButton(-1, event.index, event.name, html("span", {}, event.name)))))),
		html("tbody", {}, sources.slice(matrix.top, matrix.top + pageSize.rows).map((source, i) => html("tr", {},
			heading("row", view.state === source, isHere(source), matrixButton(matrix.top + i, -1, source.name, source.name)),
			columns.map((event) => matrixCell(source, matrix.top + i, event))))));
	if (!cursorButton()) Object.assign(matrix, { row: matrix.top, column: -1 });
	cursorButton().tabIndex = 0;
	if (hadFocus) cursorButton().focus();
	for (const pager of byId("legend").querySelectorAll("select")) pager.value = matrix[pager.name];
}

// scrollToChosen moves only the matrix, and not the page around it.
function scrollToChosen() {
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
	refill(byId("legend"), Object.entries(canStep ? looks : allLooks).map(([look, words]) => html("span", { class: look }, words.join(" "))),
		machine.covered && html("span", { class: "never" }, "has an arc never taken"),
		pager("top", "States", sources, pageSize.rows), pager("left", "Events", events, pageSize.columns));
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
