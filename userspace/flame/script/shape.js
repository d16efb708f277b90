// The switches that change what a stack holds.
/** @typedef {import("./data.js").Data} Data */
/** @typedef {import("./data.js").Stacks} Stacks */

/** As in profile/filter.c, so that the switch and --fold-recursion agree. */
const LONGEST_CYCLE = 32;

/**
 * Keeps once a run of calls that has just repeated itself, as in a b a b.
 * @param {Uint32Array} functionOf
 * @param {Uint32Array} frames
 * @param {number} start
 * @param {number} end
 * @returns {number} the new end
 */
function foldTail(functionOf, frames, start, end) {
	for (let cycle = 1; cycle <= LONGEST_CYCLE && 2 * cycle <= end - start; cycle++) {
		let same = 0;
		while (same < cycle && functionOf[frames[end - 1 - same]] === functionOf[frames[end - 1 - cycle - same]])
			same++;
		if (same < cycle) continue;
		frames.copyWithin(end - 2 * cycle, end - cycle, end);
		return end - cycle;
	}
	return end;
}

/**
 * A hidden frame's weight stays with its caller.
 * @param {Data} data
 * @param {{kernel: boolean, inlined: boolean, fold: boolean}} switches
 * @param {boolean} wakers keep the frames of whoever ended a wait
 * @returns {Stacks}
 */
export function filterStacks(data, { kernel, inlined, fold }, wakers = true) {
	if (kernel && inlined && !fold && wakers) return data.stacks;
	const { stacks: source, functionOf } = data;
	const hiddenStyles = data.styles.map(
		({ role, inlined: isInlined }) =>
			(!kernel && role.startsWith("kernel")) || (!inlined && isInlined) || (!wakers && role.endsWith("waker")),
	);
	const hidden = Uint8Array.from(data.frames, ([, style]) => Number(hiddenStyles[style]));
	const frames = new Uint32Array(source.frames.length);
	const lengths = new Uint32Array(data.rowCount);

	source.starts.forEach((start, row) => {
		let end = start;
		for (let at = start; at < start + source.lengths[row]; at++) {
			if (hidden[source.frames[at]]) continue;
			frames[end++] = source.frames[at];
			if (fold) end = foldTail(functionOf, frames, start, end);
		}
		lengths[row] = end - start;
	});
	return { frames, starts: source.starts, lengths };
}

/**
 * @param {Stacks} stacks
 * @returns {Stacks}
 */
export function invertStacks({ frames, starts, lengths }) {
	return {
		frames: frames.slice().reverse(),
		starts: starts.map((start, row) => frames.length - start - lengths[row]),
		lengths,
	};
}
