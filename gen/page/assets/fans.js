
// A fan is one state in the middle, with the arcs into it on the left and those out of it on the right.
const lineHeight = 17;
const boxHeight = 24;
const ruler = document.createElement("canvas").getContext("2d");
ruler.font = "12px " + getComputedStyle(document.documentElement).getPropertyValue("--mono");

const widest = (texts) => texts.reduce((width, text) => Math.max(width, ruler.measureText(text).width), 0);
// An arc into a fan names its target if that is not the fan's own state.
const markedLabel = (arc) => labelOf(arc) + (arc.external ? " (reenter)" : "") + (arc.isIndirect ? " → " + isolated(arc.target) : "") + (arc.never ? "  ✗ never taken" : "");

// fansOf has one fan for each source whose rules apply in a state, and for each parent in it that an arc ends in.
// Without a state, it has one for each place that the arcs lead to.
function fansOf(arcs, state) {
	if (!state) return [...Map.groupBy(arcs, (arc) => arc.target)].map(([hub, into]) => ({ hub, into, outOf: [] }));
	const leaving = Map.groupBy(arcs, (arc) => arc.from);
	const arrivals = (arc) => endsIn(arc, state).map((end) => ({ ...arc, end, isIndirect: end.name !== arc.target }));
	const arriving = Map.groupBy(arcs.filter((arc) => !appliesIn(arc.from, state)).flatMap(arrivals).slice(0, mostArcsDrawn), (arc) => arc.end);
	return states
		.filter((hub) => (hub.leaf && isInside(hub, state)) || arriving.has(hub) || (leaving.has(hub) && appliesIn(hub, state)))
		.map((hub) => ({ hub: hub.name, into: arriving.get(hub) ?? [], outOf: leaving.get(hub) ?? [] }));
}

function drawBox(name, x, y, width) {
	const state = stateNamed.get(name);
	return svg("g", state ? { "data-state": name, class: state.final ? "final" : "" } : { class: "word" },
		svg("rect", { x, y: y - boxHeight / 2, width, height: boxHeight, rx: 6 }),
		svg("text", { x: x + width / 2, y, "text-anchor": "middle" }, name));
}

// rowsOf gives each far state a row, tall enough for the labels that stand on its line.
function rowsOf(arcs, farName) {
	let height = 0;
	const rows = [...Map.groupBy(arcs, farName)].map(([name, group]) => {
		height += group.length * lineHeight + 16;
		return { name, arcs: group, y: height - 14 };
	});
	return { rows, height };
}

function drawRow(row, labelsAt, path) {
	const line = { d: path, class: row.arcs.every((arc) => arc.never) ? "never" : "", "marker-end": "url(#arrowhead)" };
	return [svg("path", line), row.arcs.map((arc, i) => {
		const y = row.y - (row.arcs.length - i - 0.45) * lineHeight;
		return svg("text", { x: labelsAt, y, class: arc.never ? "arc never" : "arc", "data-event": arc.event.name }, markedLabel(arc));
	})];
}

function drawFans(fans) {
	const [into, outOf] = [fans.flatMap((fan) => fan.into), fans.flatMap((fan) => fan.outOf)];
	const boxWidth = (names) => (names.length ? widest(names) + 20 : 0);
	const labelWidth = (arcs) => (arcs.length ? widest(arcs.map(markedLabel)) + 24 : 0);
	const bend = (arcs) => (arcs.length ? 50 : 0);
	// These are where the columns end, from left to right.
	const starts = boxWidth(into.map((arc) => arc.from.name));
	const labelsIn = starts + labelWidth(into);
	const bendsIn = labelsIn + bend(into);
	const hubs = bendsIn + boxWidth(fans.map((fan) => fan.hub));
	const bendsOut = hubs + bend(outOf);
	const labelsOut = bendsOut + labelWidth(outOf);
	const targets = labelsOut + boxWidth(outOf.map((arc) => arc.target));

	let top = 0;
	const drawn = fans.map((fan) => {
		const left = rowsOf(fan.into, (arc) => arc.from.name);
		const right = rowsOf(fan.outOf, (arc) => arc.target);
		const height = Math.max(left.height, right.height, 2 * boxHeight);
		for (const side of [left, right]) for (const row of side.rows) row.y += top + (height - side.height) / 2;
		const all = [...left.rows, ...right.rows];
		const y = all.length ? all.reduce((sum, row) => sum + row.y, 0) / all.length : top + height / 2;
		top += height + 10;
		return [
			left.rows.map((row) => [
				drawRow(row, starts + 10, `M${starts},${row.y} H${labelsIn} C${labelsIn + 25},${row.y} ${bendsIn - 30},${y} ${bendsIn - 8},${y} h8`),
				drawBox(row.name, 0, row.y, starts),
			]),
			right.rows.map((row) => [
				drawRow(row, bendsOut + 6, `M${hubs},${y} C${hubs + 25},${y} ${bendsOut - 25},${row.y} ${bendsOut},${row.y} H${labelsOut}`),
				drawBox(row.name, labelsOut, row.y, targets - labelsOut),
			]),
			svg("g", { class: "hub" }, drawBox(fan.hub, bendsIn, y, hubs - bendsIn)),
		];
	});
	const arrowhead = svg("marker", { id: "arrowhead", viewBox: "0 0 10 10", refX: 10, refY: 5, markerWidth: 9, markerHeight: 9, orient: "auto" },
		svg("polygon", { points: "0,1 10,5 0,9" }));
	return svg("svg", { width: targets + 8, height: top, viewBox: `-4 0 ${targets + 8} ${top}` }, arrowhead, drawn);
}
