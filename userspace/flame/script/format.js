// Figures and labels as text, spelled as base/text.c and flame/picture.c spell them.
/** @typedef {import("./data.js").Metric} Metric */

const GROUPED = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });

/**
 * Three significant digits, in the largest unit that keeps the number at 1 or more.
 * @param {number} value
 * @param {number} step
 * @param {string[]} units
 */
function scaled(value, step, units) {
	let unit = 0;
	for (; unit + 1 < units.length && value >= step - 0.5; unit++) value /= step;
	return `${value.toFixed(unit ? Number(value < 99.95) + Number(value < 9.995) : 0)} ${units[unit]}`;
}

/** @param {number} nanoseconds */
export function formatTime(nanoseconds) {
	return scaled(nanoseconds, 1000, ["ns", "µs", "ms", "s"]);
}

/** @param {number} count */
export function formatCount(count) {
	return count < 1000 ? String(Number(count.toPrecision(5))) : GROUPED.format(count);
}

/**
 * @param {Metric} metric
 * @param {number} value
 */
export function formatValue({ unit, atLeast }, value) {
	const bound = atLeast ? "≥ " : "";
	if (unit === "nanoseconds") return bound + formatTime(value);
	if (unit === "bytes") return bound + scaled(value, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);
	return bound + formatCount(value) + (unit === "count" ? "" : ` ${unit}`);
}

/**
 * A value that says what it is: "12 samples", "1.20 s".
 * @param {Metric} metric
 * @param {number} value
 */
export function formatAmount(metric, value) {
	return formatValue(metric, value) + (metric.unit === "count" ? ` ${metric.name}` : "");
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function formatShare(part, whole, decimals = 2) {
	return `${(whole > 0 ? (100 * part) / whole : 0).toFixed(decimals)}%`;
}

/** @param {string} character */
function characterColumns(character) {
	const code = character.codePointAt(0) ?? 0;
	if (code >= 0x300 && code < 0x370) return 0;
	return code < 0x1100 || code === 0x2265 ? 1 : 2;
}

/** @param {string} text */
export function textColumns(text) {
	let columns = 0;
	for (const character of text) columns += characterColumns(character);
	return columns;
}

/**
 * @param {string} text
 * @param {number} room in columns
 */
export function cutText(text, room) {
	if (textColumns(text) <= room) return text;
	let kept = "";
	let used = 1;
	for (const character of text) {
		used += characterColumns(character);
		if (used > room) break;
		kept += character;
	}
	return `${kept}…`;
}
