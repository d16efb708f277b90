// What each row weighs once threads and a span of time are chosen.
import { parseSpan, parseThreads } from "./state.js";
/** @typedef {import("./data.js").Data} Data */

/**
 * @param {Data} data
 * @param {(row: number, start: number, length: number, weight: number) => void} visit times are in nanoseconds
 */
export function eachTick({ tickFields, tickWeights }, visit) {
	tickWeights.forEach((weight, i) =>
		visit(tickFields[3 * i], tickFields[3 * i + 1] * 1000, tickFields[3 * i + 2] * 1000, weight),
	);
}

/**
 * The part of each row that lies within a span. A tick that crosses an end, such as a long wait, is split.
 * @param {Data} data
 * @param {[number, number]} span
 */
function partsWithin(data, [from, to]) {
	const inside = new Float64Array(data.rowCount);
	const all = new Float64Array(data.rowCount);
	eachTick(data, (row, start, length, weight) => {
		const overlap = Math.max(0, Math.min(start + length, to) - Math.max(start, from));
		inside[row] += weight * (length ? overlap / length : Number(start >= from && start < to));
		all[row] += weight;
	});
	return inside.map((weight, row) => weight && weight / all[row]);
}

/**
 * @param {Data} data
 * @param {{threads: string, span: string}} choice
 * @returns {Float64Array[]} for each metric, the value of each row
 */
export function selectValues(data, choice) {
	const chosen = parseThreads(choice.threads, data.threads.length);
	const span = data.tickWeights.length ? parseSpan(choice.span) : null;
	const parts = span && partsWithin(data, span);

	return data.metrics.map(({ name, values }, metric) => {
		const selected = new Float64Array(data.rowCount);
		// Calls and bytes carry no time stamps, so no span can claim them.
		if (parts && metric !== data.weight && name !== "samples" && name !== "time") return selected;
		for (let row = 0; row < selected.length; row++)
			selected[row] = chosen[data.threadOfRow[row]] * values[row] * (parts ? parts[row] : 1);
		return selected;
	});
}

/** @param {Iterable<number>} values */
export function sum(values) {
	let total = 0;
	for (const value of values) total += value;
	return total;
}
