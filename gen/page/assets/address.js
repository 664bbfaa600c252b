
// The address holds the view, as in #state=Up&event=Close&steps=Open,yes. So it can be sent, reloaded and gone back to.
function addressOf({ state, event }, answers = []) {
	const parts = { state: state?.name, event: event?.name, steps: answers.join(",") };
	const encode = (text) => encodeURIComponent(text).replace(/%2C|%3A/g, decodeURIComponent);
	return "#" + Object.entries(parts).filter(([, text]) => text).map(([name, text]) => `${name}=${encode(text)}`).join("&");
}

// Browsers refuse more than about ten changes of the address a second. So past a burst, only the last change is written.
const addressLimit = { burst: 50, period: 10_000, delay: 300 };
let addressTimes = [];
let addressTimer;

function writeAddress() {
	const write = () => {
		const address = addressOf(view, walk.answers);
		if (address === (location.hash || "#")) return;
		history.pushState(null, "", address);
		addressTimes.push(performance.now());
	};
	clearTimeout(addressTimer);
	addressTimes = addressTimes.filter((time) => time > performance.now() - addressLimit.period);
	if (addressTimes.length < addressLimit.burst) write();
	else addressTimer = setTimeout(write, addressLimit.delay);
}

function readAddress() {
	clearTimeout(addressTimer);
	const parts = new URLSearchParams(location.hash.slice(1));
	const found = { state: findByName(stateNamed, parts.get("state")), event: findByName(eventNamed, parts.get("event")) };
	walk = new Walk(parts.get("steps")?.split(","));
	misfits = Object.keys(found).filter((key) => parts.has(key) && !found[key]).map((key) => `${key} ${parts.get(key)}`);
	if (walk.misfit) misfits.push("step " + walk.misfit);
	showChoice(found.state, found.event);
	showWalk();
}
