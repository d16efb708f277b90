// What the SVG and the HTML page must both do.
import assert from "node:assert/strict";
import { test } from "node:test";
import { assertNear, click, folded, frame, frames, hover, labels, open, press, recording, write } from "./support.mjs";

const PARENT = { name: "parent", module: "/opt/app", file: "src/app.c", line: 12 };

/** parent has 40%, and its child 10%. */
export const family = () =>
	recording(
		[
			{
				process: "app",
				stacks: [
					[["main", PARENT], { samples: 30, calls: 7, bytes: 1024 }],
					[["main", PARENT, "child"], { samples: 10, calls: 1500, bytes: 3072 }],
					[["main", "other", "walk", "step", "walk"], { samples: 35 }],
					[["main", "other"], { samples: 25 }],
				],
			},
		],
		{ target: "PID 7 (app)", duration: 2e9, frequency: 100, taken: 200, user_stacks: 100 },
	);

/** Wide frames ten deep, beside a stack of 1% that is 80 deep. */
export const TOWER = [
	[10, 99],
	[80, 1],
]
	.map(([depth, count]) => `${Array.from({ length: depth }, (_, i) => `f${count}_${i}`).join(";")} ${count}\n`)
	.join("");

/** For a picture of TOWER, which it closes. */
export async function assertWideFramesComeFirst(still) {
	const all = await frames(still);
	await still.close();
	assert.equal(all.length, 1 + 10 + 80);
	assert.ok(all.every(({ y, height }) => y > 0 && height > 0 && y + height < 720));
	assert.equal(all.filter(({ label }) => label?.startsWith("f99")).length, 10);
}

