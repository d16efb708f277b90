// The profile as flame/data.c embeds it, and its unpacked form.

/**
 * @typedef {object} Metric
 * @property {string} name
 * @property {string} unit "count", "nanoseconds", "bytes", or a foreign file's own word
 * @property {boolean} atLeast its values are lower bounds
 * @property {number[]} values one for each row
 *
 * @typedef {object} Style
 * @property {string} label
 * @property {string} role a frame's kind, "wait" or "process"
 * @property {boolean} inlined
 * @property {string[]} colours one for each shade
 *
 * @typedef {object} Packed
 * @property {boolean} whole the HTML page, with every stack; an SVG holds only the frames that it draws
 * @property {string} title
 * @property {[string, string][]} facts a figure and the words after it
 * @property {string[]} notes
 * @property {boolean} tiers a runtime compiled some of the code
 * @property {boolean} icicle
 * @property {boolean} invert in an SVG, the stacks come inverted
 * @property {number} minWidth pixels
 * @property {Style[]} styles
 * @property {Style[]} [changes] for a comparison, the scale from "vanished" to "new"
 * @property {boolean} absolute a comparison is of amounts, not of shares
 * @property {string[]} paths
 * @property {[string, number, number, number, number, boolean?][]} functions in drawing order: name, module, file, line,
 * shade, and whether every wait ends in it
 * @property {[number, number][]} frames function and style, in the order of the functions
 * @property {[string, string][]} threads titles of the process and of the thread
 * @property {Metric[]} metrics
 * @property {number} weight the metric that gives frames their width
 * @property {number} rowCount
 * @property {number} frameCount in all rows together
 * @property {string} rows for each: thread, frames left out, frames shared with the row before, count and list of the rest
 * @property {number} duration nanoseconds
 * @property {string} ticks for each: row, start in microseconds, length in microseconds
 * @property {number[]} tickWeights
 *
 * @typedef {object} Stacks a list of frame numbers for each row
 * @property {Uint32Array} frames
 * @property {Uint32Array} starts
 * @property {Uint32Array} lengths
 *
 * @typedef {object} Unpacked
 * @property {Stacks} stacks
 * @property {Uint32Array} threadOfRow
 * @property {Uint32Array} leftOut how many frames above each row's stack the SVG does not hold
 * @property {Uint32Array} functionOf by frame
 * @property {Uint32Array} keys by function; 0 until functionKey() is asked for it
 * @property {Float64Array} tickFields
 *
 * @typedef {Packed & Unpacked} Data
 */

/** The function that stands, in an SVG, for the frames that were left out. It is never drawn. */
export const LEFT_OUT = 0;

/**
 * Digits are in base 32, lowest first. The first half of the alphabet ends a number, and the second continues it.
 * @param {string} text
 * @returns {() => number} gives the next number
 */
function numberReader(text) {
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	const digits = new Uint8Array(128);
	for (let i = 0; i < alphabet.length; i++) digits[alphabet.charCodeAt(i)] = i;

	let at = 0;
	return () => {
		for (let number = 0, scale = 1; ; scale *= 32) {
			const digit = digits[text.charCodeAt(at++)];
			number += (digit & 31) * scale;
			if (!(digit >= 32)) return number;
		}
	};
}

/** @param {Packed} packed */
function unpackRows({ rows, rowCount, frameCount }) {
	const next = numberReader(rows);
	const frames = new Uint32Array(frameCount);
	const [starts, lengths, threadOfRow, leftOut] = [0, 1, 2, 3].map(() => new Uint32Array(rowCount));
	for (let row = 0, end = 0; row < rowCount; row++) {
		threadOfRow[row] = next();
		leftOut[row] = next();
		const shared = next();
		const fresh = next();
		starts[row] = end;
		lengths[row] = shared + fresh;
		for (let i = 0; i < shared; i++) frames[end++] = frames[starts[row - 1] + i];
		for (let i = 0; i < fresh; i++) frames[end++] = next();
	}
	return { stacks: { frames, starts, lengths }, threadOfRow, leftOut };
}

/**
 * @param {string} json
 * @returns {Data}
 */
export function unpack(json) {
	/** @type {Packed} */
	const packed = JSON.parse(json);
	return {
		...packed,
		...unpackRows(packed),
		functionOf: Uint32Array.from(packed.frames, (frame) => frame[0]),
		keys: new Uint32Array(packed.functions.length),
		tickFields: new Float64Array(3 * packed.tickWeights.length).map(numberReader(packed.ticks)),
	};
}

/**
 * @param {Data} data
 * @param {number} fn -1 is the root
 */
export function functionName(data, fn) {
	return fn < 0 ? "all" : data.functions[fn][0];
}

/**
 * The module, and the file with its line, as far as they are known.
 * @param {Data} data
 * @param {number} fn
 */
export function functionPlaces(data, fn) {
	if (fn < 0) return [];
	const [, module, file, line] = data.functions[fn];
	return [data.paths[module], data.paths[file] && data.paths[file] + (line ? `:${line}` : "")].filter(Boolean);
}

/**
 * @param {Data} data
 * @param {number} frame
 */
export function frameRole({ styles, frames }, frame) {
	return styles[frames[frame][1]].role;
}

/**
 * @param {Data} data
 * @param {number} row
 */
export function isWait(data, row) {
	const { frames, starts, lengths } = data.stacks;
	return lengths[row] > 0 && frameRole(data, frames[starts[row] + lengths[row] - 1]) === "wait";
}

/**
 * @param {Data} data
 * @param {string} name
 * @returns {number} -1 if there is none
 */
export function findMetric(data, name) {
	return data.metrics.findIndex((metric) => metric.name === name);
}

/**
 * A key for a function that, unlike its number, stays the same when the file is written again.
 * @param {Data} data
 * @param {number} fn
 */
export function functionKey(data, fn) {
	if (data.keys[fn]) return data.keys[fn];
	const text = [functionName(data, fn), ...functionPlaces(data, fn)].join("\n");
	let key = 0x811c9dc5;
	for (let i = 0; i < text.length; i++) key = Math.imul(key ^ text.charCodeAt(i), 0x01000193);
	return (data.keys[fn] = key >>> 0);
}

/**
 * @param {Data} data
 * @param {string} text a key in base 36
 * @returns {number} -1 if there is no such function
 */
export function functionByKey(data, text) {
	const key = parseInt(text, 36);
	if (!key) return -1;
	// After a click the key is known, and only a shared link needs all the others worked out.
	const known = data.keys.indexOf(key);
	return known >= 0 ? known : data.functions.findIndex((_, fn) => functionKey(data, fn) === key);
}
