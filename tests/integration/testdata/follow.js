// follow takes the moves of a calm walk (tests/random/world/calm.go) in the page's engine, and returns what came of each.
// It then shows the walk by its address, which must lead to the same place.
function follow(moves, outcomes) {
	const trial = new Walk();
	const stateName = () => trial.run.leaves.map((leaf) => leaf.stored).join("+");
	const choice = (call, number, count) => [...`${call.split("(")[0]}|${number}|${stateName()}`].reduce((hash, c) => (hash * 31 + c.codePointAt(0)) % 1000003, 0) % count;
	const outcomeOf = (hook, number) => outcomes[hook][choice(hook, number, outcomes[hook].length)];
	const results = moves.map((move, number) => {
		const firstStep = number === 0 ? 0 : trial.run.steps.length;
		if (number > 0) trial.answer(move.Job ? [...trial.run.running].find((job) => job.name === move.Job)?.id ?? "" : events[move.Kind].name);
		for (let { question } = trial; question.kind !== "move"; { question } = trial) {
			if (question.kind === "guard") trial.answer(choice(question.guard, number, 2) === 0 ? "yes" : "no");
			else trial.answer(outcomeOf(question.ways[0].decision.hook.split("(")[0], number));
		}
		const arcHooks = (step) => (step.arcs ?? []).map((arc) => arc.decision.hook?.split("(")[0]).filter(Boolean);
		const hooks = trial.run.steps.slice(firstStep).flatMap((step) => [...arcHooks(step), ...step.hooks.map((hook) => hook.name)]);
		const jobs = [...trial.run.running].filter((producer) => producer.name).length;
		return { ...move, State: stateName(), Hooks: hooks.length > 0 ? hooks : null, Held: trial.run.held.length, Timers: trial.run.running.size - jobs, Jobs: jobs };
	});
	history.replaceState(null, "", addressOf({}, trial.answers));
	readAddress();
	const shown = [...document.querySelectorAll("#current strong")].map((chip) => stateNamed.get(chip.title).stored).join("+");
	if (shown !== stateName()) throw new Error(`the address leads to ${shown}, and not to ${stateName()}`);
	return results;
}
