import assert from "node:assert/strict";
import { test } from "node:test";
import { sharedTests } from "./shared.mjs";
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
	press,
	recording,
	scratchFile,
	write,
} from "./support.mjs";

sharedTests(".html");

const READ = { name: "vfs_read", kind: "kernel" };
const HASH = { name: "hash", inlined: true };

/** Two seconds: the web server works in the first, and the database in the second. */
const machine = write(
	".html",
	"convert",
	recording(
		[
			{
				pid: 10,
				tid: 10,
				process: "web",
				name: "accept",
				stacks: [[["main", "parse", READ], { samples: 20, from: 0 }]],
			},
			{
				pid: 10,
				tid: 11,
				process: "web",
				name: "worker",
				stacks: [[["main", "parse", HASH, "copy"], { samples: 30, from: 0.5, calls: 9 }]],
			},
			{
				pid: 20,
				tid: 20,
				process: "db",
				name: "db",
				stacks: [[["main", "sort", "split", "sort", "split", "copy"], { samples: 50, from: 1.25 }]],
			},
		],
		{ duration: 2e9 },
	),
);

function table(page, selector) {
	return page.$$eval(`${selector} tr:has(td)`, (rows) =>
		rows.map((row) => Array.from(row.querySelectorAll("button, td.share b"), (cell) => cell.textContent).join(" ")),
	);
}

test("zooming reveals frames that were too narrow", async () => {
	const page = await open(
		write(".html", "convert", folded("main;big 990000\nmain;small 9900\nmain;small;tiny 100\n")),
	);
	assert.equal(await page.textContent(".narrow"), "1 frame too narrow to draw");
	const small = (await frames()).find(({ title }) => title.startsWith("small "));
	await page.mouse.click(small.x + 2, small.y + 5);
	assert.equal(await page.textContent(".narrow"), "0 frames too narrow to draw");
	assert.equal((await frames()).at(-1).title, "tiny (100 samples, 0.01%)");
});

test("the picker gives shares, and merges the threads that are ticked", async () => {
	const page = await open(machine);
	await press("Threads", "tab");
	assert.deepEqual((await page.locator(".threads label").allTextContents()).sort(), [
		...["accept (TID 10)20.0%", "db (PID 20)50.0%", "web (PID 10)50.0%", "worker (TID 11)30.0%"],
	]);
	await page.getByLabel("worker").check();
	assert.deepEqual(await labels(), ["all", "web", "main", "parse", "hash", "copy"]);
	await page.getByLabel("accept").check();
	assert.ok(await page.getByLabel("web (PID").isChecked());
	const { rows } = await hover("hash");
	assert.deepEqual([rows.Total, rows["Of the selection"]], ["300 ms 30.00%", "60.00%"]);
	await press("Show all threads");
	assert.equal((await frame("all")).figure, "1.00 s");
});

test("the inverted view merges a leaf's callers", async () => {
	await open(machine);
	await press("Invert");
	assert.deepEqual((await labels()).slice(0, 5), ["all", "copy", "vfs_read", "hash", "split"]);
	const { rows } = await hover("copy");
	assert.deepEqual([rows.Total, rows.Self, rows.Calls], ["800 ms 80.00%", "800 ms 80.00%", "9"]);
});

test("the table sorts, counts recursion once, follows the search and is linked to the graph", async () => {
	const page = await open(machine);
	assert.deepEqual((await table(page, ".functions")).slice(0, 3), [
		"copy 80.0% 80.0%",
		"vfs_read 20.0% 20.0%",
		"main 0.0% 100.0%",
	]);
	await press("total");
	assert.deepEqual((await table(page, ".functions")).slice(0, 2), ["main 0.0% 100.0%", "copy 80.0% 80.0%"]);
	await page.keyboard.type("/sort");
	assert.deepEqual(await table(page, ".functions"), ["sort 0.0% 50.0%"]);
	await page.keyboard.press("Escape");

	await press("copy");
	assert.deepEqual(
		(await frames()).filter(({ mood }) => mood === "chosen").map(({ label }) => label),
		["copy", "copy"],
	);
	assert.deepEqual(await table(page, ".callers"), ["split 62.5%", "hash 37.5%"]);
	await click("parse");
	assert.match(await page.textContent(".functions [aria-selected=true]"), /^parse/);
	assert.deepEqual(await table(page, ".callees"), ["hash 60.0%", "vfs_read 40.0%"]);
});

test("the switches hide kernel and inlined frames and fold recursion, and keep the total", async () => {
	await open(machine);
	await press("Kernel");
	assert.equal((await hover("parse")).rows.Self, "200 ms 20.00%");
	await press("Inlined");
	await press("Fold recursion");
	assert.deepEqual(await labels(), ["all", "db", "web", "main", "main", "sort", "parse", "split", "copy", "copy"]);
	assert.equal((await frame("all")).figure, "1.00 s");
});

test("another metric can be the weight", async () => {
	const page = await open(machine);
	await page.getByLabel("Metric").selectOption("calls");
	assert.deepEqual(await labels(), ["all", "web", "main", "parse", "hash", "copy"]);
	assert.equal((await hover("parse")).rows["Total calls"], "9 100.00%");
});

test("dragging on the activity strip selects a span of time, and so does typing its ends", async () => {
	const page = await open(machine);
	const { x, y, width } = await page.locator(".strip").boundingBox();
	await page.mouse.move(x + width * 0.75, y + 10);
	await page.mouse.down();
	await page.mouse.move(x + width * 0.2, y + 10, { steps: 3 });
	await page.mouse.up();
	assert.ok(!(await labels()).includes("vfs_read"));
	assert.equal((await frame("web")).figure, "300 ms");
	assertNear(parseFloat((await frame("db")).figure), 250, 4);

	await press("Whole time");
	await page.getByLabel("To (seconds)").fill("0.105");
	await page.keyboard.press("Enter");
	assert.equal((await frame("vfs_read")).figure, "105 ms");
});

test("the view is exported as an SVG that stands alone", async () => {
	const page = await open(machine);
	await click("parse");
	const shown = await labels();
	const [download] = await Promise.all([page.waitForEvent("download"), press("Export SVG")]);
	const file = scratchFile(".svg");
	await download.saveAs(file);
	const still = await openWithoutScripts(file);
	assert.deepEqual(await labels(still), shown);
	assert.equal((await frame("hash", still)).title, "hash (30 samples, 300 ms, 30.00%)");
	await still.close();
});
