// The call tree, never built: once the stacks are sorted, each frame of the graph is a run of neighbouring stacks.
// A view costs only the frames that it draws, however many the profile holds.
import { functionKey } from "./data.js";
/** @typedef {import("./data.js").Data} Data */
/** @typedef {import("./data.js").Stacks} Stacks */

/**
 * @typedef {object} TreeNode
 * @property {number} fn -1 for the root
 * @property {number} depth 0 for the root
 * @property {number} from its first position in the sorted order
 * @property {number} to
 * @property {TreeNode | null} parent
 */

export class Tree {
	/**
	 * @param {Data} data
	 * @param {Stacks} stacks
	 */
	constructor(data, stacks) {
		const { functionOf } = data;
		const { frames, starts, lengths } = stacks;
		/** @type {(a: number, b: number) => number} */
		const sharedDepth = (a, b) => {
			const most = Math.min(lengths[a], lengths[b]);
			let depth = 0;
			while (depth < most && functionOf[frames[starts[a] + depth]] === functionOf[frames[starts[b] + depth]])
				depth++;
			return depth;
		};
		/** @type {(row: number, depth: number) => number} */
		const rank = (row, depth) => (depth < lengths[row] ? functionOf[frames[starts[row] + depth]] : -1);
		const order = Array.from(starts.keys()).sort((a, b) => {
			const depth = sharedDepth(a, b);
			return rank(a, depth) - rank(b, depth);
		});

		this.data = data;
		this.frames = frames;
		/** This and the next three are by position in the sorted order. */
		this.rows = Uint32Array.from(order);
		this.starts = this.rows.map((row) => starts[row]);
		this.lengths = this.rows.map((row) => lengths[row]);
		this.shared = this.rows.map((row, at) => at && sharedDepth(order[at - 1], row));
		/** @type {TreeNode} */
		this.root = { fn: -1, depth: 0, from: 0, to: order.length, parent: null };
	}

	/**
	 * @param {number} at
	 * @param {number} depth counts from 1
	 */
	frameAt(at, depth) {
		return this.frames[this.starts[at] + depth - 1];
	}

	/**
	 * The end of the stacks that stop at this node. They come first in its run.
	 * @param {TreeNode} node
	 */
	selfEnd({ from, to, depth }) {
		while (from < to && this.lengths[from] === depth) from++;
		return from;
	}

	/** @param {TreeNode} parent */
	children(parent) {
		const depth = parent.depth + 1;
		/** @type {TreeNode[]} */
		const nodes = [];
		for (let from = this.selfEnd(parent), to = from; from < parent.to; from = to) {
			do to++;
			while (to < parent.to && this.shared[to] >= depth);
			nodes.push({ fn: this.data.functionOf[this.frameAt(from, depth)], depth, from, to, parent });
		}
		return nodes;
	}

	/**
	 * @param {number} at
	 * @param {number} depth
	 */
	pathHash(at, depth) {
		let hash = 0;
		for (let level = 1; level <= depth; level++) {
			const fn = this.data.functionOf[this.frameAt(at, level)];
			hash = Math.imul(hash ^ (hash >>> 15) ^ functionKey(this.data, fn), 0x9e3779b1);
		}
		return hash >>> 0;
	}

	/**
	 * A short name for a node that depends only on the functions on its path.
	 * @param {TreeNode} node
	 */
	pathKey({ from, depth }) {
		return depth ? `${depth}-${this.pathHash(from, depth).toString(36)}` : "";
	}

	/**
	 * @param {string} key
	 * @returns {TreeNode} the root if there is no such path
	 */
	find(key) {
		const [, depthText = "0", hashText = ""] = /^(\d+)-(\w+)$/.exec(key) ?? [];
		const depth = Number(depthText);
		const hash = parseInt(hashText, 36);
		const at = this.lengths.findIndex(
			(length, i) => length >= depth && this.shared[i] < depth && this.pathHash(i, depth) === hash,
		);
		let node = this.root;
		while (at >= 0 && node.depth < depth) node = this.children(node).filter((child) => child.to > at)[0];
		return node;
	}
}
