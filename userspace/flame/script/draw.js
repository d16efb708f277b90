// A layout as SVG elements.
import { changeFigure, changeStyle } from "./change.js";
import { LEFT_OUT, functionName } from "./data.js";
import { frameSummary } from "./describe.js";
import { svg } from "./dom.js";
import { cutText, formatCount, formatValue, textColumns } from "./format.js";
import { ROW_HEIGHT } from "./layout.js";
/** @typedef {import("./view.js").View} View */
/** @typedef {import("./layout.js").Box} Box */
/** @typedef {import("./layout.js").Layout} Layout */

/** The width of a character in picture.css's font. */
export const COLUMN_WIDTH = 6.65;
const LABEL_PADDING = 4;
const LEAST_CUT_LABEL = 4;
const MATCH_COLOUR = "#f78ff0";

/** @param {number} pixels */
function rounded(pixels) {
	return Math.round(pixels * 100) / 100;
}

/**
 * @param {View} view
 * @param {Box["node"]} node
 * @returns {{fill: string, mood: string}}
 */
function paint(view, node) {
	const { data, matches, chosen, zoom } = view;
	const { colours } = data.changes ? changeStyle(view, data.changes, node) : view.style(node);
	const fill = colours[node.depth ? data.functions[node.fn][4] % colours.length : 0];

	if (matches?.[node.fn]) return { fill: MATCH_COLOUR, mood: "match" };
	if (node.depth && node.fn === chosen) return { fill, mood: "chosen" };
	return { fill, mood: matches || node.depth < zoom.depth ? "faded" : "plain" };
}

/**
 * The name, and the frame's weight where there is room for both.
 * @param {View} view
 * @param {Box} box
 * @param {number} top
 */
function drawLabel(view, { node, x, width }, top) {
	const room = Math.floor((width - 2 * LABEL_PADDING) / COLUMN_WIDTH);
	const name = functionName(view.data, node.fn);
	if (room < 1 || room < Math.min(LEAST_CUT_LABEL, textColumns(name))) return [];
	const figure = view.data.changes
		? changeFigure(view, view.data.changes, node)
		: formatValue(view.metric, view.total(node));
	const y = top + 12.5;
	const texts = [svg("text", { x: rounded(x + LABEL_PADDING), y }, cutText(name, room))];

	if (textColumns(name) + 2 + textColumns(figure) <= room)
		texts.push(svg("text", { class: "figure", x: rounded(x + width - LABEL_PADDING - 1), y }, figure));
	return texts;
}

/**
 * Tens of thousands of elements would make each zoom slow, so slivers share one path for each colour.
 * @param {View} view
 * @param {Layout} layout
 * @param {number} sliver the width under which a frame gets no element of its own
 */
export function drawFrames(view, layout, sliver) {
	const group = svg("g", { class: "frames" });
	/** @type {Map<string, {fill: string, mood: string, d: string}>} */
	const paths = new Map();

	for (const box of layout.levels.flat()) {
		const { fill, mood } = paint(view, box.node);
		const x = rounded(box.x);
		const y = rounded(layout.top(box.node.depth));
		const height = rounded(layout.frameHeight(box.node.depth));
		const width = rounded(box.width - (box.width < 3 ? 0 : Math.min(1, box.width / 5)));
		if (box.width < sliver) {
			const path = paths.get(fill + mood) ?? { fill, mood, d: "" };
			path.d += `M${x} ${y}h${width}v${height}h-${width}z`;
			paths.set(fill + mood, path);
			continue;
		}
		const rect = svg("rect", { x, y, width, height, rx: 2, fill });
		const label = height < ROW_HEIGHT - 1 ? [] : drawLabel(view, box, y);
		group.append(svg("g", { class: mood }, svg("title", {}, frameSummary(view, box.node)), rect, ...label));
	}
	for (const { fill, mood, d } of paths.values()) group.append(svg("path", { class: mood, fill, d }));
	return group;
}

/**
 * @param {import("./data.js").Data} data
 * @returns {{label: string, colour: string}[]}
 */
export function legendEntries({ changes, styles, frames }) {
	const used = new Set(frames.filter(([fn]) => fn !== LEFT_OUT).map(([, style]) => style));
	return (changes ?? styles.filter((_, index) => used.has(index))).map(({ label, colours }) => ({
		label,
		colour: colours[colours.length >> 1],
	}));
}

/** @param {Layout} layout */
export function narrowNote({ narrow }) {
	return `${formatCount(narrow)} ${narrow === 1 ? "frame" : "frames"} too narrow to draw`;
}
