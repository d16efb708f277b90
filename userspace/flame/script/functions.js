// The table of functions, and the callers and callees of the chosen one.
import { findMetric, functionKey, functionName, functionPlaces } from "./data.js";
import { button, html, refill } from "./dom.js";
import { formatCount, formatShare, formatValue } from "./format.js";
import { adjacentFunctions, functionTotals } from "./totals.js";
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
	const choose = () => app.change({ function: app.view.chosen === fn ? "" : key });
	return html("td", { class: "name" }, button(name, choose, { title: [name, ...functionPlaces(data, fn)].join("\n"), "data-key": key }));
}

/**
 * @param {View} view
 * @param {number} weight
 * @param {number} whole
 */
function shareCell(view, weight, whole) {
	const share = formatShare(weight, whole, 1);
	return html("td", { class: "share", style: `--share: ${share}` }, html("span", {}, formatValue(view.metric, weight)), html("b", {}, share));
}

/**
 * @param {View} view
 * @param {ReturnType<typeof functionTotals>} totals
 * @param {Column} column
 */
function sortedFunctions({ data, matches }, totals, column) {
	const listed = new Set(data.frames.filter(([, style]) => data.styles[style].role !== "process").map(([fn]) => fn));
	const found = [...listed].filter((fn) => (totals.total[fn] > 0 || totals.calls[fn] > 0) && (!matches || matches[fn]));
	if (column === "function") return found;
	return found.sort((a, b) => totals[column][b] - totals[column][a] || totals.total[b] - totals.total[a]);
}

/**
 * @param {App} app
 * @returns {Part}
 */
export function createFunctionTable(app) {
	const element = html("div", { class: "functions" });
	const calls = app.view.data.metrics[findMetric(app.view.data, "calls")];
	/** @type {Column[]} */
	const columns = calls ? ["function", "self", "total", "calls"] : ["function", "self", "total"];
	/** @type {Column} */
	let sortColumn = "self";
	let reversed = false;
	let limit = TABLE_STEP;
	let counted = app.view;
	let totals = functionTotals(counted);

	/** @param {Column} column */
	function heading(column) {
		const direction = (column === "function") === reversed ? "descending" : "ascending";
		const sort = () => {
			reversed = column === sortColumn && !reversed;
			sortColumn = column;
			update(app.view);
		};
		return html("th", { class: column, "aria-sort": column === sortColumn ? direction : "none" }, button(column, sort, { "data-key": `by-${column}` }));
	}

	/** @param {View} view */
	function update(view) {
		if (view.stacks !== counted.stacks || view.weights !== counted.weights) totals = functionTotals((counted = view));
		const found = sortedFunctions(view, totals, sortColumn);
		const rows = (reversed ? found.reverse() : found).slice(0, limit).map((fn) =>
			html(
				"tr",
				{ "aria-selected": String(fn === view.chosen) },
				functionCell(app, fn),
				shareCell(view, totals.self[fn], view.selected),
				shareCell(view, totals.total[fn], view.selected),
				...(calls ? [html("td", {}, totals.calls[fn] ? formatValue(calls, totals.calls[fn]) : "")] : []),
			),
		);
		const showMore = () => {
			limit *= 4;
			update(app.view);
		};
		const more = button(`${formatCount(found.length - limit)} more`, showMore, { class: "more", "data-key": "more" });
		const table = html("table", {}, html("thead", {}, html("tr", {}, ...columns.map(heading))), html("tbody", {}, ...rows));
		refill(element, found.length > limit ? [table, more] : [table]);
	}
	return { element, update };
}

/**
 * @param {App} app
 * @param {"callers" | "callees"} side
 * @param {number} total the chosen function's weight
 */
function adjacentTable(app, side, total) {
	const { view } = app;
	const found = adjacentFunctions(view, view.chosen, side === "callers" ? -1 : 1);
	const rows = found.slice(0, TABLE_STEP).map(([fn, weight]) => html("tr", {}, functionCell(app, fn), shareCell(view, weight, total)));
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
			const total = functionTotals(view).total[view.chosen];
			const figures = `${formatValue(view.metric, total)}, ${formatShare(total, view.selected)}`;
			refill(element, [
				html("h2", {}, functionName(view.data, view.chosen)),
				html("p", { class: "place" }, [figures, ...functionPlaces(view.data, view.chosen)].join(" · ")),
				adjacentTable(app, "callers", total),
				adjacentTable(app, "callees", total),
			]);
		},
	};
}
