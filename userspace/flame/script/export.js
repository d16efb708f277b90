// The present view as a picture that stands alone.
import { html, svg } from "./dom.js";
import { COLUMN_WIDTH, drawFrames, legendEntries, narrowNote } from "./draw.js";
import { cutText, textColumns } from "./format.js";
/** @typedef {import("./view.js").View} View */
/** @typedef {import("./layout.js").Layout} Layout */

const MARGIN = 16;
const HEADER_HEIGHT = 64;

/**
 * The reader of the picture cannot see the switches, so it says what they hid.
 * @param {View} view
 */
function describeChoices({ state, data }) {
	return [
		...data.facts.map((fact) => fact.join(" ")),
		state.threads && "some threads",
		state.span && `${state.span} s`,
		state.invert && "inverted",
		!state.kernel && "no kernel frames",
		!state.inlined && "no inlined frames",
		state.fold && "recursion folded",
		state.search && `search: ${state.search}`,
	]
		.filter(Boolean)
		.join(" · ");
}

/**
 * @param {View} view
 * @param {number} y
 */
function drawLegend(view, y) {
	let x = MARGIN;
	return legendEntries(view.data).flatMap(({ label, colour }) => {
		const entry = [
			svg("rect", { x, y: y - 9, width: 10, height: 10, rx: 2, fill: colour }),
			svg("text", { class: "aside", x: x + 15, y }, label),
		];
		x += 30 + textColumns(label) * COLUMN_WIDTH;
		return entry;
	});
}

/**
 * @param {View} view
 * @param {Layout} layout
 */
export function exportView(view, layout) {
	const width = layout.width + 2 * MARGIN;
	const footer = HEADER_HEIGHT + layout.height + 22;
	const height = footer + MARGIN;
	const frames = drawFrames(view, layout, 0);
	frames.setAttribute("transform", `translate(${MARGIN} ${HEADER_HEIGHT})`);

	const picture = svg(
		"svg",
		{ width, height, viewBox: `0 0 ${width} ${height}` },
		svg("style", {}, document.getElementById("picture-style")?.textContent ?? ""),
		svg("rect", { class: "paper", width, height }),
		svg("text", { class: "heading", x: MARGIN, y: 30 }, cutText(view.data.title, layout.width / 10)),
		svg("text", { class: "aside", x: MARGIN, y: 50 }, describeChoices(view)),
		frames,
		...drawLegend(view, footer),
		svg("text", { class: "aside end", x: width - MARGIN, y: footer }, narrowNote(layout)),
	);
	const href = URL.createObjectURL(
		new Blob([new XMLSerializer().serializeToString(picture)], { type: "image/svg+xml" }),
	);
	html("a", { href, download: "flametap-view.svg" }).click();
	// The download has no event to say that it has read the object.
	setTimeout(() => URL.revokeObjectURL(href), 60000);
}
