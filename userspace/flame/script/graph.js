// The graph under the pointer and the keyboard.
import { functionKey } from "./data.js";
import { frameDetails } from "./describe.js";
import { html, svg } from "./dom.js";
import { drawFrames } from "./draw.js";
import { ROW_HEIGHT, boxAt, layOut } from "./layout.js";
/** @typedef {import("./app.js").App} App */
/** @typedef {import("./layout.js").Box} Box */
/** @typedef {import("./layout.js").Layout} Layout */

const SLIVER_WIDTH = 6;

/**
 * The frame that an arrow key leads to.
 * @param {App} app
 * @param {Layout} layout
 * @param {Box} box
 * @param {string} key
 * @returns {Box | undefined}
 */
function neighbour({ view }, { levels }, { node }, key) {
	const level = levels[node.depth];
	const at = level.findIndex((box) => box.node === node);
	if (key === "ArrowLeft" || key === "ArrowRight") return level[key === "ArrowLeft" ? at - 1 : at + 1];
	if ((key === "ArrowUp") === view.state.icicle)
		return levels[node.depth - 1]?.find((box) => box.node === node.parent);
	return levels[node.depth + 1]?.filter((box) => box.node.parent === node).sort((a, b) => b.width - a.width)[0];
}

export class Graph {
	/** @param {App} app */
	constructor(app) {
		this.app = app;
		this.canvas = svg("svg");
		this.outline = svg("rect", { class: "outline", rx: 2, height: ROW_HEIGHT - 1 });
		this.tooltip = html("div", { class: "tooltip", role: "tooltip", "aria-live": "polite", hidden: "" });
		this.empty = html("p", { class: "empty" }, "No samples");
		const label = "Flame graph. Arrow keys move, Enter zooms, Escape resets.";
		this.element = html(
			"div",
			{ class: "graph", tabindex: 0, role: "application", "aria-label": label },
			this.empty,
			this.canvas,
		);
		this.layout = layOut(app.view, 0);
		/** @type {Box | undefined} */
		this.cursor = undefined;
		this.icicle = app.view.state.icicle;

		this.canvas.addEventListener("pointermove", (event) => this.hover(event));
		this.canvas.addEventListener("pointerleave", () => this.point(undefined));
		this.canvas.addEventListener("click", (event) => {
			this.select(this.boxUnder(event));
			this.hover(event);
		});
		new ResizeObserver(() => this.innerWidth() !== this.layout.width && app.render()).observe(this.element);
	}

	innerWidth() {
		const style = getComputedStyle(this.element);
		return Math.max(1, this.element.clientWidth - parseFloat(style.paddingLeft) - parseFloat(style.paddingRight));
	}

	update() {
		const { view } = this.app;
		const { element, canvas } = this;
		const fromRoot = this.icicle
			? element.scrollTop
			: element.scrollHeight - element.clientHeight - element.scrollTop;

		this.layout = layOut(view, this.innerWidth());
		this.icicle = view.state.icicle;
		this.empty.hidden = view.selected > 0;
		this.point(undefined);
		element.classList.toggle("icicle", this.icicle);
		canvas.setAttribute("width", String(this.layout.width));
		canvas.setAttribute("height", String(this.layout.height));
		canvas.replaceChildren(drawFrames(view, this.layout, SLIVER_WIDTH), this.outline);
		// Rows keep their distance from the root, so the frame that was clicked stays under the pointer.
		element.scrollTop = this.icicle ? fromRoot : element.scrollHeight - element.clientHeight - fromRoot;
		if (view.zoom.depth) this.reveal(view.zoom.depth);
	}

	/** @param {number} depth */
	reveal(depth) {
		const port = this.element.getBoundingClientRect();
		const top = this.canvas.getBoundingClientRect().top + this.layout.top(depth);
		if (top < port.top || top + ROW_HEIGHT > port.bottom)
			this.element.scrollTop += top - port.top - port.height / 2;
	}

	/** @param {MouseEvent} event */
	boxUnder({ clientX, clientY }) {
		const { left, top } = this.canvas.getBoundingClientRect();
		return boxAt(this.layout, clientX - left, clientY - top);
	}

	/** @param {MouseEvent} event */
	hover(event) {
		this.point(this.boxUnder(event), event.clientX);
		// The browser would show the frame's <title> on top of our tooltip.
		const frame = /** @type {Element} */ (event.target).closest(".frames > g");
		const title = frame?.querySelector("title");
		if (!frame || !title) return;
		title.remove();
		frame.addEventListener("pointerleave", () => frame.prepend(title), { once: true });
	}

	/**
	 * Outlines a frame and shows its tooltip.
	 * @param {Box | undefined} box
	 * @param {number} [clientX]
	 */
	point(box, clientX) {
		const { tooltip, outline } = this;
		const moved = box !== this.cursor;
		this.cursor = box;
		tooltip.hidden = !box;
		outline.setAttribute("width", String(box ? Math.max(1, box.width - 1) : 0));
		if (!box) return;

		const y = this.layout.top(box.node.depth);
		outline.setAttribute("x", String(box.x));
		outline.setAttribute("y", String(y));
		if (moved) tooltip.replaceChildren(...frameDetails(this.app.view, box.node));
		const { left, top } = this.canvas.getBoundingClientRect();
		const below = top + y + ROW_HEIGHT + 8;
		const fits = below + tooltip.offsetHeight < innerHeight;
		tooltip.style.top = `${fits ? below : Math.max(4, top + y - 8 - tooltip.offsetHeight)}px`;
		tooltip.style.left = `${Math.max(4, Math.min((clientX ?? left + box.x) + 12, innerWidth - tooltip.offsetWidth - 8))}px`;
	}

	/** @param {Box | undefined} box */
	select(box) {
		if (!box) return;
		const { data, tree } = this.app.view;
		const chosen = data.whole && box.node.depth ? functionKey(data, box.node.fn).toString(36) : "";
		this.app.change({ zoom: tree.pathKey(box.node), function: chosen });
	}

	/**
	 * @param {string} key
	 * @returns {boolean} whether the graph has a use for it
	 */
	press(key) {
		const zoomed = () => this.layout.levels[this.app.view.zoom.depth][0];
		if (key === "Enter" && this.cursor) {
			this.select(this.cursor);
			this.point(zoomed());
		} else if (key.startsWith("Arrow")) {
			const from = this.cursor ?? zoomed();
			const to = neighbour(this.app, this.layout, from, key) ?? from;
			this.reveal(to.node.depth);
			this.point(to);
		} else {
			return false;
		}
		return true;
	}
}
