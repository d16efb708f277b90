// Elements are made with their namespace, since the document may be an SVG. Names only ever become text nodes.

/** @typedef {Record<string, string | number>} Attributes */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
function furnish(element, attributes, children) {
	for (const name in attributes) element.setAttribute(name, String(attributes[name]));
	element.append(...children);
	return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
export function html(tag, attributes = {}, ...children) {
	const element = document.createElementNS("http://www.w3.org/1999/xhtml", tag);
	return furnish(/** @type {HTMLElementTagNameMap[Tag]} */ (element), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
export function svg(tag, attributes = {}, ...children) {
	return furnish(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @param {string} label
 * @param {() => void} act
 * @param {Attributes} attributes
 */
export function button(label, act, attributes = {}) {
	const element = html("button", { type: "button", ...attributes }, label);
	element.addEventListener("click", act);
	return element;
}

/**
 * Replaces an element's children, and gives the focus back to the new child with the same `data-key`, or failing that to
 * the first whose key begins with the same word, or to any.
 * @param {HTMLElement} parent
 * @param {Node[]} children
 */
export function refill(parent, children) {
	const key = parent.contains(document.activeElement) && document.activeElement?.getAttribute("data-key");
	parent.replaceChildren(...children);
	if (!key) return;
	const heirs = [`="${key}"`, `^="${key.split("-")[0]}"`, ""].map((test) =>
		parent.querySelector(`[data-key${test}]`),
	);
	/** @type {HTMLElement | undefined} */ (heirs.find(Boolean))?.focus();
}

/**
 * Makes a list one stop for Tab. The arrow keys, Home and End move within it.
 * @param {HTMLElement} list
 * @param {string} selector of its items
 */
export function rove(list, selector) {
	const items = /** @type {HTMLElement[]} */ (Array.from(list.querySelectorAll(selector)));
	/** @param {EventTarget | null} stop */
	const stopAt = (stop) => items.forEach((item) => (item.tabIndex = item === stop ? 0 : -1));
	stopAt(items[0]);
	list.addEventListener("focusin", ({ target }) => items.some((item) => item === target) && stopAt(target));
	list.addEventListener("keydown", (event) => {
		const at = items.findIndex((item) => item === event.target);
		const next = items[{ ArrowUp: at - 1, ArrowDown: at + 1, Home: 0, End: items.length - 1 }[event.key] ?? -1];
		if (at < 0 || !next) return;
		next.focus();
		event.preventDefault();
	});
	return list;
}
