// Figures for each function, over the chosen threads and span. A function counts once in a stack.
import { findMetric } from "./data.js";
/** @typedef {import("./view.js").View} View */

/**
 * @param {View} view
 * @returns {Record<"self" | "total" | "calls", Float64Array>} each by function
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
 * @param {-1 | 1} step -1 for callers, 1 for callees
 * @returns {[number, number][]} each function with its weight, heaviest first
 */
export function adjacentFunctions({ data, stacks: { frames, starts, lengths }, weights }, fn, step) {
	const found = new Map();
	const lastRow = new Int32Array(data.functions.length).fill(-1);

	for (let row = 0; row < data.rowCount; row++) {
		const end = weights[row] > 0 ? starts[row] + lengths[row] - Number(step > 0) : 0;
		for (let at = starts[row] + Number(step < 0); at < end; at++) {
			if (data.functionOf[frames[at]] !== fn) continue;
			const other = data.functionOf[frames[at + step]];
			if (lastRow[other] !== row) found.set(other, (found.get(other) ?? 0) + weights[row]);
			lastRow[other] = row;
		}
	}
	return [...found].sort((a, b) => b[1] - a[1]);
}
