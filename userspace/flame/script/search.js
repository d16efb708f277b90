// Which functions a search finds, and what they weigh.
import { LEFT_OUT } from "./data.js";
/** @typedef {import("./data.js").Data} Data */
/** @typedef {import("./view.js").View} View */

/**
 * Text that occurs in a name is taken as text, so "[incomplete]" and "operator()" find what they say. Anything else
 * is tried as a regular expression. A capital letter makes case matter.
 * @param {Data} data
 * @param {string} query
 * @returns {Uint8Array | null} 1 for each function that matches
 */
export function findFunctions(data, query) {
	if (!query) return null;
	const flags = /\p{Lu}/u.test(query.replace(/\\./g, "")) ? "" : "i";
	/** @param {RegExp} pattern */
	const test = (pattern) =>
		Uint8Array.from(data.functions, ([name], fn) => Number(fn !== LEFT_OUT && pattern.test(name)));

	const asText = test(new RegExp(query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), flags));
	if (asText.includes(1)) return asText;
	try {
		return test(new RegExp(query, flags));
	} catch {
		// Half-typed expressions are invalid most of the time.
		return asText;
	}
}

/**
 * The weight of the stacks that hold a match at or above a node. Each counts once, however many matches it holds.
 * @param {View} view
 * @param {Uint8Array} matches
 * @param {import("./tree.js").TreeNode} node
 */
export function matchedWeight({ data, tree, weights }, matches, { from, to, depth }) {
	let total = 0;
	for (let at = from; at < to; at++) {
		let level = Math.max(depth, 1);
		while (level <= tree.lengths[at] && !matches[data.functionOf[tree.frameAt(at, level)]]) level++;
		if (level <= tree.lengths[at]) total += weights[tree.rows[at]];
	}
	return total;
}
