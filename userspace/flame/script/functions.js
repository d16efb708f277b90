// The table of functions, and the callers and callees of the chosen one.
import { changeInPoints, formatShares, formatSigned, sideWholes } from "./change.js";
import { functionKey, functionName, functionPlaces } from "./data.js";
import { button, html, refill, rove } from "./dom.js";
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
 * @param {string} list
 */
function functionCell(app, fn, list) {
	const { data } = app.view;
	const key = functionKey(data, fn).toString(36);
	const name = functionName(data, fn);
	const { colours } = data.styles[data.frames[data.functionOf.indexOf(fn)][1]];
	const choose = () => app.change({ function: app.view.chosen === fn && list === "functions" ? "" : key });
	return html(
		"td",
		{ class: "name", style: `--kind: ${colours[colours.length >> 1]}` },
		button(name, choose, { title: [name, ...functionPlaces(data, fn)].join("\n"), "data-key": `${list}-${key}` }),
	);
}

/**
 * @param {View} view
 * @returns {number[]} what each side's shares are of
 */
function tableWholes(view) {
	return view.data.changes ? sideWholes(view) : [view.selected];
}

/**
 * What rows are sorted by, and their bars show: the weight, or the size of its change.
 * @param {number[]} weights one for each side
 * @param {number[]} wholes
 */
function prominence(weights, wholes) {
	return weights.length > 1 ? Math.abs(changeInPoints(weights, wholes)) : weights[0];
}

/**
 * @param {View} view
 * @param {number[]} weights one for each side
 * @param {number[]} wholes
 * @param {number} largest the prominence that fills the bar
 */
function shareCell(view, weights, wholes, largest) {
	const style = `--share: ${formatShare(prominence(weights, wholes), largest, 1)}`;
	const title = weights.map((weight) => formatValue(view.metric, weight)).join(" → ");
	const shares = formatShares(weights, wholes, 1);
	if (!view.data.changes)
		return html("td", { class: "share", style, title }, html("span", {}, title), html("b", {}, shares));
	const points = changeInPoints(weights, wholes);
	return html(
		"td",
		{ class: points < 0 ? "share shrank" : "share", style, title: `${title}\n${shares}` },
		html("span", {}, view.data.absolute ? title : shares),
		html("b", {}, formatSigned(points)),
	);
}

/**
 * @param {View} view
 * @param {Exclude<Column, "function">} column
 * @param {number} fn
 */
function columnWeights(view, column, fn) {
	return view.totals.map((totals) => totals[column][fn]);
}

/**
 * @param {App} app
 * @param {number[]} shown
 * @param {import("./data.js").Metric | undefined} calls
 */
function functionRows(app, shown, calls) {
	const { view } = app;
	const wholes = tableWholes(view);
	const cells = /** @type {const} */ (["self", "total"]).map((column) => {
		const weights = shown.map((fn) => columnWeights(view, column, fn));
		const largest = weights.reduce((most, each) => Math.max(most, prominence(each, wholes)), 0);
		return weights.map((each) => shareCell(view, each, wholes, largest));
	});
	return shown.map((fn, i) => {
		const row = html("tr", {}, functionCell(app, fn, "functions"), cells[0][i], cells[1][i]);
		const [count] = columnWeights(view, "calls", fn);
		if (calls) row.append(html("td", {}, count ? formatValue(calls, count) : ""));
		return row;
	});
}

/**
 * @param {View} view
 * @param {Column} column
 */
function sortedFunctions(view, column) {
	const { data, matches, totals } = view;
	const listed = new Set(data.frames.filter(([, style]) => data.styles[style].role !== "process").map(([fn]) => fn));
	const found = [...listed].filter(
		(fn) => totals.some(({ total, calls }) => total[fn] > 0 || calls[fn] > 0) && (!matches || matches[fn]),
	);
	if (column === "function") return found;
	const wholes = tableWholes(view);
	const [first, second] = [column, /** @type {const} */ ("total")].map((key) =>
		totals[0][key].map((weight, fn) => (data.changes ? prominence(columnWeights(view, key, fn), wholes) : weight)),
	);
	return found.sort((a, b) => first[b] - first[a] || second[b] - second[a]);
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
			button(app.view.data.changes && column !== "function" ? `${column} change` : column, sort, {
				"data-key": `by-${column}`,
			}),
		);
	}

	/** @param {View} view */
	function fill(view) {
		const found = sortedFunctions(view, sortColumn);
		listed = view;
		shown = (reversed ? found.reverse() : found).slice(0, limit);
		const rows = functionRows(app, shown, calls);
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
			rove(html("tbody", {}, ...rows), "button"),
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
 * @param {Map<number, number>[]} weights of each of those functions, on each side
 */
function adjacentTable(app, side, weights) {
	const { view } = app;
	// A change is in the points that the other table has, and a weight is a share of the function's total.
	const wholes = view.data.changes ? tableWholes(view) : columnWeights(view, "total", view.chosen);
	const found = Array.from(new Set(weights.flatMap((each) => [...each.keys()])), (fn) => {
		const both = weights.map((each) => each.get(fn) ?? 0);
		return { fn, both, size: prominence(both, wholes) };
	}).sort((a, b) => b.size - a.size);
	const largest = view.data.changes ? found[0]?.size : wholes[0];
	const rows = found
		.slice(0, TABLE_STEP)
		.map(({ fn, both }) => html("tr", {}, functionCell(app, fn, side), shareCell(view, both, wholes, largest)));
	const caption = `${side} (${found.length > TABLE_STEP ? `the first ${TABLE_STEP} of ` : ""}${formatCount(found.length)})`;
	return rove(html("table", { class: side }, html("caption", {}, caption), ...rows), "button");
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
			const totals = columnWeights(view, "total", view.chosen);
			const found = view.sides.map((weights) => adjacentFunctions(view, view.chosen, weights));
			const amounts = totals.map((total) => formatValue(view.metric, total)).join(" → ");
			const figures = `${amounts}, ${formatShares(totals, tableWholes(view))}`;
			refill(element, [
				html("h2", { tabindex: -1, "data-key": "chosen" }, functionName(view.data, view.chosen)),
				html("p", { class: "place" }, [figures, ...functionPlaces(view.data, view.chosen)].join(" · ")),
				.../** @type {const} */ (["callers", "callees"]).map((side, i) =>
					adjacentTable(
						app,
						side,
						found.map((each) => each[i]),
					),
				),
			]);
		},
	};
}
