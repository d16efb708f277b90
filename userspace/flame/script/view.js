// The profile as one state shows it. A new view takes over from the one before whatever the change left alone.
import { SIDES } from "./change.js";
import { LEFT_OUT, findMetric, functionByKey } from "./data.js";
import { findFunctions } from "./search.js";
import { selectValues, sum } from "./selection.js";
import { filterStacks, invertStacks } from "./shape.js";
import { functionTotals } from "./totals.js";
import { Tree } from "./tree.js";
/** @typedef {import("./data.js").Data} Data */
/** @typedef {import("./state.js").State} State */
/** @typedef {import("./tree.js").TreeNode} TreeNode */

/**
 * @param {Float64Array} values
 * @param {Uint32Array} rows
 */
function runningSums(values, rows) {
	const sums = new Float64Array(rows.length + 1);
	for (let at = 0; at < rows.length; at++) sums[at + 1] = sums[at] + values[rows[at]];
	return sums;
}

export class View {
	/**
	 * @param {Data} data
	 * @param {State} state
	 * @param {View} [old]
	 */
	constructor(data, state, old) {
		/** @type {(...keys: (keyof State)[]) => View | undefined} */
		const unless = (...keys) => (keys.every((key) => old?.state[key] === state[key]) ? old : undefined);
		const picked = findMetric(data, state.metric);

		this.data = data;
		this.state = state;
		/** @type {import("./data.js").Stacks} root first, even when the graph is inverted */
		this.stacks = unless("kernel", "inlined", "fold")?.stacks ?? filterStacks(data, state);
		/** @type {import("./data.js").Stacks} for the tables: a waker's functions did not wait */
		this.ownStacks =
			unless("kernel", "inlined", "fold")?.ownStacks ??
			(data.frames.some(([, style]) => data.styles[style].role === "waker")
				? filterStacks(data, state, false)
				: this.stacks);
		/** @type {Tree} */
		this.tree =
			unless("kernel", "inlined", "fold", "invert")?.tree ??
			new Tree(data, data.whole && state.invert ? invertStacks(this.stacks) : this.stacks);
		/** @type {Float64Array[]} */
		this.values = unless("threads", "span", "kernel")?.values ?? selectValues(data, state);
		/** @type {Float64Array[]} */
		this.sums =
			old?.tree === this.tree && old.values === this.values
				? old.sums
				: this.values.map((values) => runningSums(values, this.tree.rows));
		/** @type {import("./search.js").Found} */
		this.found = unless("search")?.found ?? findFunctions(data, state.search);
		this.matches = this.found.matches;
		/** @type {number} the function chosen in the table, or -1 */
		this.chosen = unless("function")?.chosen ?? functionByKey(data, state.function);

		this.weight = picked < 0 ? data.weight : picked;
		this.metric = data.metrics[this.weight];
		this.weights = this.values[this.weight];
		/** The weights that tables show: before and after, or the only ones. */
		this.sides = (data.changes ? SIDES : [this.weight]).map((metric) => this.values[metric]);
		/** @type {import("./totals.js").Totals[] | undefined} */
		this.knownTotals = old?.stacks === this.stacks && old.weights === this.weights ? old.knownTotals : undefined;
		/** The weight of the whole profile, and of the chosen threads and span. */
		this.whole = sum(this.metric.values);
		this.selected = this.total(this.tree.root);
		const zoom = this.tree.find(state.zoom);
		this.zoom = this.total(zoom) > 0 ? zoom : this.tree.root;
	}

	/** For each of the sides. */
	get totals() {
		return (this.knownTotals ??= this.sides.map((weights) => functionTotals(this, weights)));
	}

	/**
	 * The frame that is now where another view's zoom was, though frames below it came or went.
	 * @param {View} old
	 */
	follow({ zoom, tree, weights }) {
		const rows = tree.rows.subarray(zoom.from, zoom.to);
		const row = rows.reduce((best, other) => (weights[other] > weights[best] ? other : best), rows[0]);
		const [was, at] = [tree, this.tree].map(({ rows: all }) => all.indexOf(row));
		const isShorter = this.tree.lengths[at] < tree.lengths[was];
		let depth = 0;
		for (let passed = 0; passed < zoom.depth && depth < this.tree.lengths[at];) {
			const [then, now] = [tree.frameAt(was, passed + 1), this.tree.frameAt(at, depth + 1)];
			const isSame = this.data.functionOf[then] === this.data.functionOf[now];
			passed += Number(isSame || isShorter);
			depth += Number(isSame || !isShorter);
		}
		return this.tree.pathKey({ ...zoom, from: at, depth });
	}

	/** @param {TreeNode} node */
	total({ from, to }, metric = this.weight) {
		return this.sums[metric][to] - this.sums[metric][from];
	}

	/**
	 * What the function itself accounts for. In an inverted graph only the first row has any.
	 * @param {TreeNode} node
	 */
	self(node, metric = this.weight) {
		if (this.state.invert) return node.depth === 1 ? this.total(node, metric) : 0;
		return this.total({ ...node, to: this.tree.selfEnd(node) }, metric);
	}

	/**
	 * One function may run inlined or not, compiled or not.
	 * @param {TreeNode} node not the root
	 * @returns {Map<number, number>} the weight of each of these frames
	 */
	frameWeights({ from, to, depth }) {
		const weights = new Map();
		for (let at = from; at < to;) {
			const frame = this.tree.frameAt(at, depth);
			const first = at;
			while (at < to && this.tree.frameAt(at, depth) === frame) at++;
			weights.set(frame, (weights.get(frame) ?? 0) + this.sums[this.weight][at] - this.sums[this.weight][first]);
		}
		return weights;
	}

	/**
	 * The style of the node's heaviest frame.
	 * @param {TreeNode} node
	 */
	style(node) {
		const { styles, frames, functionOf } = this.data;
		if (!node.depth) return styles.filter((style) => style.role === "process")[0];
		let frame = this.tree.frameAt(node.from, node.depth);
		// A function's frames have neighbouring numbers, and most functions have only one.
		if (functionOf[frame - 1] === node.fn || functionOf[frame + 1] === node.fn)
			[[frame]] = [...this.frameWeights(node)].sort((a, b) => b[1] - a[1] || a[0] - b[0]);
		return styles[frames[frame][1]];
	}

	/**
	 * How many frames with any weight stand above a node, those that an SVG left out included.
	 * @param {TreeNode} node
	 */
	countAbove({ from, to, depth }) {
		const { tree, data } = this;
		let count = 0;
		for (let at = from, counted = depth; at < to; at++) {
			counted = Math.max(depth, Math.min(counted, tree.shared[at]));
			if (!(this.weights[tree.rows[at]] > 0)) continue;
			const length = tree.lengths[at];
			const drawable = length - Number(length > 0 && data.functionOf[tree.frameAt(at, length)] === LEFT_OUT);
			count += Math.max(0, drawable - counted) + data.leftOut[tree.rows[at]];
			counted = length;
		}
		return count;
	}
}
