import assert from "node:assert/strict";
import { test } from "node:test";
import { TOWER, assertWideFramesComeFirst, sharedTests } from "./shared.mjs";
import {
	assertNear,
	click,
	exported,
	figures,
	folded,
	frame,
	frames,
	hover,
	labels,
	open,
	press,
	recording,
	table,
	typeInto,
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
	assert.deepEqual((await table(".functions")).slice(0, 3), [
		"copy 80.0% 80.0%",
		"vfs_read 20.0% 20.0%",
		"main 0.0% 100.0%",
	]);
	await press("total");
	assert.deepEqual((await table(".functions")).slice(0, 2), ["main 0.0% 100.0%", "copy 80.0% 80.0%"]);
	await page.keyboard.type("/sort");
	assert.deepEqual(await table(".functions"), ["sort 0.0% 50.0%"]);
	await page.keyboard.press("Escape");

	await press("copy");
	assert.deepEqual(
		(await frames()).filter(({ mood }) => mood === "chosen").map(({ label }) => label),
		["copy", "copy"],
	);
	assert.deepEqual(await table(".callers"), ["split 62.5%", "hash 37.5%"]);
	await click("parse");
	assert.match(await page.textContent(".functions [aria-selected=true]"), /^parse/);
	assert.deepEqual(await table(".callees"), ["hash 60.0%", "vfs_read 40.0%"]);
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
	await typeInto("To (seconds)", "0.105");
	await page.keyboard.press("Enter");
	assert.equal((await frame("vfs_read")).figure, "105 ms");
});

test("the view is exported as an SVG that stands alone", async () => {
	await open(machine);
	await click("parse");
	const shown = await labels();
	const still = await exported();
	assert.deepEqual(await labels(still), shown);
	assert.equal((await frame("hash", still)).title, "hash (30 samples, 300 ms, 30.00%)");
	await still.close();
});

test("an export names its metric, threads, span, filters and notes, in a narrow window too", async () => {
	const note = `Some code has addresses for names. ${"Raise the limit. ".repeat(12)}`.trim();
	const threads = ["accept", "worker"].map((name, i) => ({
		...{ pid: 1, tid: i + 1, process: "web", name },
		stacks: [[["main", READ], { samples: 50, from: 0 }]],
	}));
	const file = write(".html", "convert", recording(threads, { duration: 1e9, notes: [note] }));
	await open(file, { width: 800, fragment: "#threads=1&span=0.1-0.3&metric=samples&kernel=0&fold=1" });
	const still = await exported();
	const texts = await still.$$eval("svg > text", (all) =>
		all.map((text) => [text.textContent, text.getBBox().x + text.getBBox().width]),
	);
	const width = await still.$eval("svg", (svg) => svg.width.baseVal.value);
	await still.close();
	assert.deepEqual(
		texts.filter(([, right]) => right > width),
		[],
	);
	const caption = texts.map(([text]) => text).join("");
	for (const part of [
		"samples, 20, 20.00% of the profile",
		"from 0.1 to 0.3 s",
		"no kernel frames",
		"recursion folded",
		"1 of 2 threads: web (PID 1) worker (TID 2)",
		note,
	])
		assert.ok(caption.includes(part), `${part} in ${caption}`);
});

test("an export with a few thin, deep stacks has its wide frames on the first screen", async () => {
	await open(write(".html", "convert", folded(TOWER)));
	await assertWideFramesComeFirst(await exported());
});

test("the ends of a span may cross while they are typed, and clicks leave it alone", async () => {
	const page = await open(machine, { fragment: "#span=0.1-0.2" });
	const span = () => page.evaluate(() => new URLSearchParams(location.hash.slice(1)).get("span"));
	await typeInto("From (seconds)", "1.3");
	await page.keyboard.press("Tab");
	await typeInto("To (seconds)", "1.4");
	await page.keyboard.press("Enter");
	assert.deepEqual([await span(), (await frame("all")).figure], ["1.3-1.4", "100 ms"]);
	for (const button of ["left", "right"]) await page.locator(".strip").click({ button });
	assert.deepEqual([await span(), (await frame("all")).figure], ["1.3-1.4", "100 ms"]);
});

const BLOCKED = { name: "[waiting: blocked]", kind: "marker" };
const kernel = (...names) => names.map((name) => ({ name, kind: "kernel" }));
const WAKER = [{ name: "[woken by holder]", kind: "marker" }, ...kernel("futex_wake"), "work", "main"];
const waits = recording(
	[
		{
			stacks: [
				[["main", "read", READ, ...kernel("schedule"), BLOCKED], { samples: 30, from: 0 }],
				[
					["main", "futex_wait", ...kernel("do_futex", "__schedule"), ...WAKER, BLOCKED],
					{ samples: 20, from: 0.3 },
				],
				[[...kernel("kthread", "worker_thread", "schedule"), BLOCKED], { samples: 25, from: 0.5 }],
				[["main", "work", ...kernel("page_fault")], { samples: 15, from: 0.75 }],
				[kernel("kthread", "flush"), { samples: 10, from: 0.9 }],
			],
		},
	],
	{ duration: 1e9 },
);

