// Where each frame goes. flame/layout.c places the static picture's frames by the same rule: children in the order of
// their names, from their parent's left edge, with the parent's own weight left over on the right.
import { LEFT_OUT } from "./data.js";
/** @typedef {import("./view.js").View} View */

/**
 * @typedef {object} Box
 * @property {import("./tree.js").TreeNode} node
 * @property {number} x
 * @property {number} width
 *
 * @typedef {object} Layout
 * @property {Box[][]} levels from the root, each from left to right
 * @property {number} width
 * @property {number} height
 * @property {number} narrow how many frames were too narrow to draw
 * @property {(depth: number) => number} top
 * @property {(depth: number) => number} frameHeight
 */

export const ROW_HEIGHT = 18;
const LEAST_TALL_ROWS = 26;
const THIN_SHARE = 0.05;
const FLAT_ROWS_HEIGHT = 108;

/**
 * The selected frame and its ancestors take the whole width.
 * @param {View} view
 * @param {number} width
 * @returns {Layout}
 */
export function layOut(view, width) {
	/** @type {Box[][]} */
	const levels = [];
	for (let node = /** @type {Box["node"] | null} */ (view.zoom); node; node = node.parent)
		levels[node.depth] = [{ node, x: 0, width }];

	const scale = width / view.total(view.zoom);
	let narrow = view.countAbove(view.zoom);
	for (let depth = view.zoom.depth; depth < levels.length; depth++) {
		const level = [];
		for (const parent of levels[depth]) {
			let x = parent.x;
			for (const node of view.tree.children(parent.node)) {
				const size = view.total(node) * scale;
				if (node.fn === LEFT_OUT || !(size > 0) || size < view.data.minWidth) continue;
				level.push({ node, x, width: size });
				x += size;
			}
		}
		if (level.length) levels.push(level);
		narrow -= level.length;
	}

	const height = levels.length * ROW_HEIGHT;
	/** @param {number} depth */
	const top = (depth) => (view.state.icicle ? depth * ROW_HEIGHT : height - (depth + 1) * ROW_HEIGHT);
	return { levels, width, height, narrow, top, frameHeight: () => ROW_HEIGHT - 1 };
}

/**
 * For a picture that opens at its top, as in flame/picture.c: the rows that hold only a few thin stacks are drawn flat.
 * @param {Layout} layout with the root at the bottom
 * @returns {Layout}
 */
export function flattenThinRows(layout) {
	const { levels, width } = layout;
	let tall = LEAST_TALL_ROWS;
	while (tall < levels.length && levels[tall - 1].some((box) => box.width >= THIN_SHARE * width)) tall++;
	if (levels.length <= tall + FLAT_ROWS_HEIGHT / ROW_HEIGHT) return layout;
	const height = tall * ROW_HEIGHT + FLAT_ROWS_HEIGHT;
	const flat = FLAT_ROWS_HEIGHT / (levels.length - tall);
	return {
		...layout,
		height,
		top: (depth) => (depth < tall ? height - (depth + 1) * ROW_HEIGHT : (levels.length - 1 - depth) * flat),
		frameHeight: (depth) => (depth < tall ? ROW_HEIGHT - 1 : flat),
	};
}

/**
 * @param {Layout} layout
 * @param {number} x
 * @param {number} y
 */
export function boxAt({ levels, top }, x, y) {
	const level = levels.find((_, depth) => y >= top(depth) && y < top(depth) + ROW_HEIGHT);
	return level?.find((box) => x >= box.x && x < box.x + box.width);
}
