import assert from "node:assert/strict";
import { chmodSync } from "node:fs";
import { test } from "node:test";
import { click, open, recording, scratchFile, write } from "./support.mjs";

const TEXT = "def main():\n\tparse()\n\ndef parse():\n\tx = '</script><img src=x>'\n\n\tlex()\n\nmain()\n";

function profile() {
	const file = scratchFile(".py", TEXT);
	chmodSync(file, 0o644);
	const at = (name, start_line, line) => ({ name, file, start_line, line, kind: "interpreted" });
	const stacks = [
		[[at("main", 1, 2), at("parse", 4, 5)], { samples: 30 }],
		[[at("main", 1, 2), at("parse", 4, 7), "lex"], { samples: 10 }],
	];
	return recording([{ pid: 1, tid: 1, process: "app", name: "app", stacks }]);
}

const rows = (page) => page.$$eval(".source tbody tr", (all) => all.map((row) => [...row.cells].map((c) => c.textContent)));

test("the Source tab shows the chosen function's lines as text, with their shares", async () => {
	const page = await open(write(".html", "convert", profile(), "--with-source"));
	await page.getByRole("tab", { name: "Source" }).click();
	await page.locator(".source").getByRole("button", { name: "parse" }).press("Enter");
	assert.deepEqual(await rows(page), [
		["", "", "4", "def parse():"],
		["100.0%", "75.0%", "5", "        x = '</script><img src=x>'"],
		["", "", "6", ""],
		["", "25.0%", "7", "        lex()"],
	]);
	assert.equal(await page.evaluate(() => document.activeElement.textContent), "← All functions");

	await click("main");
	assert.deepEqual((await rows(page))[1], ["", "100.0%", "2", "        parse()"]);
	await click("lex");
	assert.match(await page.locator(".source").textContent(), /no source of lex.*parse.*main/);
});

test("without --with-source the page has neither the tab nor the lines", async () => {
	const page = await open(write(".html", "convert", profile()));
	assert.deepEqual(await page.getByRole("tab").allTextContents(), ["Functions", "Threads"]);
	assert.doesNotMatch(await page.content(), /def parse/);
});
