
// The stepper follows arcs. No hook runs, so the reader picks each outcome. A jump is kept too, so that it can be undone.
const trail = [];

function go(entry) {
	if (entry) trail.push(entry);
	else trail.pop();
	view.here = trail.at(-1)?.to ?? states[machine.initial];
	// A chosen state follows the walk.
	if (view.state?.leaf) choose(view.here);
	else show();
}

const undo = () => trail.length > 0 && go();

function describeStep(step) {
	if (!step.event) return "start at " + step.to.name;
	const hooks = [...(step.exit ?? []).map((hook) => "exit " + hook), ...(step.enter ?? []).map((hook) => "enter " + hook)];
	return [`${step.from.name}: ${labelOf(step)} → ${targetOf(step)}`, hooks.length > 0 && html("div", { class: "note" }, hooks.join(", "))];
}

function showStepper() {
	const { here } = view;
	const hadFocus = byId("stepper").contains(document.activeElement);
	refill(byId("current"), here.name);
	byId("undo").disabled = byId("restart").disabled = trail.length === 0;
	byId("start-here").disabled = !view.state?.leaf || view.state === here;
	refill(byId("trail"), trail.map((step) => html("li", {}, describeStep(step))));
	const move = (arc) => html("button", { click: () => go(arc) }, `${labelOf(arc)} → ${targetOf(arc)}`, arc.never && html("span", { class: "never" }, " ✗ never taken"));
	const declined = (kind, verb) => {
		const names = events.filter((event) => chainOf(here, event)[0].kind === kind).map((event) => event.name);
		return names.length > 0 && html("p", { class: "note" }, `${verb} here: ${names.join(", ")}`);
	};
	refill(byId("moves"), arcsOf(here).map(move), declined("ignore", "Ignored"), declined("reject", "Rejected"));
	if (hadFocus && !document.activeElement.matches("#stepper :enabled")) (byId("moves").querySelector("button") ?? byId("undo")).focus();
}

function explainMissingStepper() {
	const features = new Intl.ListFormat("en-GB").format(machine.features);
	refill(byId("stepper"), html("h2", {}, "Step through"),
		html("p", {}, `The stepper cannot step through this machine yet, because it uses ${features}.`),
		html("p", { class: "note" }, "The diagram, the matrix and the details show all of its rules."));
	byId("stepper").parentNode.classList.add("without-stepper");
}

function setUpStepper() {
	byId("undo").onclick = undo;
	byId("restart").onclick = () => {
		trail.length = 0;
		go();
	};
	byId("start-here").onclick = () => go({ to: view.state });
}
