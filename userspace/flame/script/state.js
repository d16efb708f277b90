// What the reader has chosen. It lives in the URL's fragment, so that Back and shared links work.
/** @typedef {import("./data.js").Data} Data */

/**
 * @typedef {object} State
 * @property {string} zoom the selected frame's path key, or ""
 * @property {string} search
 * @property {string} function the key of the function chosen in the table, or ""
 * @property {string} threads ranges of thread numbers such as "0-3.7", or "" for all
 * @property {string} span "FROM-TO" in seconds, or ""
 * @property {string} metric
 * @property {boolean} icicle
 * @property {boolean} invert
 * @property {boolean} kernel
 * @property {boolean} inlined
 * @property {boolean} fold
 */

const SVG_KEYS = ["zoom", "search", "icicle"];

/**
 * @param {Data} data
 * @returns {State}
 */
function firstState({ icicle, invert, metrics, weight }) {
	const unchosen = { zoom: "", search: "", function: "", threads: "", span: "" };
	return { ...unchosen, metric: metrics[weight].name, icicle, invert, kernel: true, inlined: true, fold: false };
}

/** @param {Data} data */
export function readState(data) {
	/** @type {Record<string, string | boolean>} */
	const state = firstState(data);
	for (const [key, text] of new URLSearchParams(location.hash.slice(1))) {
		if (Object.hasOwn(state, key) && (data.whole || SVG_KEYS.includes(key)))
			state[key] = typeof state[key] === "boolean" ? text === "1" : text;
	}
	return /** @type {State} */ (state);
}

/**
 * @param {Data} data
 * @param {State} state
 * @param {boolean} amend replace the present entry in the history, as each key typed into the search does
 */
export function writeState(data, state, amend) {
	/** @type {Record<string, string | boolean>} */
	const first = firstState(data);
	const fragment = new URLSearchParams();
	for (const [key, value] of Object.entries(state)) {
		if (value !== first[key]) fragment.set(key, typeof value === "boolean" ? String(Number(value)) : value);
	}
	if (String(fragment) === location.hash.slice(1)) return;
	try {
		history[amend ? "replaceState" : "pushState"](null, "", `${location.href.split("#")[0]}#${fragment}`);
	} catch {
		// Sandboxed frames refuse this, and browsers limit its rate. The view still changes.
	}
}

/**
 * @param {string} text
 * @param {number} count
 * @returns {Uint8Array} 1 for each chosen thread
 */
export function parseThreads(text, count) {
	const chosen = new Uint8Array(count).fill(text ? 0 : 1);
	for (const [, first, last] of text.matchAll(/(\d+)(?:-(\d+))?/g))
		chosen.fill(1, Number(first), Number(last ?? first) + 1);
	return chosen;
}

/** @param {Uint8Array} chosen */
export function spellThreads(chosen) {
	if (!chosen.includes(1) || !chosen.includes(0)) return "";
	const runs = chosen.join("").matchAll(/1+/g);
	return Array.from(
		runs,
		({ 0: run, index = 0 }) => index + (run.length > 1 ? `-${index + run.length - 1}` : ""),
	).join(".");
}

/**
 * @param {string} text
 * @returns {[number, number] | null} nanoseconds
 */
export function parseSpan(text) {
	const [from, to] = text.split("-").map((seconds) => Number(seconds) * 1e9);
	return from < to ? [from, to] : null;
}

/**
 * @param {number} from nanoseconds
 * @param {number} to
 */
export function spellSpan(from, to) {
	return from < to ? [from, to].map((time) => Number((time / 1e9).toFixed(6))).join("-") : "";
}
