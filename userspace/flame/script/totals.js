// Figures for each function, over the chosen threads and span. A function counts once in a stack.
import { findMetric } from "./data.js";
/** @typedef {import("./view.js").View} View */
/** @typedef {Record<"self" | "total" | "calls", Float64Array>} Totals each by function */

/**
 * @param {View} view
 * @returns {Totals}
 */
export function functionTotals({ data, stacks: { frames, starts, lengths }, weights, values }) {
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
		self[fn] += weights[row];
		calls[fn] += rowCalls?.[row] ?? 0;
	}
	return { self, total, calls };
}

/**
 * @param {View} view
 * @param {number} fn
 * @returns {[number, number][][]} its callers and its callees, each function with its weight, heaviest first
 */
export function adjacentFunctions(
	{ data: { functionOf, rowCount }, stacks: { frames, starts, lengths }, weights },
	fn,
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
	return sides.map(({ found }) => [...found].sort((a, b) => b[1] - a[1]));
}
