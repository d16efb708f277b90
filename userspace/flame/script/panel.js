// The tables beside the graph. A tab is built when it is first opened, and only the open one is kept up to date.
import { button, html } from "./dom.js";
import { createCallers, createFunctionTable } from "./functions.js";
import { createSource, hasSource } from "./source.js";
import { createThreadPicker } from "./threads.js";
/** @typedef {import("./app.js").Part} Part */

const MANY_FRAMES = 500000;
const KEY_STEP = 40;

/**
 * The panel's edge, which the pointer or the arrow keys move. page.css sets the limits.
 * @param {HTMLElement} panel
 */
function createSplitter(panel) {
	const label = "Width of the tables";
	const edge = html("div", { role: "separator", tabindex: 0, "aria-orientation": "vertical", "aria-label": label });
	/** @param {number} x */
	const moveTo = (x) => panel.style.setProperty("--width", `${panel.getBoundingClientRect().right - x}px`);
	edge.addEventListener("pointerdown", (event) => event.button === 0 && edge.setPointerCapture(event.pointerId));
	edge.addEventListener("pointermove", (event) => edge.hasPointerCapture(event.pointerId) && moveTo(event.clientX));
	edge.addEventListener("keydown", ({ key }) => {
		const step = { ArrowLeft: -KEY_STEP, ArrowRight: KEY_STEP }[key];
		if (step) moveTo(panel.getBoundingClientRect().left + step);
	});
	return edge;
}

/**
 * @param {import("./app.js").App} app
 * @returns {Part}
 */
export function createPanel(app) {
	const body = html("div", { class: "tab", role: "tabpanel" });
	const callers = createCallers(app);
	const source = hasSource() && { Source: createSource };
	const tabs = Object.entries({ Functions: createFunctionTable, Threads: createThreadPicker, ...source }).map(
		([label, create], index) => ({
			create,
			part: /** @type {Part | undefined} */ (undefined),
			handle: button(label, () => open(index), { role: "tab" }),
		}),
	);
	let shown = tabs[0];

	/** @param {number} index */
	function open(index) {
		shown = tabs[index];
		update(app.view);
	}

	/** @param {import("./view.js").View} view */
	function update(view) {
		shown.part ??= shown.create(app);
		if (body.firstChild !== shown.part.element) body.replaceChildren(shown.part.element);
		for (const tab of tabs) tab.handle.setAttribute("aria-selected", String(tab === shown));
		tabs[1].handle.textContent = view.state.threads ? "Threads (filtered)" : "Threads";
		shown.part.update?.(view);
		callers.update?.(view);
	}

	let isPending = false;
	/** A large profile's tables take as long as its graph, which should not wait for them. */
	function updateAfterPaint() {
		if (isPending) return;
		isPending = true;
		requestAnimationFrame(() =>
			setTimeout(() => {
				isPending = false;
				update(app.view);
			}),
		);
	}

	const handles = html("div", { role: "tablist" }, ...tabs.map((tab) => tab.handle));
	const element = html("aside", app.view.data.changes ? { class: "compared" } : {}, handles, body, callers.element);
	element.prepend(createSplitter(element));
	return {
		element,
		update: app.view.data.frameCount > MANY_FRAMES ? updateAfterPaint : update,
	};
}
