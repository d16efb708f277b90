// Figures for each function, over the chosen threads and span. A function counts once in a stack.
import { findMetric, frameRole } from "./data.js";
import { USER_ROLES } from "./selection.js";
/** @typedef {import("./view.js").View} View */
/** @typedef {Record<"self" | "total" | "calls", Float64Array>} Totals each by function */

/**
 * The frame whose self cost a stack is, as in report/costs.c: the leaf, or for a wait the code that asked to wait.
 * @param {import("./data.js").Data} data
 * @param {Uint32Array} frames
 * @param {number} start
 * @param {number} leaf
 */
function selfFrame(data, frames, start, leaf) {
	let inKernel = leaf;
	for (let at = frameRole(data, frames[leaf]) === "wait" ? leaf - 1 : -1; at >= start; at--) {
		const role = frameRole(data, frames[at]);
		if (USER_ROLES.includes(role)) return frames[at];
		if (role === "kernel" && inKernel === leaf && !data.functions[data.functionOf[frames[at]]][5]) inKernel = at;
	}
	return frames[inKernel];
}

/**
 * @param {View} view
 * @param {Float64Array} weights by row
 * @returns {Totals}
 */
export function functionTotals({ data, ownStacks: { frames, starts, lengths }, values }, weights) {
	const [self, total, calls] = [0, 1, 2].map(() => new Float64Array(data.functions.length));
	const rowCalls = values[findMetric(data, "calls")];
	const lastRow = new Int32Array(data.functions.length).fill(-1);

	for (let row = 0; row < data.rowCount; row++) {
		let fn = -1;
		for (let at = starts[row]; at < starts[row] + lengths[row]; at++) {
			fn = data.functionOf[frames[at]];
			if (lastRow[fn] !== row) total[fn] += weights[row];
			lastRow[fn] = row;
		}
		if (fn < 0) continue;
		self[data.functionOf[selfFrame(data, frames, starts[row], starts[row] + lengths[row] - 1)]] += weights[row];
		calls[fn] += rowCalls?.[row] ?? 0;
	}
	return { self, total, calls };
}

/**
 * @param {View} view
 * @param {number} fn
 * @param {Float64Array} weights by row
 * @returns {Map<number, number>[]} its callers and its callees, each function with its weight
 */
export function adjacentFunctions(
	{ data: { functionOf, rowCount }, ownStacks: { frames, starts, lengths } },
	fn,
	weights,
) {
	const [first, last] = [functionOf.indexOf(fn), functionOf.lastIndexOf(fn)];
	const sides = [-1, 1].map((step) => ({ step, found: new Map(), lastRow: new Map() }));

	for (let row = 0; row < rowCount; row++) {
		const start = starts[row];
		const end = weights[row] > 0 ? start + lengths[row] : start;
		for (let at = start; at < end; at++) {
			if (frames[at] < first || frames[at] > last) continue;
			for (const { step, found, lastRow } of sides) {
				const other = at + step >= start && at + step < end ? functionOf[frames[at + step]] : -1;
				if (other < 0 || lastRow.get(other) === row) continue;
				found.set(other, (found.get(other) ?? 0) + weights[row]);
				lastRow.set(other, row);
			}
		}
	}
	return sides.map(({ found }) => found);
}
