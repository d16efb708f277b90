// The tables beside the graph. A tab is built when it is first opened, and only the open one is kept up to date.
import { button, html } from "./dom.js";
import { createCallers, createFunctionTable } from "./functions.js";
import { createThreadPicker } from "./threads.js";
/** @typedef {import("./app.js").Part} Part */

const MANY_FRAMES = 500000;

/**
 * @param {import("./app.js").App} app
 * @returns {Part}
 */
export function createPanel(app) {
	const body = html("div", { class: "tab", role: "tabpanel" });
	const callers = createCallers(app);
	const tabs = Object.entries({ Functions: createFunctionTable, Threads: createThreadPicker }).map(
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
	return {
		element: html("aside", {}, handles, body, callers.element),
		update: app.view.data.frameCount > MANY_FRAMES ? updateAfterPaint : update,
	};
}
