// survey reports what the first view shows. It then makes a choice and takes a step, and times each with its layout.
function survey() {
	const frame = document.getElementById("viewport").getBoundingClientRect();
	const isInFrame = (box) => box.left >= frame.left && box.right <= frame.right && box.top >= frame.top && box.bottom <= Math.min(frame.bottom, innerHeight);
	const names = [...document.querySelectorAll("#canvas > :not([hidden]) [data-state] text")].filter((text) => isInFrame(text.getBoundingClientRect()));
	const sizeOf = (text) => parseFloat(getComputedStyle(text).fontSize) * text.getBoundingClientRect().width / text.getBBox().width;
	const facts = { Names: names.length, SmallestName: Math.min(...names.map(sizeOf)), IsTooWide: document.documentElement.scrollWidth > innerWidth };
	const timed = (act) => {
		const start = performance.now();
		act();
		document.body.getBoundingClientRect();
		return performance.now() - start;
	};
	const list = document.getElementById("pick-state");
	facts.ReadyMs = performance.getEntriesByType("navigation")[0].domContentLoadedEventEnd;
	facts.ChoiceMs = timed(() => {
		list.selectedIndex = list.length > 500 ? 500 : 1; // In a large machine, this turns the matrix to another page.
		list.dispatchEvent(new Event("change"));
	});
	facts.StepMs = timed(() => document.querySelector("#moves button").click());
	facts.Address = location.hash;
	return facts;
}
