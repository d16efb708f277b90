// The activity strip of a --timeline recording. Dragging on it selects a span of time.
import { isWait } from "./data.js";
import { button, html, svg } from "./dom.js";
import { formatTime } from "./format.js";
import { eachTick } from "./selection.js";
import { parseSpan, parseThreads, spellSpan } from "./state.js";
/** @typedef {import("./app.js").App} App */
/** @typedef {import("./data.js").Data} Data */

const STRIP_BARS = 240;

/**
 * The chosen threads' time on the CPU, and their time in all, in each bar.
 * @param {Data} data
 * @param {string} threads
 */
function activity(data, threads) {
	const chosen = parseThreads(threads, data.threads.length);
	const [busy, all] = [0, 1].map(() => new Float64Array(STRIP_BARS));
	const barTime = data.duration / STRIP_BARS;

	eachTick(data, (row, start, length, weight) => {
		if (!chosen[data.threadOfRow[row]]) return;
		const waiting = isWait(data, row);
		const [from, to] = [start / barTime, (start + Math.max(length, 1)) / barTime];
		for (let bar = Math.floor(from); bar < Math.min(to, STRIP_BARS); bar++) {
			const part = (weight * (Math.min(to, bar + 1) - Math.max(from, bar))) / (to - from);
			all[bar] += part;
			if (!waiting) busy[bar] += part;
		}
	});
	return { busy, all };
}

/**
 * @param {Data} data
 * @param {string} threads
 */
function drawActivity(data, threads) {
	const bars = activity(data, threads);
	const peak = Math.max(...bars.all) || 1;
	return /** @type {const} */ (["all", "busy"]).map((kind) =>
		svg("path", {
			class: kind,
			d: Array.from(bars[kind], (value, bar) => `M${bar} 1h.8v${(-value / peak).toFixed(3)}h-.8z`).join(""),
		}),
	);
}

/**
 * @param {App} app
 * @param {HTMLElement} strip
 * @param {(from: number, to: number) => void} preview
 */
function followDrags(app, strip, preview) {
	/** @param {PointerEvent} event */
	const timeAt = (event) => {
		const { left, width } = strip.getBoundingClientRect();
		return Math.min(1, Math.max(0, (event.clientX - left) / width)) * app.view.data.duration;
	};
	let anchor = 0;
	/** @type {(event: PointerEvent) => [number, number]} */
	const spanTo = (event) => [Math.min(anchor, timeAt(event)), Math.max(anchor, timeAt(event))];

	strip.addEventListener("pointerdown", (event) => {
		if (event.button !== 0 || event.ctrlKey) return;
		anchor = timeAt(event);
		strip.setPointerCapture(event.pointerId);
	});
	strip.addEventListener(
		"pointermove",
		(event) => strip.hasPointerCapture(event.pointerId) && preview(...spanTo(event)),
	);
	strip.addEventListener("pointerup", (event) => {
		// A click that did not move leaves the span as it was.
		if (strip.hasPointerCapture(event.pointerId))
			app.change({ span: spellSpan(...spanTo(event)) || app.view.state.span });
	});
}

/**
 * @param {App} app
 * @returns {import("./app.js").Part}
 */
export function createTimeline(app) {
	const { data } = app.view;
	const bars = svg("svg", { viewBox: `0 0 ${STRIP_BARS} 1`, preserveAspectRatio: "none" });
	const marked = html("div", { class: "span" });
	const strip = html(
		"div",
		{ class: "strip", title: `${formatTime(data.duration)}. Drag to select a span of time.` },
		bars,
		marked,
	);
	const ends = ["From", "To"].map((end) =>
		html("input", { type: "number", min: 0, step: "any", "aria-label": `${end} (seconds)` }),
	);
	const clear = button("Whole time", () => app.change({ span: "" }));
	/** @type {string | undefined} */
	let drawnThreads;

	/** @type {(from: number, to: number) => void} */
	const mark = (from, to) => {
		marked.hidden = from <= 0 && to >= data.duration;
		marked.style.left = `${(100 * from) / data.duration}%`;
		marked.style.width = `${(100 * (to - from)) / data.duration}%`;
		[from, to].forEach((time, i) => (ends[i].value = (time / 1e9).toFixed(3)));
		for (const end of ends) end.removeAttribute("aria-invalid");
	};
	followDrags(app, strip, mark);
	for (const end of ends)
		end.addEventListener("change", () => {
			const [from, to] = ends.map((input) => input.valueAsNumber * 1e9);
			const span = spellSpan(Math.max(0, from || 0), Number.isNaN(to) ? data.duration : to);
			// The ends may cross while one has been typed and the other has not.
			if (span) app.change({ span });
			else end.setAttribute("aria-invalid", "true");
		});

	return {
		element: html("div", { class: "timeline" }, strip, ends[0], "to", ends[1], "s", clear),
		update({ state }) {
			if (state.threads !== drawnThreads)
				bars.replaceChildren(...drawActivity(data, (drawnThreads = state.threads)));
			const [from, to] = parseSpan(state.span) ?? [0, data.duration];
			mark(from, to);
			clear.disabled = !state.span;
		},
	};
}
