// The picker of processes and threads. With none ticked, the graph shows all.
import { SIDES, formatShares } from "./change.js";
import { button, html, rove } from "./dom.js";
import { formatShare } from "./format.js";
import { selectValues, sum } from "./selection.js";
import { parseThreads, spellThreads } from "./state.js";
/** @typedef {import("./app.js").App} App */
/** @typedef {import("./view.js").View} View */

/** @param {View} view */
function tickedThreads({ state, data }) {
	return state.threads ? parseThreads(state.threads, data.threads.length) : new Uint8Array(data.threads.length);
}

/**
 * Shares follow the metric and the span, but not the ticks.
 * @param {View} view
 */
function threadWeights({ data, state, weight }, metric = weight) {
	const weights = new Float64Array(data.threads.length);
	selectValues(data, { ...state, threads: "" })[metric].forEach(
		(value, row) => (weights[data.threadOfRow[row]] += value),
	);
	return weights;
}

/**
 * @param {App} app
 * @param {string} title
 * @param {number[]} threads
 * @param {string} level
 */
function createThreadRow(app, title, threads, level) {
	const box = html("input", { type: "checkbox" });
	const share = html("b");
	const element = html("label", { class: `${level} share`, title }, box, html("span", {}, title), share);
	box.addEventListener("change", () => {
		const ticked = tickedThreads(app.view);
		for (const thread of threads) ticked[thread] = Number(box.checked);
		// All threads ticked is spelled out, or the ticks would vanish as the last one is set.
		app.change({ threads: ticked.includes(0) ? spellThreads(ticked) : `0-${ticked.length - 1}` });
	});
	return { element, box, share, threads };
}

/**
 * Processes and their threads, heaviest first.
 * @param {App} app
 */
function createThreadRows(app) {
	const { threads } = app.view.data;
	const weights = threadWeights(app.view);
	/** @type {Map<string, number[]>} */
	const processes = new Map();
	for (const thread of [...threads.keys()].sort((a, b) => weights[b] - weights[a])) {
		if (!processes.has(threads[thread][0])) processes.set(threads[thread][0], []);
		processes.get(threads[thread][0])?.push(thread);
	}
	return Array.from(processes, ([title, members]) => ({
		title,
		members,
		weight: sum(members.map((thread) => weights[thread])),
	}))
		.sort((a, b) => b.weight - a.weight)
		.flatMap(({ title, members }) => {
			const rows = members.map((thread) =>
				createThreadRow(app, threads[thread][1], [thread], title ? "thread" : "process"),
			);
			return title
				? [createThreadRow(app, title, members, "process"), ...(members.length > 1 ? rows : [])]
				: rows;
		});
}

/**
 * @param {App} app
 * @returns {import("./app.js").Part}
 */
export function createThreadPicker(app) {
	const all = button("Show all threads", () => app.change({ threads: "" }), { class: "more" });
	const element = html("div", { class: "threads" }, all);
	const rows = createThreadRows(app);
	for (const row of rows) element.append(row.element);

	return {
		element: rove(element, "input"),
		update(view) {
			const ticked = tickedThreads(view);
			const sides = (view.data.changes ? SIDES : [view.weight]).map((metric) => threadWeights(view, metric));
			const wholes = sides.map(sum);
			all.disabled = !view.state.threads;
			for (const { element: row, box, share, threads } of rows) {
				box.checked = threads.every((thread) => ticked[thread]);
				box.indeterminate = !box.checked && threads.some((thread) => ticked[thread]);
				const parts = sides.map((weights) => sum(threads.map((thread) => weights[thread])));
				share.textContent = formatShares(parts, wholes, 1);
				row.style.setProperty("--share", formatShare(sum(parts), sum(wholes), 1));
			}
		},
	};
}
