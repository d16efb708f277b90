// A comparison of two profiles. Its metrics are the width, the values before, and the values after.
/** @typedef {import("./view.js").View} View */
/** @typedef {import("./tree.js").TreeNode} TreeNode */

export const BEFORE = 1;
export const AFTER = 2;

/**
 * The step of the scale, chosen as in flame/palette.c.
 * @param {View} view
 * @param {import("./data.js").Style[]} scale
 * @param {TreeNode} node
 */
export function changeStyle(view, scale, node) {
	const before = view.total(node, BEFORE) * view.data.beforeScale;
	const after = view.total(node, AFTER);
	const middle = (scale.length - 1) / 2;
	if (!before !== !after) return scale[after ? scale.length - 1 : 0];
	const ratio = before ? Math.max(before, after) / Math.min(before, after) : 1;
	return scale[middle + Math.sign(after - before) * [1.05, 1.2, 1.5, 2].filter((least) => ratio >= least).length];
}

/**
 * The change in points of the total before, as diff_points() in profile/diff.c gives it.
 * @param {View} view
 * @param {TreeNode} node
 */
export function formatPoints(view, node) {
	const { data, tree } = view;
	const whole = view.total(tree.root, BEFORE) * data.beforeScale || view.total(tree.root, AFTER) || 1;
	const points =
		Math.round((1e4 * (view.total(node, AFTER) - view.total(node, BEFORE) * data.beforeScale)) / whole) / 100;
	return `${points < 0 ? "" : "+"}${points.toFixed(2)} points`;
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
