// The table of functions, and the callers and callees of the chosen one.
import { functionKey, functionName, functionPlaces } from "./data.js";
import { button, html, refill } from "./dom.js";
import { formatCount, formatShare, formatValue } from "./format.js";
import { adjacentFunctions } from "./totals.js";
/** @typedef {import("./app.js").App} App */
/** @typedef {import("./app.js").Part} Part */
/** @typedef {import("./view.js").View} View */
/** @typedef {"function" | "self" | "total" | "calls"} Column */

/** Rows are added in steps of this many, since a profile can have a hundred thousand functions. */
const TABLE_STEP = 100;

/**
 * @param {App} app
 * @param {number} fn
 */
function functionCell(app, fn) {
	const { data } = app.view;
	const key = functionKey(data, fn).toString(36);
	const name = functionName(data, fn);
	const { colours } = data.styles[data.frames[data.functionOf.indexOf(fn)][1]];
	const choose = () => app.change({ function: app.view.chosen === fn ? "" : key });
	return html(
		"td",
		{ class: "name", style: `--kind: ${colours[colours.length >> 1]}` },
		button(name, choose, { title: [name, ...functionPlaces(data, fn)].join("\n"), "data-key": key }),
	);
}

/**
 * @param {View} view
 * @param {number} weight
 * @param {number} whole
 * @param {number} largest the weight that fills the bar
 */
function shareCell(view, weight, whole, largest = whole) {
	const share = formatShare(weight, whole, 1);
	return html(
		"td",
		{ class: "share", style: `--share: ${formatShare(weight, largest, 1)}` },
		html("span", {}, formatValue(view.metric, weight)),
		html("b", {}, share),
	);
}

/**
 * @param {App} app
 * @param {number} fn
 * @param {import("./data.js").Metric | undefined} calls
 * @param {number[]} largest of the self and total weights in the table
 */
function functionRow(app, fn, calls, largest) {
	const { view } = app;
	const shares = [view.totals.self, view.totals.total].map((weights, i) =>
		shareCell(view, weights[fn], view.selected, largest[i]),
	);
	const row = html("tr", {}, functionCell(app, fn), ...shares);
	if (calls) row.append(html("td", {}, view.totals.calls[fn] ? formatValue(calls, view.totals.calls[fn]) : ""));
	return row;
}

/**
 * @param {View} view
 * @param {Column} column
 */
function sortedFunctions({ data, matches, totals }, column) {
	const listed = new Set(data.frames.filter(([, style]) => data.styles[style].role !== "process").map(([fn]) => fn));
	const found = [...listed].filter(
		(fn) => (totals.total[fn] > 0 || totals.calls[fn] > 0) && (!matches || matches[fn]),
	);
	if (column === "function") return found;
	return found.sort((a, b) => totals[column][b] - totals[column][a] || totals.total[b] - totals.total[a]);
}

/**
 * @param {App} app
 * @returns {Part}
 */
export function createFunctionTable(app) {
	const element = html("div", { class: "functions" });
	const calls = app.view.data.metrics.find(({ name }) => name === "calls");
	/** @type {Column[]} */
	const columns = calls ? ["function", "self", "total", "calls"] : ["function", "self", "total"];
	/** @type {Column} */
	let sortColumn = "self";
	let reversed = false;
	let limit = TABLE_STEP;
	/** @type {View | undefined} the view that the rows were made for */
	let listed;
	/** @type {number[]} */
	let shown = [];

	/** @param {Column} column */
	function heading(column) {
		const direction = (column === "function") === reversed ? "descending" : "ascending";
		const sort = () => {
			reversed = column === sortColumn && !reversed;
			sortColumn = column;
			fill(app.view);
		};
		return html(
			"th",
			{ class: column, "aria-sort": column === sortColumn ? direction : "none" },
			button(column, sort, { "data-key": `by-${column}` }),
		);
	}

	/** @param {View} view */
	function fill(view) {
		const found = sortedFunctions(view, sortColumn);
		listed = view;
		shown = (reversed ? found.reverse() : found).slice(0, limit);
		const largest = [view.totals.self, view.totals.total].map((weights) =>
			shown.reduce((most, fn) => Math.max(most, weights[fn]), 0),
		);
		const rows = shown.map((fn) => functionRow(app, fn, calls, largest));
		const showMore = () => {
			limit *= 4;
			fill(app.view);
		};
		const more = button(`${formatCount(found.length - limit)} more`, showMore, {
			class: "more",
			"data-key": "more",
		});
		const table = html(
			"table",
			{},
			html("thead", {}, html("tr", {}, ...columns.map(heading))),
			html("tbody", {}, ...rows),
		);
		refill(element, found.length > limit ? [table, more] : [table]);
		mark(view);
	}

	/** @param {View} view */
	function mark({ chosen }) {
		element
			.querySelectorAll("tbody tr")
			.forEach((row, i) => row.setAttribute("aria-selected", String(shown[i] === chosen)));
	}

	/** @param {View} view */
	const update = (view) =>
		view.totals === listed?.totals && view.matches === listed.matches ? mark(view) : fill(view);
	return { element, update };
}

/**
 * @param {App} app
 * @param {"callers" | "callees"} side
 * @param {[number, number][]} found
 */
function adjacentTable(app, side, found) {
	const { view } = app;
	const total = view.totals.total[view.chosen];
	const rows = found
		.slice(0, TABLE_STEP)
		.map(([fn, weight]) => html("tr", {}, functionCell(app, fn), shareCell(view, weight, total)));
	const caption = `${side} (${found.length > TABLE_STEP ? `the heaviest ${TABLE_STEP} of ` : ""}${formatCount(found.length)})`;
	return html("table", { class: side }, html("caption", {}, caption), ...rows);
}

/**
 * @param {App} app
 * @returns {Part}
 */
export function createCallers(app) {
	const element = html("section", { class: "adjacent", "aria-label": "Callers and callees" });
	return {
		element,
		update(view) {
			element.hidden = view.chosen < 0;
			if (element.hidden) return;
			const total = view.totals.total[view.chosen];
			const [callers, callees] = adjacentFunctions(view, view.chosen);
			const figures = `${formatValue(view.metric, total)}, ${formatShare(total, view.selected)}`;
			refill(element, [
				html("h2", {}, functionName(view.data, view.chosen)),
				html("p", { class: "place" }, [figures, ...functionPlaces(view.data, view.chosen)].join(" · ")),
				adjacentTable(app, "callers", callers),
				adjacentTable(app, "callees", callees),
			]);
		},
	};
}
