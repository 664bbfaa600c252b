
function choose(state, event) {
	Object.assign(view, { state, event });
	byId("pick-state").value = state?.name ?? "";
	byId("pick-event").value = event?.name ?? "";
	turnTo(sources.indexOf(state), event?.index ?? -1);
	showDiagram();
	showDetails();
	show();
	scrollToChosen();
}

// show brings up to date what depends on the stepper too.
function show() {
	markHereInDiagram();
	showMatrix();
	if (canStep) showStepper();
}

function summary() {
	const count = (decision) => decision.events.length * decision.arcs.length;
	const arcs = sources.flatMap((source) => source.decisions).reduce((sum, decision) => sum + count(decision), 0);
	const untaken = sources.reduce((sum, source) => sum + untakenIn(source), 0);
	const declared = events.filter((event) => !event.always);
	return `${leaves.length} states, ${declared.length} events, ${arcs} arcs` + (machine.covered ? `, ${untaken} never taken` : "");
}

function setUpHeader() {
	const options = (names) => [html("option", { value: "" }, "all"), [...names].map((name) => html("option", { value: name }, name))];
	refill(byId("summary"), summary());
	refill(byId("pick-state"), options(stateNamed.keys()));
	refill(byId("pick-event"), options(eventNamed.keys()));
	byId("pick-state").onchange = byId("pick-event").onchange = () => choose(stateNamed.get(byId("pick-state").value), eventNamed.get(byId("pick-event").value));
	byId("show-all").onclick = () => choose();
	byId("with-matrix").onchange = (changed) => {
		byId("grid").hidden = !changed.target.checked;
		showDiagram();
		markHereInDiagram();
	};
	document.onkeydown = (key) => {
		if (key.key === "Escape") choose();
		else if (key.key.toLowerCase() === "u" && !key.target.matches("select") && !key.ctrlKey && !key.metaKey && !key.altKey) undo();
	};
}

setUpHeader();
setUpViewport();
setUpDiagram();
setUpMatrix();
if (canStep) setUpStepper();
else explainMissingStepper();
// The matrix takes its room first, and the diagram is fitted to the rest.
showMatrix();
choose(hasOverview ? undefined : view.here);
