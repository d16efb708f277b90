// The source of the chosen function, with each line's share, from the lines that flame/source.c embeds.
import { functionKey, functionName } from "./data.js";
import { button, html, refill } from "./dom.js";
import { formatShare, formatValue } from "./format.js";
/** @typedef {import("./app.js").App} App */

/**
 * @typedef {object} Listing
 * @property {string} name
 * @property {string} module
 * @property {string} file
 * @property {number} line where it is declared
 * @property {number} self in the profile's weight, whatever the page shows
 * @property {number} total
 * @property {string[]} notes
 * @property {[number, number, number, string][]} lines number or 0, self, total, text
 */

export function hasSource() {
	return Boolean(document.getElementById("source"));
}

/**
 * @param {import("./data.js").Data} data
 * @returns {Map<number, Listing>} by function, heaviest first
 */
function readListings({ functions, paths }) {
	/** @type {Listing[]} */
	const listings = JSON.parse(document.getElementById("source")?.textContent ?? "[]");
	const pairs = listings.map((listing) => {
		const fn = functions.findIndex(
			([name, module, file, line]) =>
				name === listing.name &&
				paths[module] === listing.module &&
				paths[file] === listing.file &&
				line === listing.line,
		);
		return /** @type {const} */ ([fn, listing]);
	});
	return new Map(pairs.filter(([fn]) => fn >= 0).sort((a, b) => b[1].self - a[1].self || b[1].total - a[1].total));
}

/**
 * @param {import("./data.js").Metric} metric
 * @param {Listing} listing
 */
function sourceTable(metric, listing) {
	/** @type {(part: number, whole: number) => HTMLElement} */
	const share = (part, whole) =>
		html("td", part ? { title: formatValue(metric, part) } : {}, part ? formatShare(part, whole, 1) : "");
	const rows = listing.lines.map(([number, self, total, text], i) => {
		const followsGap = i > 0 && number !== listing.lines[i - 1][0] + 1;
		return html(
			"tr",
			{ style: `--heat: ${(100 * total) / listing.total}%`, ...(followsGap && { class: "gap" }) },
			share(self, listing.self),
			share(total, listing.total),
			html("td", { class: "line" }, number ? String(number) : ""),
			html("td", { class: "code" }, text),
		);
	});
	const titles = ["Self", "Total", "Line", "Source"].map((title) => html("th", { scope: "col" }, title));
	return html("table", {}, html("thead", {}, html("tr", {}, ...titles)), html("tbody", {}, ...rows));
}

/**
 * @param {App} app
 * @returns {import("./app.js").Part}
 */
export function createSource(app) {
	const { data } = app.view;
	const metric = data.metrics[data.weight];
	const listings = readListings(data);
	const element = html("section", { class: "source", "aria-label": "Source" });
	let shown = NaN;

	/** @param {number} chosen */
	function offer(chosen) {
		const lead = chosen < 0 ? "" : `The page has no source of ${functionName(data, chosen)}. `;
		const choices = Array.from(listings, ([fn, { name }]) => {
			const key = functionKey(data, fn).toString(36);
			return html("li", {}, button(name, () => app.change({ function: key }), { "data-key": `source-${key}` }));
		});
		const advice = choices.length ? "Choose a frame, or one of these:" : "No function's source was found.";
		return [html("p", {}, lead + advice), html("ul", {}, ...choices)];
	}

	/** @param {Listing} listing */
	function present(listing) {
		const amounts = `self ${formatValue(metric, listing.self)}, total ${formatValue(metric, listing.total)}`;
		const scope = `Shares of its ${metric.name} in the whole profile (${amounts}). Self includes inlined code.`;
		return [
			button("← All functions", () => app.change({ function: "" }), { class: "more", "data-key": "source-all" }),
			html("p", {}, `${listing.file} · ${scope}`),
			...listing.notes.map((note) => html("p", { class: "doubt" }, note)),
			sourceTable(metric, listing),
		];
	}

	return {
		element,
		update({ chosen }) {
			if (chosen === shown) return;
			shown = chosen;
			const listing = listings.get(chosen);
			refill(element, listing ? present(listing) : offer(chosen));
			if (!listing) return;
			const totals = listing.lines.map((line) => line[2]);
			const hottest = element.querySelectorAll("tbody tr")[totals.indexOf(Math.max(...totals))];
			// By then the table of callers has taken its room.
			requestAnimationFrame(() => hottest.scrollIntoView({ block: "center", inline: "start" }));
		},
	};
}
