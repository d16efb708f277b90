// Puts the parts together. The SVG and the HTML page run this same script; the page has more data, so more parts.
import { unpack } from "./data.js";
import { html, svg } from "./dom.js";
import { Graph } from "./graph.js";
import { createFooter, createHeader, createToolbar } from "./header.js";
import { createPanel } from "./panel.js";
import { readState, writeState } from "./state.js";
import { createTimeline } from "./timeline.js";
import { View } from "./view.js";

/**
 * @typedef {object} Part
 * @property {HTMLElement} element
 * @property {(view: View) => void} [update]
 */

export class App {
	/** @param {import("./data.js").Data} data */
	constructor(data) {
		this.view = new View(data, readState(data));
		this.graph = new Graph(this);
		const above = [createToolbar(this), ...(data.tickWeights.length ? [createTimeline(this)] : [])];
		const beside = data.whole ? [createPanel(this)] : [];
		const footer = createFooter(this);
		const main = html("main", {}, this.graph.element, ...beside.map((part) => part.element));

		/** @type {Part[]} The graph is drawn when the parts around it have their size, and the footer reads its layout. */
		this.parts = [...above, ...beside, this.graph, footer];
		this.element = html(
			"div",
			{ class: "app" },
			createHeader(data),
			...above.map((part) => part.element),
			main,
			footer.element,
			this.graph.tooltip,
		);
		addEventListener("hashchange", () => this.show(readState(data)));
		addEventListener("keydown", (event) => this.press(event) && event.preventDefault());
	}

	render() {
		for (const part of this.parts) part.update?.(this.view);
	}

	/** @param {import("./state.js").State} state */
	show(state) {
		this.view = new View(this.view.data, state, this.view);
		this.render();
	}

	/** @param {Partial<import("./state.js").State>} changes */
	change(changes, amend = false) {
		const old = this.view;
		const state = { ...old.state, ...changes };
		if (old.zoom.depth && ["kernel", "inlined", "fold"].some((key) => key in changes)) {
			this.view = new View(old.data, state, old);
			state.zoom = this.view.follow(old);
		}
		writeState(old.data, state, amend);
		this.show(state);
	}

	reset() {
		this.change({ zoom: "", search: "", function: "" });
	}

	/**
	 * @param {KeyboardEvent} event
	 * @returns {boolean} whether the key was used
	 */
	press({ key, ctrlKey, metaKey, altKey, target }) {
		const search = /** @type {HTMLInputElement} */ (this.element.querySelector("[type=search]"));
		const inControl = target instanceof Element && target.matches("input, select, button, [role=separator]");

		if ((ctrlKey || metaKey) && key !== "f") return false;
		if (ctrlKey || metaKey || (key === "/" && target !== search)) {
			search.focus();
			search.select();
		} else if (key === "Escape") {
			// In the search box, the first Escape leaves the zoom alone.
			if (target === search && search.value) this.change({ search: "" });
			else this.reset();
			this.graph.element.focus();
		} else {
			return !inControl && !altKey && this.graph.press(key);
		}
		return true;
	}
}

/** In an SVG, the interface takes the place of the static picture. */
export function start() {
	const data = unpack(document.getElementById("profile")?.textContent ?? "");
	const app = new App(data);
	const root = document.documentElement;

	if (root instanceof SVGSVGElement) {
		document
			.getElementById("picture")
			?.replaceWith(svg("foreignObject", { width: "100%", height: "100%" }, app.element));
		root.removeAttribute("viewBox");
		root.classList.add("live");
		document.title = data.title;
	} else {
		document.body.append(app.element);
	}
	app.render();
}
