
function choose(state, event) {
	showChoice(state, event);
	writeAddress();
}

function showChoice(state, event) {
	// A machine without an overview always shows some state or event.
	if (!state && !event && !hasOverview) [state] = walk.run.leaves;
	Object.assign(view, { state, event });
	byId("pick-state").value = state?.name ?? "";
	byId("pick-event").value = event?.name ?? "";
	turnTo(sources.indexOf(state), event?.index ?? -1);
	// The matrix takes its room first, and the diagram is fitted to the rest.
	showMatrix();
	showDiagram();
	showDetails();
	showJumpAndReset();
	scrollToChosen();
}

function summary() {
	const count = (decision) => decision.events.length * decision.arcs.length;
	const arcs = sources.flatMap((source) => source.decisions).reduce((sum, decision) => sum + count(decision), 0);
	const untaken = sources.reduce((sum, source) => sum + untakenIn(source), 0);
	const declared = events.filter((event) => !event.always);
	return [counted(leaves.length, "state"), counted(declared.length, "event"), counted(arcs, "arc")].join(", ") + (machine.covered ? `, ${untaken} never taken` : "");
}

function setUpHeader() {
	const options = (names) => [html("option", { value: "" }, "all"), [...names].map((name) => html("option", { value: name }, name))];
	refill(byId("summary"), summary());
	refill(byId("pick-state"), options(stateNamed.keys()));
	refill(byId("pick-event"), options(eventNamed.keys()));
	byId("pick-state").onchange = byId("pick-event").onchange = () => choose(stateNamed.get(byId("pick-state").value), eventNamed.get(byId("pick-event").value));
	byId("show-all").onclick = () => choose();
	// In a low window, the diagram needs all the height.
	byId("with-matrix").checked = isNarrow.matches || innerHeight >= 800 || !hasOverview;
	byId("grid").hidden = !byId("with-matrix").checked;
	byId("with-matrix").onchange = (changed) => {
		byId("grid").hidden = !changed.target.checked;
		showChoice(view.state, view.event);
	};
	byId("to-stepper").onclick = () => (byId("moves").querySelector("button") ?? byId("undo")).focus();
	document.onkeydown = (key) => {
		if (key.key === "Escape") return choose();
		if (key.target.matches("select") || key.ctrlKey || key.metaKey || key.altKey) return;
		if (key.key.toLowerCase() === "u") undo();
		if (key.key.toLowerCase() === "s") byId("to-stepper").click();
	};
}

setUpHeader();
setUpViewport();
setUpDiagram();
setUpMatrix();
setUpStepper();
addEventListener("popstate", readAddress);
readAddress();
