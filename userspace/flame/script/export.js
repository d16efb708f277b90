// The present view as a picture that stands alone.
import { sideTotals } from "./change.js";
import { functionName } from "./data.js";
import { html, svg } from "./dom.js";
import { drawFrames, legendEntries, narrowNote } from "./draw.js";
import { formatCount, formatShare, formatValue, textColumns } from "./format.js";
import { flattenThinRows } from "./layout.js";
import { parseSpan, parseThreads } from "./state.js";
/** @typedef {import("./view.js").View} View */
/** @typedef {import("./layout.js").Layout} Layout */

const MARGIN = 16;
const LINE_HEIGHT = 18;
const MOST_THREADS_NAMED = 12;
/** The picture will be seen in fonts that cannot be measured here, so these widths of a character are generous. */
const TEXT_WIDTHS = { heading: 11.5, aside: 7.4 };

/** @param {View} view */
function describeThreads({ state, data }) {
	const chosen = parseThreads(state.threads, data.threads.length);
	const titles = data.threads.filter((_, i) => chosen[i]).map((pair) => pair.filter(Boolean).join(" "));
	const more = titles.length - MOST_THREADS_NAMED;
	const named = titles.slice(0, MOST_THREADS_NAMED).join(", ") + (more > 0 ? ` and ${formatCount(more)} more` : "");
	return `${formatCount(titles.length)} of ${formatCount(data.threads.length)} threads: ${named}`;
}

/**
 * The reader of the picture cannot see the controls, so it says what they chose.
 * @param {View} view
 */
function describeChoices(view) {
	const { state, data, metric, zoom, selected, whole } = view;
	const span = parseSpan(state.span);
	const amounts = data.changes
		? sideTotals(view).map((total, i) => `${formatValue(metric, total)} ${i ? "after" : "before"}`)
		: [`${metric.name}, ${formatValue(metric, selected)}, ${formatShare(selected, whole)} of the profile`];
	return [
		`Shown: ${amounts.join(", ")}`,
		span && `from ${span[0] / 1e9} to ${span[1] / 1e9} s`,
		state.invert && "inverted",
		!state.kernel && "no kernel frames",
		!state.inlined && "no inlined frames",
		state.fold && "recursion folded",
		zoom.depth && `zoomed to ${functionName(data, zoom.fn)}`,
		state.search && `search: ${state.search}`,
		state.threads && describeThreads(view),
	]
		.filter(Boolean)
		.join(" · ");
}

/**
 * Breaks at spaces, and within a word that is too long for a line.
 * @param {string} text
 * @param {number} room in columns
 */
function wrapText(text, room) {
	const lines = [""];
	const words = text.split(/(?<= )/).flatMap((word) => (textColumns(word) > room ? [...word] : [word]));
	for (const word of words) {
		if (textColumns(lines[lines.length - 1] + word) > room) lines.push("");
		lines[lines.length - 1] += word;
	}
	return lines;
}

/**
 * @param {View} view
 * @param {Layout} layout
 */
function drawCaption(view, layout) {
	const { title, facts, notes } = view.data;
	const whole = `Whole profile: ${facts.map((fact) => fact.join(" ").trim()).join(" · ")}`;
	let y = 12;
	const texts = [title, describeChoices(view), whole, ...notes, narrowNote(layout)].flatMap((text, i) => {
		const kind = i ? "aside" : "heading";
		return wrapText(text, layout.width / TEXT_WIDTHS[kind]).map((line) =>
			svg("text", { class: kind, x: MARGIN, y: (y += LINE_HEIGHT + (i ? 0 : 2)) }, line),
		);
	});
	return { texts, bottom: y + 14 };
}

/**
 * @param {View} view
 * @param {number} y
 * @param {number} right
 */
function drawLegend(view, y, right) {
	let x = MARGIN;
	const entries = legendEntries(view.data).flatMap(({ label, colour }) => {
		const width = label ? 25 + textColumns(label) * TEXT_WIDTHS.aside : 12;
		if (x > MARGIN && x + width > right) [x, y] = [MARGIN, y + LINE_HEIGHT];
		x += width;
		return [
			svg("rect", { x: x - width, y: y - 9, width: 10, height: 10, rx: 2, fill: colour }),
			svg("text", { class: "aside", x: x - width + 15, y }, label),
		];
	});
	return { entries, bottom: y + MARGIN };
}

/**
 * @param {View} view
 * @param {Layout} shown
 */
export function exportView(view, shown) {
	const layout = view.state.icicle ? shown : flattenThinRows(shown);
	const width = layout.width + 2 * MARGIN;
	const caption = drawCaption(view, layout);
	const { entries, bottom: height } = drawLegend(view, caption.bottom + layout.height + 22, width - MARGIN);
	const frames = drawFrames(view, layout, 0);
	frames.setAttribute("transform", `translate(${MARGIN} ${caption.bottom})`);

	const picture = svg(
		"svg",
		{ width, height, viewBox: `0 0 ${width} ${height}` },
		svg("style", {}, document.getElementById("picture-style")?.textContent ?? ""),
		svg("rect", { class: "paper", width, height }),
		...caption.texts,
		frames,
		...entries,
	);
	const href = URL.createObjectURL(
		new Blob([new XMLSerializer().serializeToString(picture)], { type: "image/svg+xml" }),
	);
	html("a", { href, download: "flametap-view.svg" }).click();
	// The download has no event to say that it has read the object.
	setTimeout(() => URL.revokeObjectURL(href), 60000);
}
