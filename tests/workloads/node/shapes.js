// Usage: node shapes.js JOB SECONDS. Each job says what its true profile is.
'use strict';
const { Worker, isMainThread, workerData } = require('node:worker_threads');
const cluster = require('node:cluster');

const [job, seconds] = workerData ?? [process.argv[2], Number(process.argv[3])];
let sink = 0;
let unit = 1000;

function cpuSeconds() {
	const { user, system } = process.cpuUsage();
	return (user + system) / 1e6;
}

function repeat(work) {
	for (const end = cpuSeconds() + seconds; cpuSeconds() < end; ) for (let i = 0; i < 50; i++) work();
}

function mill(rounds) {
	let value = sink;
	for (let i = 0; i < rounds; i++) value = (Math.imul(value, 31) + i) | 0;
	sink = value;
}

function sixty() {
	mill(6 * unit);
}

const parts = {};
parts.thirty = function () {
	mill(3 * unit);
};

class Ten {
	static run() {
		mill(unit);
	}
}

/** The time in mill is split 60:30:10. Rounds differ in length, so as not to fall in step with the sampling period. */
function round() {
	unit = 500 + ((Math.random() * 1000) | 0);
	sixty();
	parts.thirty();
	Ten.run();
}

/**
 * A quarter of the time is on the first loop's line. The stack trace makes V8 work out the function's positions.
 * Calls differ in length, so that they cannot fall in step with the sampling period.
 */
function lines() {
	let value = sink === 0 ? new Error().stack.length : sink;
	const few = (Math.random() * 20000) | 0;
	const many = 3 * few;
	for (let i = 0; i < few; i++) value = (value * 31 + i) & 0xffff;
	for (let i = 0; i < many; i++) value = (value * 31 + i) & 0xffff;
	sink = value | 1;
}

/** The same, with a call in each round. It takes many sampling periods, so that it cannot fall in step with one. */
function calling() {
	let value = sink === 0 ? new Error().stack.length : sink;
	for (let j = 0; j < 100000; j++) value = (Math.imul(value, 31) + j) | 0;
	for (let j = 0; j < 300000; j++) value = (Math.imul(value, 31) + j) | 0;
	sink = value | 1;
}

const text = 'the quick brown fox '.repeat(200);

function search() {
	sink += /(quick|brown)+ [a-z]+ (dog|cat)/.test(text);
}

// (func $outer (param i32) (call $inner (local.get 0))), where $inner counts down and then calls the import.
const wasm = [
	0, 97, 115, 109, 1, 0, 0, 0, 1, 8, 2, 96, 0, 0, 96, 1, 127, 0, 2, 7, 1, 1, 106, 1, 102, 0, 0, 3, 3, 2, 1, 1, 7, 5, 1, 1,
	103, 0, 2, 10, 25, 2, 16, 0, 3, 64, 32, 0, 65, 1, 107, 34, 0, 13, 0, 11, 16, 0, 11, 6, 0, 32, 0, 16, 1, 11,
];

function fromWebAssembly() {
	mill(10000);
}

function throughWebAssembly() {
	const { g } = new WebAssembly.Instance(new WebAssembly.Module(Uint8Array.from(wasm)), { j: { f: fromWebAssembly } }).exports;
	repeat(() => g(50000));
}

function fromAddOn() {
	mill(100000);
}

function park() {
	Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, seconds * 1000);
}

function litter() {
	const kept = [];
	repeat(() => {
		for (let i = 0; i < 200; i++) kept[sink++ % 100000] = { list: [i, String(sink)] };
	});
}

const jobs = {
	split: () => repeat(round),
	lines: () => repeat(lines),
	calling: () => repeat(calling),
	search: () => repeat(search),
	wasm: throughWebAssembly,
	addon: () => repeat(require(process.argv[4]).bind(null, fromAddOn)),
	litter,
	park,
	worker: () => (isMainThread ? new Worker(__filename, { workerData: ['split', seconds] }) : null),
	cluster: () => (cluster.isPrimary ? cluster.fork() : (repeat(round), process.exit())),
};
console.log('ready');
setTimeout(jobs[job]);
