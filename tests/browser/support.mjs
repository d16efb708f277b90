// Profiles with known figures, and a browser that uses flame graphs as a person would.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, afterEach, before } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { IN_FIREFOX, launchBrowser } from "./browsers.mjs";

const FLAMETAP = process.env.FLAMETAP ?? fileURLToPath(new URL("../../build/flametap", import.meta.url));
const UNITS = { samples: "count", time: "nanoseconds", calls: "count", bytes: "bytes" };
export const SAMPLE_TIME = 1e7;

const folder = mkdtempSync(join(tmpdir(), "flametap-browser-"));
let fileCount = 0;
let browser;
let page;
let faults = [];

before(async () => {
	browser = await launchBrowser();
	page = await browser.newPage();
	page.setDefaultTimeout(60000);
	page.on("pageerror", (error) => faults.push(error.message));
	page.on("dialog", (dialog) => faults.push("a dialog opened") && dialog.dismiss());
	page.on(
		"request",
		(request) => /^(file|data|blob):/.test(request.url()) || faults.push(`it asked for ${request.url()}`),
	);
});

afterEach(() => {
	const found = faults;
	faults = [];
	assert.deepEqual(found, []);
});

after(async () => {
	await browser?.close();
	rmSync(folder, { recursive: true });
});

export function scratchFile(extension, content) {
	const path = join(folder, `${++fileCount}${extension}`);
	if (content !== undefined) writeFileSync(path, content);
	return path;
}

/** Runs `flametap ARGS -o FILE`, and returns the file. */
export function write(extension, ...args) {
	const path = scratchFile(extension);
	execFileSync(FLAMETAP, [...args, "-o", path], { stdio: "pipe" });
	return path;
}

export function folded(text) {
	return scratchFile(".folded", text);
}

/**
 * A recording in flametap's own format. Each thread has `stacks` of [frames, values]; a frame is a name or an object.
 * A sample lasts 10 ms, and `from` gives the second at which a stack's samples begin on the timeline.
 */
export function recording(threads, info = {}) {
	const frames = [];
	const number = (frame) =>
		frames.push({ kind: "native", ...(typeof frame === "string" ? { name: frame } : frame) }) - 1;
	const ticks = ([, { samples, from }], row) =>
		from === undefined
			? []
			: Array.from({ length: samples }, (_, i) => [from * 1e9 + i * SAMPLE_TIME, row, SAMPLE_TIME]);
	const flametap = {
		version: 1,
		...info,
		metrics: Object.entries(UNITS).map(([name, unit]) => ({ name, unit })),
		threads: threads.map(({ stacks, ...thread }) => ({
			...thread,
			stacks: stacks.map(([stack, { samples = 0, calls = 0, bytes = 0 }]) => ({
				stack: stack.map(number),
				values: [samples, samples * SAMPLE_TIME, calls, bytes],
			})),
			timeline: stacks.flatMap(ticks).sort((a, b) => a[0] - b[0]),
		})),
	};
	const profiles = threads.map(() => ({ type: "sampled", name: "", unit: "seconds", samples: [], weights: [] }));
	const $schema = "https://www.speedscope.app/file-format-schema.json";
	return scratchFile(".json", JSON.stringify({ $schema, shared: { frames }, profiles, flametap }));
}

export async function open(path, { fragment = "", colorScheme = "light", width = 1200 } = {}) {
	await page.goto("about:blank");
	await page.setViewportSize({ width, height: 700 });
	if (!IN_FIREFOX) await page.emulateMedia({ colorScheme });
	await page.goto(pathToFileURL(path).href + fragment);
	// Firefox cannot be told of a system's theme.
	if (IN_FIREFOX && colorScheme === "dark") await page.evaluate(() => document.documentElement.classList.add("dark"));
	return page;
}

/** The caller closes it. */
export async function openWithoutScripts(path) {
	const still = await browser.newPage({ javaScriptEnabled: false });
	// Nor can it be told to run no scripts.
	const bare = () => scratchFile(".svg", readFileSync(path, "utf8").replace(/<script id="app">.*<\/script>/s, ""));
	await still.goto(pathToFileURL(IN_FIREFOX ? bare() : path).href);
	return still;
}

/** Presses Export SVG, and opens the picture. The caller closes it. */
export async function exported() {
	// Firefox tells its driver of no download, so there the picture is taken from the link.
	if (IN_FIREFOX) {
		await page.evaluate(() => {
			HTMLAnchorElement.prototype.click = () => {};
			const create = URL.createObjectURL;
			URL.createObjectURL = (blob) => create((window.saved = blob));
		});
		await press("Export SVG");
		return openWithoutScripts(scratchFile(".svg", await page.evaluate(() => window.saved.text())));
	}
	const [download] = await Promise.all([page.waitForEvent("download"), press("Export SVG")]);
	const file = scratchFile(".svg");
	await download.saveAs(file);
	return openWithoutScripts(file);
}

/** What a command prints with --format json. */
export function figures(...args) {
	return JSON.parse(execFileSync(FLAMETAP, [...args, "--format", "json", "--top", "0"]));
}

/** The rows of one of the page's tables, each as its name and shares. */
export function table(selector) {
	return page.$$eval(`${selector} tr:has(td)`, (rows) =>
		rows.map((row) => Array.from(row.querySelectorAll("button, td.share b"), (cell) => cell.textContent).join(" ")),
	);
}

/** Every frame that has an element, with its label, its <title> and its place in the window. */
export function frames(where = page) {
	return where.$$eval(".frames > g", (groups) =>
		groups.map((group) => {
			const rect = group.querySelector("rect");
			const { x, y, width, height } = rect.getBoundingClientRect();
			const [label, figure] = Array.from(group.querySelectorAll("text"), (text) => text.textContent);
			const title = group.querySelector("title")?.textContent;
			return {
				label,
				figure,
				title,
				x,
				y,
				width,
				height,
				fill: rect.getAttribute("fill"),
				mood: group.getAttribute("class"),
			};
		}),
	);
}

export async function labels(where = page) {
	return (await frames(where)).map((found) => found.label).filter(Boolean);
}

export async function frame(label, where = page) {
	const found = (await frames(where)).find((candidate) => candidate.label === label);
	assert.ok(found, `no frame is labelled ${label}`);
	return found;
}

export async function click(label) {
	const { x, y, width, height } = await frame(label);
	await page.mouse.click(x + width / 2, y + height / 2);
}

/** Types over what a field holds. */
export async function typeInto(label, text) {
	await page.getByLabel(label).focus();
	await page.keyboard.press("Control+a");
	await page.keyboard.type(text);
}

export function press(name, role = "button") {
	return page.getByRole(role, { name, exact: true }).first().click();
}

/** The tooltip that is showing: its name, its places, and each row's figures by label. */
export async function tooltip() {
	assert.ok(await page.isVisible(".tooltip"));
	return page.$eval(".tooltip", (element) => ({
		name: element.querySelector(".name").textContent,
		places: Array.from(element.querySelectorAll(".place"), (place) => place.textContent),
		rows: Object.fromEntries(
			Array.from(element.querySelectorAll("tr"), ({ children: [label, ...cells] }) => [
				label.textContent,
				cells
					.map((cell) => cell.textContent)
					.filter(Boolean)
					.join(" "),
			]),
		),
	}));
}

export async function hover(label) {
	const { x, y, width, height } = await frame(label);
	await page.mouse.move(x + width / 2, y + height / 2);
	return tooltip();
}

export function assertNear(value, expected, margin) {
	assert.ok(Math.abs(value - expected) <= margin, `expected ${expected} give or take ${margin}, got ${value}`);
}
