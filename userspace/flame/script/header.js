// What surrounds the graph: the title and its facts, the tool bar, and the legend.
import { sideTotals, sideWholes } from "./change.js";
import { findMetric, functionName } from "./data.js";
import { button, html } from "./dom.js";
import { legendEntries, narrowNote } from "./draw.js";
import { exportView } from "./export.js";
import { cutText, formatShare } from "./format.js";
import { matchedWeight } from "./search.js";
import { createThemeSwitch } from "./theme.js";
/** @typedef {import("./app.js").App} App */
/** @typedef {import("./app.js").Part} Part */

/** @param {import("./data.js").Data} data */
export function createHeader({ title, facts, notes }) {
	return html(
		"header",
		{},
		html("h1", { title }, title),
		html(
			"ul",
			{ class: "facts" },
			...facts.map(([figure, words]) => html("li", {}, html("b", {}, figure), ` ${words}`)),
		),
		...notes.map((note) => html("p", { class: "note" }, note)),
	);
}

/** @param {import("./view.js").View} view */
function searchResult(view) {
	const { matches, zoom, data } = view;
	if (!matches) return "";
	/** @type {(node: import("./tree.js").TreeNode) => number[]} */
	const weigh = (node) => view.sides.map((weights) => matchedWeight(view, matches, node, weights));
	/** @type {(parts: number[], wholes: number[]) => string} */
	const shares = (parts, wholes) =>
		parts
			.map((part, i) => formatShare(part, wholes[i]) + (data.changes ? [" before", " after"][i] : ""))
			.join(" and ");
	const matched = weigh(view.tree.root);
	const partial = data.leftOut.some(Boolean) ? " in the frames drawn" : "";
	if (!matched.some(Boolean)) return `No match${partial}`;
	const result = `${shares(matched, data.changes ? sideWholes(view) : [view.selected])} matched${partial}`;
	if (!zoom.depth) return result;
	const within = shares(weigh(zoom), data.changes ? sideTotals(view, zoom) : [view.total(zoom)]);
	return `${result}, ${within} of ${cutText(functionName(data, zoom.fn), 60)}`;
}

/**
 * @param {App} app
 * @returns {Part}
 */
function createSearch(app) {
	const input = html("input", {
		type: "search",
		placeholder: "Search text or regex  ( / )",
		"aria-label": "Search",
		spellcheck: "false",
	});
	const result = html("output", { class: "matched" });
	const mark = html("span", { class: "expression" }, "as a regular expression");
	/** @type {import("./state.js").State | undefined} what the last key led to, while the search is being typed */
	let typed;
	input.addEventListener("input", () => {
		const [was, is] = [app.view.state.search, input.value];
		const goesOn = Boolean(was && is) && (is.startsWith(was) || was.startsWith(is));
		app.change({ search: is }, goesOn && typed === app.view.state);
		typed = app.view.state;
	});
	input.addEventListener("blur", () => (typed = undefined));
	input.addEventListener("keydown", (event) => event.key === "Enter" && app.graph.element.focus());
	return {
		element: html("div", { class: "search" }, input, result, mark),
		update(view) {
			if (input.value !== view.state.search) input.value = view.state.search;
			result.textContent = searchResult(view);
			mark.hidden = !view.found.isExpression;
		},
	};
}

/**
 * @param {App} app
 * @param {"icicle" | "invert" | "kernel" | "inlined" | "fold"} key
 * @param {string} label
 * @param {string} title
 * @returns {Part}
 */
function createSwitch(app, key, label, title) {
	const element = button(label, () => app.change({ [key]: !app.view.state[key] }), { title });
	return { element, update: (view) => element.setAttribute("aria-pressed", String(view.state[key])) };
}

/**
 * @param {App} app
 * @returns {Part[]}
 */
function createMetricPicker(app) {
	const { data } = app.view;
	if (data.metrics.length < 2 || data.changes) return [];
	const element = html(
		"select",
		{ "aria-label": "Metric" },
		...data.metrics.map(({ name }) => html("option", { value: name }, name)),
	);
	element.addEventListener("change", () => app.change({ metric: element.value }));
	return [{ element, update: (view) => void (element.selectedIndex = findMetric(data, view.metric.name)) }];
}

/**
 * @param {App} app
 * @returns {Part}
 */
export function createToolbar(app) {
	const parts = [
		createSearch(app),
		{ element: button("Reset", () => app.reset(), { title: "Clear the zoom and the search (Escape)" }) },
	];
	if (app.view.data.whole) {
		parts.push(
			...createMetricPicker(app),
			createSwitch(app, "kernel", "Kernel", "Show kernel frames"),
			createSwitch(app, "inlined", "Inlined", "Show inlined frames"),
			createSwitch(app, "fold", "Fold recursion", "Draw a run of calls that repeats itself once"),
			createSwitch(app, "invert", "Invert", "Start from the leaves"),
		);
	}
	parts.push(createSwitch(app, "icicle", "Icicle", "Put the root at the top"));
	if (app.view.data.whole) {
		parts.push(
			{
				element: button("Export SVG", () => exportView(app.view, app.graph.layout), {
					title: "Save this view",
				}),
			},
			{
				element: button("Tables", () => app.element.classList.toggle("no-panel"), {
					title: "Show or hide the tables",
				}),
			},
		);
	}
	parts.push(createThemeSwitch());
	return {
		element: html("nav", {}, ...parts.map((part) => part.element)),
		update: (view) => parts.forEach((/** @type {Part} */ part) => part.update?.(view)),
	};
}

/**
 * @param {App} app
 * @returns {Part}
 */
export function createFooter(app) {
	const narrow = html("span", { class: "narrow" });
	const entries = legendEntries(app.view.data).map(({ label, colour }) =>
		html("li", label ? {} : { class: "step" }, html("i", { style: `background: ${colour}` }), label),
	);
	return {
		element: html("footer", {}, html("ul", { class: "legend", "aria-label": "Legend" }, ...entries), narrow),
		update: () => void (narrow.textContent = narrowNote(app.graph.layout)),
	};
}
