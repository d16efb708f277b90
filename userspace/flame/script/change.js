// A comparison of two profiles. Its metrics are the width, the values before, and the values after.
import { formatShare } from "./format.js";
/** @typedef {import("./view.js").View} View */
/** @typedef {import("./tree.js").TreeNode} TreeNode */

export const BEFORE = 1;
export const AFTER = 2;
export const SIDES = [BEFORE, AFTER];

/**
 * What makes a value from before comparable with one from after.
 * @param {import("./data.js").Data} data
 * @param {number[]} totals before and after
 */
export function beforeScale({ absolute }, [before, after]) {
	return absolute || !before || !after ? 1 : after / before;
}

/**
 * @param {View} view
 * @param {TreeNode} node
 */
export function sideTotals(view, node = view.tree.root) {
	return SIDES.map((side) => view.total(node, side));
}

/**
 * What each side's percentages are of.
 * @param {View} view
 */
export function sideWholes(view) {
	const [before, after] = sideTotals(view);
	return [before, (view.data.absolute && before) || after];
}

/**
 * "10.00% → 30.00%"
 * @param {number[]} values before and after
 * @param {number[]} wholes
 */
export function formatShares(values, wholes, decimals = 2) {
	return values.map((value, i) => formatShare(value, wholes[i], decimals)).join(" → ");
}

/**
 * The step of the scale, chosen as in flame/palette.c.
 * @param {View} view
 * @param {import("./data.js").Style[]} scale
 * @param {TreeNode} node
 */
export function changeStyle(view, scale, node) {
	const before = view.total(node, BEFORE) * beforeScale(view.data, sideTotals(view));
	const after = view.total(node, AFTER);
	const middle = (scale.length - 1) / 2;
	if (!before !== !after) return scale[after ? scale.length - 1 : 0];
	const ratio = before ? Math.max(before, after) / Math.min(before, after) : 1;
	return scale[middle + Math.sign(after - before) * [1.05, 1.2, 1.5, 2].filter((least) => ratio >= least).length];
}

/**
 * As diff_points() in profile/diff.c gives it.
 * @param {number[]} values before and after
 * @param {number[]} wholes
 */
export function changeInPoints([before, after], wholes) {
	return 100 * (after / (wholes[1] || 1) - before / (wholes[0] || 1));
}

/** @param {number} points */
export function formatSigned(points) {
	const rounded = Math.round(100 * points) / 100;
	return `${rounded < 0 ? "" : "+"}${rounded.toFixed(2)}`;
}

/**
 * @param {View} view
 * @param {TreeNode} node
 */
export function formatPoints(view, node) {
	return `${formatSigned(changeInPoints(sideTotals(view, node), sideWholes(view)))} points`;
}

/**
 * What a frame's label says of it: "new", "vanished", or the points.
 * @param {View} view
 * @param {import("./data.js").Style[]} scale
 * @param {TreeNode} node
 */
export function changeFigure(view, scale, node) {
	const isOneSided = !view.total(node, BEFORE) !== !view.total(node, AFTER);
	return isOneSided ? changeStyle(view, scale, node).label : formatPoints(view, node);
}
