
// The address holds the view, as in #state=Up&event=Close&steps=Open,yes. So it can be sent, reloaded and gone back to.
function addressOf({ state, event }, answers = []) {
	const parts = { state: state?.name, event: event?.name, steps: answers.join(",") };
	const encode = (text) => encodeURIComponent(text).replace(/%2C|%3A/g, decodeURIComponent);
	return "#" + Object.entries(parts).filter(([, text]) => text).map(([name, text]) => `${name}=${encode(text)}`).join("&");
}

function writeAddress() {
	const address = addressOf(view, walk.answers);
	if (address !== (location.hash || "#")) history.pushState(null, "", address);
}

function readAddress() {
	const parts = new URLSearchParams(location.hash.slice(1));
	walk = new Walk(parts.get("steps")?.split(","));
	const isEmpty = !parts.has("state") && !parts.has("event");
	showChoice(isEmpty && !hasOverview ? walk.run.leaves[0] : stateNamed.get(parts.get("state")), eventNamed.get(parts.get("event")));
	showWalk();
}