test("the table agrees with report on waits, with --user-only, and on a span", async () => {
	const file = write(".html", "convert", waits);
	for (const [fragment, ...options] of [
		[""],
		["#kernel=0", "--user-only"],
		["#span=0.254-0.804", "--from", "0.254", "--to", "0.804"],
	]) {
		await open(file, { fragment });
		const expected = figures("report", waits, ...options).functions.map(
			(row) => `${row.name} ${row.self_percent.toFixed(1)}% ${row.total_percent.toFixed(1)}%`,
		);
		assert.deepEqual((await table(".functions")).sort(), expected.sort());
	}
	assert.deepEqual([(await hover("read")).rows.Samples, (await hover("work")).rows.Samples], ["1", "5"]);
});

test("names have room beside call counts in a narrow window, and the panel can be resized", async () => {
	const page = await open(machine, { width: 900, fragment: "#search=copy" });
	const room = async () => (await page.locator("td.name button").first().boundingBox()).width;
	const first = await room();
	assert.ok(first > 20 * 6.65, `${first} px`);
	const { x, y } = await page.getByRole("separator").boundingBox();
	await page.mouse.move(x + 4, y + 50);
	await page.mouse.down();
	await page.mouse.move(x - 96, y + 50, { steps: 2 });
	await page.mouse.up();
	assertNear(await room(), first + 100, 2);
	await page.getByRole("separator").press("ArrowRight");
	assertNear(await room(), first + 60, 2);
});

test("the keyboard reaches the callers in a few steps, and keeps its place among them", async () => {
	const stacks = Array.from({ length: 150 }, (_, i) => `main;outer;inner;f${i} ${200 - i}\n`).join("");
	const page = await open(write(".html", "convert", folded(stacks)));
	const focused = () =>
		page.evaluate(
			() => `${document.activeElement.closest("table")?.className} ${document.activeElement.textContent}`,
		);
	await page.locator("td.name button").first().focus();
	for (const key of ["ArrowDown", "Enter", "Tab", "Tab"]) await page.keyboard.press(key);
	assert.deepEqual([await page.textContent(".adjacent h2"), await focused()], ["f1", "callers inner"]);
	await page.keyboard.press("Enter");
	assert.equal(await focused(), "callers outer");
});

test("the zoom stays as frames below it come and go", async () => {
	await open(machine);
	await click("parse");
	await click("copy");
	await press("Inlined");
	assert.deepEqual(await labels(), ["all", "web", "main", "parse", "copy"]);
	assertNear((await frame("copy")).width, (await frame("all")).width, 2);
	await press("Inlined");
	assert.deepEqual(await labels(), ["all", "web", "main", "parse", "hash", "copy"]);
});

test("a difference has a page, whose tables agree with diff, for all threads and for one", async () => {
	const sides = [
		[10, 40, 50],
		[60, 80, 60],
	].map(([grew, same, idle]) =>
		recording([
			{
				process: "app",
				name: "worker",
				tid: grew,
				stacks: [
					[["main", "grew"], { samples: grew }],
					[["main", "same"], { samples: same }],
				],
			},
			{ process: "app", name: "poller", tid: 1, stacks: [[["poll"], { samples: idle }]] },
		]),
	);
	const signed = (points) => (points < 0 ? "" : "+") + points.toFixed(2);
	for (const options of [["--absolute"], []]) {
		const page = await open(write(".html", "diff", ...sides, ...options));
		const assertAgrees = async (...filters) =>
			assert.deepEqual(
				(await table(".functions")).sort(),
				figures("diff", ...sides, ...options, ...filters)
					.functions.map((row) => `${row.name} ${signed(row.self_change)} ${signed(row.total_change)}`)
					.sort(),
			);
		await assertAgrees();
		await press("Threads", "tab");
		await page.getByLabel("worker").check();
		await press("Functions", "tab");
		await assertAgrees("--thread", "worker");
	}
	await press("Invert");
	assert.equal((await hover("grew")).rows.Change, "+22.86 points");
	await click("grew");
	assert.deepEqual(await table(".callers"), ["main +22.86"]);
	const still = await exported();
	assert.match(await still.textContent("svg > .aside"), /^Shown: 500 ms before, 1.40 s after · inverted/);
	await still.close();
});
