// What is said about one frame.
import { AFTER, BEFORE, SIDES, formatPoints, sideWholes } from "./change.js";
import { functionName, functionPlaces } from "./data.js";
import { html } from "./dom.js";
import { formatAmount, formatShare, formatValue } from "./format.js";
/** @typedef {import("./view.js").View} View */
/** @typedef {import("./tree.js").TreeNode} TreeNode */

/**
 * A metric's value for a frame. Calls count entries into the function itself, so they are not summed over callees.
 * @param {View} view
 * @param {TreeNode} node
 * @param {number} metric
 */
function frameValue(view, node, metric) {
	const own = view.data.metrics[metric].name === "calls" && metric !== view.weight && !view.state.invert;
	return own ? view.self(node, metric) : view.total(node, metric);
}

/**
 * @param {View} view
 * @param {TreeNode} node
 */
function shownMetrics(view, node) {
	return view.data.metrics
		.map((metric, index) => ({ metric, index, value: frameValue(view, node, index) }))
		.filter(({ index, value }) => value > 0 || index === view.weight);
}

/**
 * @param {View} view
 * @param {TreeNode} node
 * @param {number} side
 */
function sideFigures(view, node, side) {
	const value = view.total(node, side);
	return [formatValue(view.data.metrics[side], value), formatShare(value, sideWholes(view)[SIDES.indexOf(side)])];
}

/**
 * One line, as in the static picture's <title>.
 * @param {View} view
 * @param {TreeNode} node
 */
export function frameSummary(view, node) {
	const name = functionName(view.data, node.fn);
	if (view.data.changes) {
		const [before, after] = SIDES.map((side) => sideFigures(view, node, side).join(", "));
		return `${name} (before ${before}; after ${after}; ${formatPoints(view, node)})`;
	}
	const amounts = shownMetrics(view, node).map(({ metric, value }) => formatAmount(metric, value));
	return `${name} (${amounts.join(", ")}, ${formatShare(view.total(node), view.whole)})`;
}

/**
 * @param {View} view
 * @param {TreeNode} node
 * @returns {string[][]}
 */
function compiledRows(view, node) {
	const { frames, styles } = view.data;
	if (!node.depth || !view.data.tiers) return [];
	/** @type {Record<string, number>} */
	const kinds = { jit: 0, interpreted: 0 };
	for (const [frame, weight] of view.frameWeights(node)) kinds[styles[frames[frame][1]].role] += weight;
	const tiered = kinds.jit + kinds.interpreted;
	return tiered > 0 ? [["Compiled", formatValue(view.metric, kinds.jit), formatShare(kinds.jit, tiered)]] : [];
}

/**
 * @param {View} view
 * @param {TreeNode} node
 * @returns {string[][]} a label, a value and a share
 */
function figureRows(view, node) {
	const { metric, whole, zoom, state } = view;
	const total = view.total(node);
	const self = view.self(node);
	const rows = [["Total", formatValue(metric, total), formatShare(total, whole)]];

	if (!state.invert || node.depth === 1) rows.push(["Self", formatValue(metric, self), formatShare(self, whole)]);
	if (state.threads || state.span || (!state.kernel && view.selected < 0.99995 * whole))
		rows.push(["Of the selection", "", formatShare(total, view.selected)]);
	if (zoom.depth && node.depth > zoom.depth)
		rows.push([`Of ${functionName(view.data, zoom.fn)}`, "", formatShare(total, view.total(zoom))]);
	rows.push(...compiledRows(view, node));
	for (const { metric: other, index, value } of shownMetrics(view, node)) {
		if (index !== view.weight)
			rows.push([other.name.replace(/^./, (c) => c.toUpperCase()), formatValue(other, value), ""]);
	}
	if (metric.unit !== "nanoseconds") rows[0][0] = `Total ${metric.name}`;
	return rows;
}

/**
 * @param {View} view
 * @param {TreeNode} node
 * @returns {string[][]}
 */
function changeRows(view, node) {
	const { zoom, data } = view;
	const rows = [
		["Before", ...sideFigures(view, node, BEFORE)],
		["After", ...sideFigures(view, node, AFTER)],
		["Change", "", formatPoints(view, node)],
	];
	/** @type {(label: string, figure: (side: number) => string) => string[]} */
	const both = (label, figure) => [label, "", SIDES.map(figure).join(" → ")];
	rows.push(both("Self", (side) => formatValue(data.metrics[side], view.self(node, side))));
	if (zoom.depth && node.depth > zoom.depth)
		rows.push(
			both(`Of ${functionName(data, zoom.fn)}`, (side) =>
				formatShare(view.total(node, side), view.total(zoom, side)),
			),
		);
	return rows;
}

/**
 * The tooltip's content.
 * @param {View} view
 * @param {TreeNode} node
 */
export function frameDetails(view, node) {
	const rows = (view.data.changes ? changeRows : figureRows)(view, node);
	const kind = node.depth ? view.style(node).label : "";
	const places = [kind, ...functionPlaces(view.data, node.fn)].filter((place) => place && place !== `[${kind}]`);
	return [
		html("div", { class: "name" }, functionName(view.data, node.fn)),
		...places.map((place) => html("div", { class: "place" }, place)),
		html(
			"table",
			{},
			...rows.map(([label, ...cells]) =>
				html("tr", {}, html("th", {}, label), ...cells.map((cell) => html("td", {}, cell))),
			),
		),
	];
}
