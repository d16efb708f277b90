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
 * Replaces an element's children, and gives the focus back to the new child with the same `data-key`.
 * @param {HTMLElement} parent
 * @param {Node[]} children
 */
export function refill(parent, children) {
	const key = parent.contains(document.activeElement) && document.activeElement?.getAttribute("data-key");
	parent.replaceChildren(...children);
	if (key) /** @type {HTMLElement | null} */ (parent.querySelector(`[data-key="${key}"]`))?.focus();
}
