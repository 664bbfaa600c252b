"use strict";

// Small helpers that build the page. The machine's text reaches it only as text nodes and attribute values.
const byId = (id) => document.getElementById(id);

function fill(element, attributes, children) {
	for (const [name, value] of Object.entries(attributes)) {
		if (typeof value === "function") element.addEventListener(name, value);
		else element.setAttribute(name, value);
	}
	for (const child of children.flat(Infinity)) if (child) element.append(child);
	return element;
}

const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) => fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function refill(element, ...children) {
	element.replaceChildren();
	fill(element, {}, children);
}

// capped keeps a list of a huge machine from freezing the page. A button shows its next part.
function capped(list, most, show) {
	const rest = list.slice(most);
	const showMore = (click) => {
		const next = fill(document.createDocumentFragment(), {}, capped(rest, most, show));
		const firstLink = next.querySelector("a");
		click.target.replaceWith(next);
		firstLink?.focus();
	};
	return [list.slice(0, most).map(show), rest.length > 0 && html("button", { class: "more", click: showMore }, `Show more (${rest.length} left)`)];
}

const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

// isolated keeps a name in a right-to-left script from turning the arrows and names beside it around.
const isolated = (text) => text.replace(/[\p{L}\p{N}_]*[\u0590-\u08ff\ufb1d-\ufefc][\p{L}\p{N}_]*/gu, "\u2068$&\u2069");
