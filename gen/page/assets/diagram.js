
// The diagram is Graphviz's picture of the whole machine, or the fans of what is chosen. The whole machine comes as a
// drawing with every label, and as two outlines with only the states' names, for where the labels would be too small.
const hasOverview = byId("overview").childElementCount > 0;
const mostArcsDrawn = 2000;
// The scales at which labels can be read, and at which zooming changes between an outline and the drawing.
const scales = { readable: 0.8, toLabels: 1.6, toOutline: 0.45 };

// wantsLabels is undefined until the reader has chosen between an outline and the drawing.
let wantsLabels;
// cameras has the views that the reader has panned or zoomed, by what they show.
const cameras = new Map();
// fittedWhole has the views for which the reader has asked to see all.
const fittedWhole = new Set();
let shownKey;

function setUpDiagram() {
	const linesByNode = Map.groupBy(machine.lines, (line) => line.node);
	for (const title of byId("canvas").querySelectorAll("title")) {
		const node = title.parentNode;
		title.remove(); // It would show as a tooltip.
		if (!node.matches(".node")) continue;
		const state = stateNamed.get(title.textContent);
		if (state) node.dataset.state = state.name;
		const texts = node.querySelectorAll("text");
		for (const line of (byId("overview").contains(node) && linesByNode.get(title.textContent)) || []) {
			const text = texts[line.index];
			if (!state) text.dataset.event = events[line.event].name;
			if (line.never) text.after(svg("text", { class: "never", x: text.getBBox().x - 1, y: text.getAttribute("y"), "text-anchor": "end" }, "✗"));
		}
	}
	for (const node of machine.covered ? byId("canvas").querySelectorAll(".outline [data-state]") : []) {
		node.classList.toggle("has-untaken", untakenIn(stateNamed.get(node.dataset.state)) > 0);
	}
	byId("viewport").onclick = (click) => {
		const named = click.target.closest("[data-state], [data-event]")?.dataset;
		if (named && !isDrag) choose(stateNamed.get(named.state), eventNamed.get(named.event));
	};
	byId("with-labels").onclick = () => {
		wantsLabels = byId("overview").hidden;
		showDiagram();
	};
	// A view that the reader has moved stays where it is, unless the page changes its layout.
	new ResizeObserver(() => camera.isMoved || showDiagram()).observe(byId("viewport"));
	isNarrow.onchange = () => {
		camera.isMoved = false;
		cameras.clear();
		showDiagram();
	};
}

function chosenArcs({ state, event }) {
	const arcs = sources.flatMap((source) => arcsOf(source, event ? [event] : eventsTouching(source, state)));
	return state ? arcs.filter((arc) => appliesIn(arc.from, state) || (!event && endsIn(arc, state).length > 0)) : arcs;
}

function eventsTouching(source, state) {
	if (appliesIn(source, state)) return events;
	const arrives = (way) => endsIn({ to: states[way.to], move: way.move }, state).length > 0;
	const arriving = source.decisions.filter((decision) => decision.arcs.some(arrives));
	return [...new Set(arriving.flatMap((decision) => decision.events))].map((index) => events[index]);
}

function sizeOf(picture) {
	const { width, height } = picture.firstElementChild;
	return { width: width.baseVal.value, height: height.baseVal.value };
}

// bestOverview returns the drawing if it is wanted or can be read whole, and otherwise the outline that can be shown larger.
function bestOverview() {
	const scaleOf = (id) => fittingScale(sizeOf(byId(id)));
	if (wantsLabels ?? scaleOf("overview") >= scales.readable) return "overview";
	return scaleOf("across") > scaleOf("down") ? "across" : "down";
}

function captionOfOverview(picture) {
	if (picture === "overview") return "Click a state or event to see only its arcs." + (machine.covered ? " ✗: never taken." : "");
	return "Click a state, or zoom in for labels." + (machine.covered ? " Red: has an arc never taken." : "");
}

function showFans() {
	const { state, event } = view;
	const arcs = chosenArcs(view);
	const subject = isolated([state?.name, event?.name].filter(Boolean).join(" on "));
	const isPairWithoutArcs = arcs.length === 0 && event && sources.includes(state);
	const count = counted(arcs.length, "arc") + (arcs.length > mostArcsDrawn ? `, of which ${mostArcsDrawn} are drawn` : "");
	refill(byId("caption"), `${subject}: ${isPairWithoutArcs ? cellText(state, event) : count}`);
	refill(byId("fans"), drawFans(fansOf(arcs.slice(0, mostArcsDrawn), state)));
}

function showDiagram() {
	if (camera.isMoved) cameras.set(shownKey, { ...camera });
	else cameras.delete(shownKey);
	const isChoice = Boolean(view.state || view.event);
	const picture = isChoice ? "fans" : bestOverview();
	for (const element of byId("canvas").children) element.hidden = element.id !== picture;
	byId("with-labels").hidden = picture === "fans";
	byId("with-labels").setAttribute("aria-pressed", picture === "overview");
	refill(byId("fans"));
	if (isChoice) showFans();
	else refill(byId("caption"), captionOfOverview(picture));
	markHereInDiagram();

	shownKey = picture + addressOf(view);
	const earlier = cameras.get(shownKey);
	fit(byId(picture).matches(".outline") || fittedWhole.has(shownKey) ? 0 : scales.readable);
	if (earlier) moveCamera(earlier.x, earlier.y, earlier.scale);
	else if (view.state && camera.x < 0) showArcsOut();
}

// fitWhole shows all of the picture, however small that makes it.
function fitWhole() {
	fittedWhole.add(shownKey);
	fit();
}

// showArcsOut moves a fan that is too wide for the viewport, so that its state and the arcs out of it come first.
function showArcsOut() {
	const hub = byId("fans").querySelector(".hub").getBoundingClientRect();
	const leftmost = byId("viewport").clientWidth - margins.side - canvasSize().width * camera.scale;
	moveCamera(Math.max(leftmost, camera.x + margins.side - inViewport({ clientX: hub.left, clientY: hub.top }).x), camera.y, camera.scale, false);
}

// switchOverviewByZoom changes to the drawing when an outline gets large, and back when the drawing gets small.
// The state that is nearest to the point (x, y) of the viewport stays there.
function switchOverviewByZoom(x, y, factor) {
	const hasLabels = !byId("overview").hidden;
	const shouldSwitch = hasLabels ? factor < 1 && camera.scale < scales.toOutline : factor > 1 && camera.scale > scales.toLabels;
	if (!byId("fans").hidden || !shouldSwitch) return;
	const nodes = () => [...byId("canvas").querySelectorAll(":scope > :not([hidden]) [data-state]")];
	const offsetOf = (node) => {
		const box = node.querySelector("text").getBoundingClientRect();
		const centre = inViewport({ clientX: box.left + box.width / 2, clientY: box.top });
		return [x - centre.x, y - centre.y];
	};
	const [nearest] = nodes().toSorted((a, b) => Math.hypot(...offsetOf(a)) - Math.hypot(...offsetOf(b)));
	wantsLabels = !hasLabels;
	camera.isMoved = false;
	showDiagram();
	if (!wantsLabels || !nearest) return fit();
	moveCamera(camera.x, camera.y, 1);
	pan(...offsetOf(nodes().find((node) => node.dataset.state === nearest.dataset.state)));
}

function markHereInDiagram() {
	for (const node of byId("canvas").querySelectorAll("[data-state]")) node.classList.toggle("here", isHere(stateNamed.get(node.dataset.state)));
}
