import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { launchBrowser } from "./browsers.mjs";
import { recording, write } from "./support.mjs";

/** Each thread's slices as [name, start, length, self time] in milliseconds, by the engine of Chromium's DevTools. */
async function slices(path) {
	const browser = await launchBrowser();
	try {
		const page = await browser.newPage();
		await page.goto("devtools://devtools/bundled/devtools_app.html");
		return await page.evaluate(
			async (events) => {
				const engine = await import("./models/trace/trace.js");
				const model = engine.TraceModel.Model.createWithAllHandlers();
				await model.parse(events);
				const threads = engine.Handlers.Threads.threadsInTrace(model.parsedTrace().data ?? model.parsedTrace());
				const row = (thread, e) => [e.name, e.ts / 1e3, e.dur / 1e3, thread.entryToNode.get(e).selfTime / 1e3];
				return Object.fromEntries(threads.map((t) => [t.name, t.entries.map((e) => row(t, e))]));
			},
			JSON.parse(readFileSync(path, "utf8")).traceEvents,
		);
	} finally {
		await browser.close();
	}
}

test("Chromium's DevTools nest our trace events, at their times, and keep a renamed thread apart", async () => {
	const stacks = [
		[["main", "parse"], { samples: 10, from: 0 }],
		[["main"], { samples: 5, from: 0.1 }],
		[["main", "print"], { samples: 20, from: 1 }],
	];
	const profile = recording([
		{ pid: 7, tid: 7, process: "app", name: "first", stacks },
		{ pid: 7, tid: 7, process: "app", name: "second", stacks: [[["run"], { samples: 3, from: 2 }]] },
	]);
	assert.deepEqual(await slices(write(".trace.json", "convert", profile)), {
		first: [
			["main", 0, 150, 50],
			["parse", 0, 100, 100],
			["main", 1000, 200, 0],
			["print", 1000, 200, 200],
		],
		second: [["run", 2000, 30, 30]],
	});
});
