// Usage: node mix.js SECONDS
// Of that CPU time, 60% is in a hot loop, 20% in a callback from a built-in, and 20% in zlib.
'use strict';
const crypto = require('node:crypto');
const zlib = require('node:zlib');

const DATA = Buffer.from(crypto.randomBytes(1 << 15).toString('hex'));

function cpuSeconds() {
	const { user, system } = process.cpuUsage();
	return (user + system) / 1e6;
}

function crunch(seconds) {
	let sum = 0;
	for (const end = cpuSeconds() + seconds; cpuSeconds() < end; ) {
		for (let i = 0; i < 200000; i++) sum = (sum * 31 + i) & 0xffffff;
	}
	return sum;
}

function weigh(seconds) {
	let sum = 0;
	for (const end = cpuSeconds() + seconds; cpuSeconds() < end; ) {
		for (let i = 0; i < 200000; i++) sum = (sum * 17 + i) & 0xffffff;
	}
	return sum;
}

function compress(seconds) {
	for (const end = cpuSeconds() + seconds; cpuSeconds() < end; ) zlib.deflateSync(DATA);
}

function handle(seconds) {
	crunch(seconds * 0.6);
	[seconds * 0.2].map(weigh);
	compress(seconds * 0.2);
}

function main() {
	handle(Number(process.argv[2]));
}

main();
