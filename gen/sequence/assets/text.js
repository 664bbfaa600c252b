"use strict";

// Everything from the story reaches the page through this file, and only ever as text.

function element(tag, className, text = "") {
	const made = document.createElement(tag);
	made.className = className;
	made.textContent = text;
	return made;
}

// rightToLeft matches a name in a script such as Arabic, with the spaces and digits that belong to it.
const rightToLeftLetter = String.raw`\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}\p{sc=Adlam}`;
const rightToLeft = new RegExp(`([${rightToLeftLetter}](?:[ _#\\-\\u0640\\u200c\\u200d]*[${rightToLeftLetter}\\p{M}\\d])*)`, "u");

// setSentence fills an element with English text. It isolates right-to-left names, which would reorder what is between them.
function setSentence(target, text) {
	const parts = text.split(rightToLeft); // The names are at the odd indexes.
	target.replaceChildren(...parts.map((part, i) => i % 2 ? element("bdi", "", part) : part));
	return target;
}
