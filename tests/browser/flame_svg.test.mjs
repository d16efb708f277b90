import assert from "node:assert/strict";
import { test } from "node:test";
import { TOWER, assertWideFramesComeFirst, family, sharedTests } from "./shared.mjs";
import {
	assertNear,
	click,
	folded,
	frame,
	frames,
	hover,
	labels,
	open,
	openWithoutScripts,
	write,
} from "./support.mjs";

sharedTests(".svg");

/** The frames that the picture has with scripts off, which must be those that the script draws. */
async function assertSameWithoutScripts(file) {
	const still = await openWithoutScripts(file);
	const expected = await frames(still);
	await still.close();
	await open(file);
	const live = await frames();
	const describe = ({ title, fill }) => `${title} ${fill}`;
	assert.deepEqual(live.map(describe), expected.map(describe));
	live.forEach((box, i) => {
		assertNear((box.x - live[0].x) / live[0].width, (expected[i].x - expected[0].x) / expected[0].width, 0.002);
		assertNear(box.width / live[0].width, expected[i].width / expected[0].width, 0.002);
		assertNear(box.y - live[0].y, expected[i].y - expected[0].y, 0.1);
	});
	return expected;
}

test("with scripts off it is the same picture, with a title for each frame", async () => {
	const still = await assertSameWithoutScripts(write(".svg", "convert", family()));
	assert.equal(
		still.find(({ label }) => label === "child").title,
		"child (10 samples, 100 ms, 1,500 calls, 3.00 KiB, 10.00%)",
	);
	assert.equal(still.find(({ label }) => label === "other").title, "other (60 samples, 600 ms, 60.00%)");
	await assertSameWithoutScripts(write(".svg", "convert", family(), "--invert", "--icicle"));
});

test("with scripts off, a few thin, deep stacks leave the wide frames on the first screen", async () => {
	await assertWideFramesComeFirst(await openWithoutScripts(write(".svg", "convert", folded(TOWER))));
});

test("labels are cut between characters, and stay within their frames", async () => {
	const names = ["W".repeat(200), "é".repeat(200), "🔥".repeat(200), "<&>".repeat(70)];
	const still = await openWithoutScripts(
		write(".svg", "convert", folded(names.map((name) => `${name} 1\n`).join(""))),
	);
	const cut = (await labels(still)).slice(1);
	assert.equal(cut.length, names.length);
	for (const label of cut)
		assert.ok(
			label.endsWith("…") &&
				!/\p{Surrogate}/u.test(label) &&
				names.some((name) => name.startsWith(label.slice(0, -1))),
		);
	const overflows = await still.$$eval(".frames > g", (groups) =>
		groups.map((g) => g.getBBox().width - g.querySelector("rect").getBBox().width),
	);
	assert.ok(overflows.every((overflow) => overflow < 0.01));
	await still.close();
});

test("frames too narrow to draw are counted, and their weight stays in their parents", async () => {
	const slivers = Array.from({ length: 100 }, (_, i) => `main;busy;sliver${i};leaf 1\n`).join("");
	const file = write(".svg", "convert", folded(`main;busy 300\nmain;idle 600\n${slivers}`), "--min-width", "5");
	const page = await open(file);
	assert.equal(await page.textContent(".narrow"), "200 frames too narrow to draw");
	assert.deepEqual((await hover("busy")).rows, { "Total samples": "400 40.00%", Self: "300 30.00%" });
	await click("idle");
	assert.equal(await page.textContent(".narrow"), "0 frames too narrow to draw");
	await assertSameWithoutScripts(file);
});

test("a difference shows growth in orange, shrinking in blue, and code that vanished", async () => {
	const before = folded("main;grew 10\nmain;same 40\nmain;shrank 30\nmain;gone 20\n");
	const after = folded("main;grew 60\nmain;same 80\nmain;shrank 20\nmain;fresh 40\n");
	await assertSameWithoutScripts(write(".svg", "diff", before, after));
	const warmth = async (label) => {
		const [red, , blue] = (await frame(label)).fill.match(/\w\w/g).map((hex) => parseInt(hex, 16));
		return red - blue;
	};
	assert.ok((await warmth("grew")) > 100 && (await warmth("fresh")) > 100);
	assert.ok((await warmth("shrank")) < -100 && (await warmth("gone")) < -100);
	assertNear(await warmth("same"), 0, 8);
	assert.deepEqual((await hover("grew")).rows, {
		Before: "10 10.00%",
		After: "60 30.00%",
		Change: "+20.00 points",
		Self: "10 → 60",
	});
	assert.equal((await frame("gone")).figure, "vanished");
	assert.equal((await hover("gone")).rows.After, "0 0.00%");

	await assertSameWithoutScripts(write(".svg", "diff", before, after, "--absolute"));
	assert.deepEqual(Object.values((await hover("same")).rows), ["40 40.00%", "80 80.00%", "+40.00 points", "40 → 80"]);
	const page = await open(write(".svg", "diff", before, after), { fragment: "#search=grew" });
	assert.equal(await page.textContent(".matched"), "10.00% before and 30.00% after matched");
});
