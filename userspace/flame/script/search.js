// Which functions a search finds, and what they weigh.
import { LEFT_OUT } from "./data.js";
/** @typedef {import("./data.js").Data} Data */
/** @typedef {import("./view.js").View} View */
/** @typedef {{matches: Uint8Array | null, isExpression: boolean}} Found 1 for each function that matches */

/**
 * Text that occurs in a name is taken as text, so "[incomplete]" and "operator()" find what they say. Anything else
 * is tried as a regular expression, unless it is one pair of brackets: that is a marker's name, and as a class of
 * characters would match nearly all. A capital letter makes case matter.
 * @param {Data} data
 * @param {string} query
 * @returns {Found}
 */
export function findFunctions(data, query) {
	if (!query) return { matches: null, isExpression: false };
	const flags = /\p{Lu}/u.test(query.replace(/\\./g, "")) ? "" : "i";
	/** @param {RegExp} pattern */
	const test = (pattern) =>
		Uint8Array.from(data.functions, ([name], fn) => Number(fn !== LEFT_OUT && pattern.test(name)));

	const escaped = query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
	const asText = { matches: test(new RegExp(escaped, flags)), isExpression: false };
	if (asText.matches.includes(1) || escaped === query || /^\s*\[[^\]]*\]\s*$/.test(query)) return asText;
	try {
		return { matches: test(new RegExp(query, flags)), isExpression: true };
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
 * @param {Float64Array} weights by row
 */
export function matchedWeight({ data, tree }, matches, { from, to, depth }, weights) {
	let total = 0;
	for (let at = from; at < to; at++) {
		let level = Math.max(depth, 1);
		while (level <= tree.lengths[at] && !matches[data.functionOf[tree.frameAt(at, level)]]) level++;
		if (level <= tree.lengths[at]) total += weights[tree.rows[at]];
	}
	return total;
}
