// What each row weighs once threads, a span of time and user code are chosen.
import { AFTER, BEFORE, beforeScale } from "./change.js";
import { frameRole, isWait } from "./data.js";
import { parseSpan, parseThreads } from "./state.js";
/** @typedef {import("./data.js").Data} Data */

/** Nanoseconds: a tick's start and length are each cut to microseconds. */
const TICK_ROUNDING = 2000;
export const USER_ROLES = ["native", "jit", "interpreted"];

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
 * The part of each row's weight, and of its count, that lies within a span. As in profile/span.c, time that crosses an
 * end is split, a sample counts where its middle is, and a wait, whose ticks touch, wherever some of it is.
 * @param {Data} data
 * @param {[number, number]} span
 */
function partsWithin(data, [from, to]) {
	const [inside, all, counted, spells, ends, lastCounted] = Array.from(
		{ length: 6 },
		() => new Float64Array(data.rowCount),
	);
	eachTick(data, (row, start, length, weight) => {
		const overlap = Math.max(0, Math.min(start + length, to) - Math.max(start, from));
		const waits = isWait(data, row);
		const middle = start + length / 2;
		inside[row] += weight * (length ? overlap / length : Number(start >= from && start < to));
		all[row] += weight;
		if (!waits || !spells[row] || Math.abs(start - ends[row]) > TICK_ROUNDING) spells[row]++;
		ends[row] = start + length;
		if (lastCounted[row] === spells[row] || !(waits ? overlap > 0 : middle >= from && middle < to)) return;
		lastCounted[row] = spells[row];
		counted[row]++;
	});
	/** @type {(count: number, row: number) => number} */
	const countInside = (count, row) =>
		counted[row] &&
		Math.round(((isWait(data, row) ? Math.min(count, spells[row]) : count) * counted[row]) / spells[row]);
	return { weights: inside.map((weight, row) => weight && weight / all[row]), countInside };
}

/**
 * True if all of a row's code is the kernel's. --user-only drops those.
 * @param {Data} data
 * @param {number} row
 */
function isKernelAlone(data, row) {
	const { frames, starts, lengths } = data.stacks;
	let found = false;
	for (let at = starts[row]; at < starts[row] + lengths[row]; at++) {
		const role = frameRole(data, frames[at]);
		if (USER_ROLES.includes(role)) return false;
		found ||= role === "kernel";
	}
	return found;
}

/**
 * @param {Data} data
 * @param {{threads: string, span: string, kernel: boolean}} choice
 * @returns {Float64Array[]} for each metric, the value of each row
 */
export function selectValues(data, choice) {
	const threads = parseThreads(choice.threads, data.threads.length);
	const chosen = data.threadOfRow.map((thread, row) =>
		choice.kernel || !isKernelAlone(data, row) ? threads[thread] : 0,
	);
	const span = data.tickWeights.length ? parseSpan(choice.span) : null;
	const parts = span && partsWithin(data, span);

	const selected = data.metrics.map(({ name, values }, metric) => {
		const all = Float64Array.from(values).map((value, row) => chosen[row] * value);
		if (!parts) return all;
		if (name === "samples" || name === "waits") return all.map(parts.countInside);
		// Calls and bytes carry no time stamps, so no span can claim them.
		return metric === data.weight || name === "time"
			? all.map((value, row) => value * parts.weights[row])
			: all.fill(0);
	});
	if (data.changes) {
		const scale = beforeScale(data, [sum(selected[BEFORE]), sum(selected[AFTER])]);
		selected[data.weight] = selected[BEFORE].map((before, row) => (before * scale + selected[AFTER][row]) / 2);
	}
	return selected;
}

/** @param {Iterable<number>} values */
export function sum(values) {
	let total = 0;
	for (const value of values) total += value;
	return total;
}
