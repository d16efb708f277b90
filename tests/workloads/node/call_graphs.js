// Usage: node --expose-gc call_graphs.js SECONDS. Prints every call in four seeded programs. Then it compiles them in turn,
// runs each until it is hot, and has it collected, so that their objects and code keep taking each other's addresses.
// Functions are small, so that many samples fall in prologues and epilogues. Some branches deoptimise.
'use strict';
const GRAPHS = 4;
const FUNCTIONS = 24;
const CALLS = [
	(to) => `x += ${to}(x);`,
	(to) => `if ((x & 3) === 0) x += ${to}(x);`,
	(to) => `x += ${to}(x, 1, 2, 3);`,
	(to) => `x += ${to}.call(null, x);`,
	(to) => `x += ${to}.apply(null, [x]);`,
	(to) => `x += [x].map(${to})[0];`,
	(to) => `try { x += ${to}(x); if ((x & 4095) === 0) throw x; } catch { x++; }`,
	(to) => `if (++calls % 50000 === 0) x += ${to}(x + 0.5);`,
];

function source(graph) {
	let seed = graph + 1;
	const below = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
	const name = (number) => `g${graph}_${number}`;
	let text = 'let calls = 0;';

	console.log(`${graph % 2 ? 'odd' : 'even'};${name(0)}`);
	for (let i = 0; i < FUNCTIONS; i++) {
		text += `function ${name(i)}(x) { ${'x = Math.imul(x, 1103515245) + 12345 >> 1;'.repeat(below(4) ? 1 : 30)}`;
		for (let call = 0; call < 2 && i + 1 < FUNCTIONS; call++) {
			const to = name(i + 1 + below(Math.min(7, FUNCTIONS - i - 1)));
			text += CALLS[below(CALLS.length)](to);
			console.log(`${name(i)};${to}`);
		}
		text += 'return x & 0xfffffff; }\n';
	}
	return `${text} return ${name(0)};`;
}

// Of this thread alone: the compilers' take as much again.
const used = () => parseInt(require('node:fs').readFileSync('/proc/thread-self/schedstat', 'latin1'), 10) / 1e9;
let sink = 1;

function even(root) {
	for (const end = used() + 0.1; used() < end; ) for (let i = 0; i < 200; i++) sink = root(sink + i);
}

function odd(root) {
	for (const end = used() + 0.1; used() < end; ) for (let i = 0; i < 200; i++) sink = root(sink - i);
}

const sources = Array.from({ length: GRAPHS }, (_, graph) => source(graph));
for (let round = 0; used() < Number(process.argv[2]); round++) {
	// The comment keeps V8 from using an earlier compilation.
	(round % 2 ? odd : even)(new Function(`${sources[round % GRAPHS]} // ${round}`)());
	globalThis.gc();
}