function zoomTests(extension) {
	const file = write(extension, "convert", family());

	test("the tooltip gives the name, the place, samples, times, calls and bytes", async () => {
		await open(file);
		assert.deepEqual(await hover("parent"), {
			name: "parent",
			places: ["native", "/opt/app", "src/app.c:12"],
			rows: { Total: "400 ms 40.00%", Self: "300 ms 30.00%", Samples: "40", Calls: "7", Bytes: "4.00 KiB" },
		});
		assert.equal((await frame("parent")).figure, "400 ms");
	});

	test("selecting parent shows 10% and 25% for child, and no relative figure on ancestors", async () => {
		await open(file);
		const relative = ({ rows }) => Object.keys(rows).filter((label) => label.startsWith("Of "));
		assert.deepEqual(relative(await hover("child")), []);
		await click("parent");
		const { rows } = await hover("child");
		assert.equal(rows.Total, "100 ms 10.00%");
		assert.equal(rows["Of parent"], "25.00%");
		assert.deepEqual(relative(await hover("parent")), []);
		assert.deepEqual(relative(await hover("main")), []);
		assert.deepEqual(await labels(), ["all", "app", "main", "parent", "child"]);
		assertNear((await frame("child")).width, (await frame("all")).width / 4, 1.5);
	});

	test("Escape and the button reset, and Back and a shared link restore the zoom and the search", async () => {
		const page = await open(file);
		const zoomed = async () => !(await labels()).includes("other");
		await click("parent");
		await page.keyboard.press("Escape");
		assert.ok(!(await zoomed()));
		await page.goBack();
		await page.waitForSelector(".faded");
		assert.ok(await zoomed());
		await page.keyboard.type("/child");
		const fragment = new URL(page.url()).hash;
		await press("Reset");
		assert.ok(!(await zoomed()));

		await open(file, { fragment });
		assert.ok(await zoomed());
		assert.equal(await page.textContent(".matched"), "10.00% matched, 25.00% of parent");
		await open(file, { fragment: "#zoom=99-zz&threads=x&span=a-b&metric=none&constructor=1" });
		assert.match((await frame("all")).title, /^all \(/);
	});

	test("search counts nested matches once, and takes text, expressions and broken expressions", async () => {
		const page = await open(file);
		const search = async (text) => {
			await page.keyboard.press("Control+f");
			await page.keyboard.insertText(text);
			return page.textContent(".matched");
		};
		assert.equal(await search("walk"), "35.00% matched");
		assert.deepEqual(
			(await frames()).filter(({ mood }) => mood === "match").map(({ label }) => label),
			["walk", "walk"],
		);
		assert.equal(await search("^(parent|child|step)$"), "75.00% matched");
		assert.ok(await page.getByText("as a regular expression").isVisible());
		assert.equal(await search("[incomplete]"), "No match");
		assert.ok(await page.getByText("as a regular expression").isHidden());
		assert.equal(await search("walk("), "No match");
		assert.equal(await search("Walk"), "No match");
		await open(write(extension, "convert", folded("[incomplete];a 1\nmain;operator() 3\n")));
		assert.equal(await search("[incomplete]"), "25.00% matched");
	});

	test("Back goes through each search and zoom, but not through each key", async () => {
		const page = await open(file);
		await page.keyboard.type("/walk");
		await click("other");
		await page.keyboard.type("/step");
		for (const [search, isZoomed] of [
			["walk", true],
			["walk", false],
			["", false],
		]) {
			await page.evaluate(() => new Promise((done) => (addEventListener("hashchange", done), history.back())));
			assert.deepEqual(
				[await page.$eval("[type=search]", (input) => input.value), !(await labels()).includes("parent")],
				[search, isZoomed],
			);
		}
	});

	test("the search result is whole in a narrow window, the focus is plain to see, and the theme is kept", async () => {
		const page = await open(file, { width: 700 });
		await click("parent");
		await page.keyboard.type("/child");
		assert.ok(
			await page.$eval(
				".matched",
				(it) => it.scrollWidth <= it.clientWidth && it.getBoundingClientRect().right <= innerWidth,
			),
		);
		await page.keyboard.press("Enter");
		const ring = await page.$eval(".graph", (it) => [
			getComputedStyle(it).outlineWidth,
			getComputedStyle(it).outlineColor,
		]);
		assert.deepEqual(ring, ["2px", await page.$eval(".matched", (it) => getComputedStyle(it).color)]);
		for (const isDark of [true, false]) {
			await press("Theme");
			await page.reload();
			assert.equal(await page.locator(":root.dark").count(), Number(isDark));
		}
	});

	test("the keyboard moves among frames and zooms", async () => {
		const page = await open(file);
		for (const key of ["ArrowUp", "ArrowUp", "ArrowUp", "ArrowRight", "Enter", "ArrowUp"])
			await page.keyboard.press(key);
		assert.match(await page.textContent(".tooltip"), /^child.*Of parent25\.00%/);
	});

	test("the width follows the window", async () => {
		const page = await open(file, { width: 1600 });
		const wide = (await frame("all")).width;
		await page.setViewportSize({ width: 1000, height: 700 });
		await page.waitForFunction((old) => document.querySelector(".frames rect").getBBox().width < old - 400, wide);
		assertNear((await frame("parent")).width, (await frame("all")).width * 0.4, 1.5);
	});
}

function luminance(colour) {
	const [r, g, b] = colour.map((c) => (c <= 10 ? c / 3294 : ((c / 255 + 0.055) / 1.055) ** 2.4));
	return 0.2126 * r + 0.7152 * g + 0.0722 * b;
}

function colourTests(extension) {
	const kinds = [
		{ name: "own" },
		{ name: "inl", inlined: true },
		{ name: "sys", kind: "kernel" },
		{ name: "jit", kind: "jit" },
		{ name: "py", kind: "interpreted" },
		...["[truncated]", "[waiting: blocked]", "[waiting: uninterruptible]", "[waiting: runnable]"].map((name) => ({
			name,
			kind: "marker",
		})),
	];
	const stacks = kinds.map((kind) => [[kind], { samples: 1 }]);
	const file = write(extension, "convert", recording([{ stacks }]));

	test("each kind of frame and each wait has a colour and a line in the legend", async () => {
		const page = await open(file);
		assert.equal(new Set((await frames()).map(({ fill }) => fill)).size, kinds.length + 1);
		assert.deepEqual(await page.locator(".legend li").allTextContents(), [
			...["native", "inlined", "kernel", "JIT", "interpreted"],
			...["waiting: blocked", "waiting: uninterruptible", "waiting: runnable", "marker"],
		]);
	});

	test("labels have a contrast of 4.5 in both themes, also when they fade", async () => {
		for (const [colorScheme, fragment] of [
			["light", ""],
			["dark", ""],
			["light", "#search=own"],
			["dark", "#search=own"],
		]) {
			const page = await open(file, { colorScheme, fragment });
			const pairs = await page.$$eval(".frames > g", (groups) => {
				const rgb = (text) => text.match(/\d+/g).slice(0, 3).map(Number);
				const over = (element, below) => {
					const { fill, fillOpacity } = getComputedStyle(element);
					return rgb(fill).map((c, i) => c * fillOpacity + below[i] * (1 - fillOpacity));
				};
				const paper = rgb(getComputedStyle(document.querySelector(".app")).backgroundColor);
				return groups.flatMap((group) => {
					const box = over(group.querySelector("rect"), paper);
					return Array.from(group.querySelectorAll("text"), (text) => [box, over(text, box)]);
				});
			});
			assert.ok(pairs.length > kinds.length);
			for (const pair of pairs) {
				const [dark, light] = pair.map(luminance).sort((a, b) => a - b);
				assert.ok((light + 0.05) / (dark + 0.05) >= 4.5, `${colorScheme} ${fragment}: ${pair.join(" and ")}`);
			}
		}
	});

	test("a function's tiers are one frame, whose tooltip gives the compiled share", async () => {
		const tiers = [
			[[{ name: "hot", kind: "jit" }], { samples: 3 }],
			[[{ name: "hot", kind: "interpreted" }, "leaf"], { samples: 1 }],
		];
		await open(write(extension, "convert", recording([{ stacks: tiers }])));
		assert.deepEqual(await labels(), ["all", "hot", "leaf"]);
		assert.equal((await hover("hot")).rows.Compiled, "30.0 ms 75.00%");
		assert.equal((await hover("leaf")).rows.Compiled, undefined);
	});
}

function edgeTests(extension) {
	test("hostile names and titles stay text", async () => {
		const attack = "]]></script></title></style><script>alert(1)</script>";
		const names = [attack, `"'&amp;<!--`, "🔥 日本語", "a\u0001\u001b[2J\u202e\uffff"];
		const stacks = [[names.map((name) => ({ name, module: attack, file: attack })), { samples: 1 }]];
		const page = await open(
			write(
				extension,
				"convert",
				recording([{ name: attack, tid: 1, stacks }], { notes: [attack] }),
				"--title",
				attack,
			),
		);
		assert.equal(await page.title(), attack);
		assert.equal(await page.textContent("h1"), attack);
		assert.deepEqual(await labels(), ["all", ...names.slice(0, 3), "a\\x01\\x1b[2J\\u202e\uffff"]);
		assert.deepEqual((await hover(attack)).places, ["native", attack, attack]);
		assert.equal(await page.locator("script").count(), 2);
	});

	test("an empty profile, one sample and a stack 1,024 deep render", async () => {
		const page = await open(write(extension, "convert", recording([{ stacks: [] }])));
		assert.ok(await page.getByText("No samples").isVisible());
		await open(write(extension, "convert", folded("only 1\n")));
		assert.equal((await hover("only")).rows["Total samples"], "1 100.00%");
		const deep = Array.from({ length: 1024 }, (_, i) => `f${i}`);
		await open(write(extension, "convert", folded(`${deep.join(";")} 1\n`)));
		assert.deepEqual(await labels(), ["all", ...deep]);
		assert.equal((await hover("f0")).name, "f0");
		await page.$eval(".graph", (graph) => (graph.scrollTop = 0));
		await click("f1023");
		assert.equal((await hover("f1023")).rows.Self, "1 100.00%");
	});

	test("--icicle, --invert and --metric do what they say", async () => {
		await open(write(extension, "convert", family(), "--icicle", "--invert", "--metric", "bytes"));
		const [root, child] = [await frame("all"), await frame("child")];
		assertNear(child.y - root.y, 18, 0.1);
		assert.equal((await hover("child")).rows["Total bytes"], "3.00 KiB 75.00%");
	});

	test("the header gives the target, length, rate, samples, and the lost and incomplete shares", async () => {
		const info = { target: "xz", duration: 2e9, frequency: 99, taken: 200, user_stacks: 100 };
		const tallies = { lost: [{ cause: "ring full", count: 5 }], incomplete: [{ cause: "no table", count: 4 }] };
		const page = await open(
			write(
				extension,
				"convert",
				recording([{ stacks: [[["main"], { samples: 200 }]] }], { ...info, ...tallies }),
			),
		);
		assert.equal(await page.textContent("h1"), "xz");
		assert.deepEqual(await page.locator(".facts li").allTextContents(), [
			...["2.00 s long", "99 Hz", "200 samples", "2.00 s in all", "2.50% lost", "4.00% incomplete"],
		]);
	});
}

export function sharedTests(extension) {
	zoomTests(extension);
	colourTests(extension);
	edgeTests(extension);
}
