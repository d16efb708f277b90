import assert from "node:assert/strict";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { family } from "./shared.mjs";
import { open, write } from "./support.mjs";

test("the real speedscope opens our JSON, and shows its times", async () => {
	const page = await open(
		fileURLToPath(new URL("../node_modules/speedscope/dist/release/index.html", import.meta.url)),
	);
	await page.setInputFiles("input[type=file]", write(".speedscope.json", "convert", family()));
	await page.getByText("Sandwich").click();
	const row = await page.locator("tr", { hasText: "parent" }).textContent();
	assert.match(row, /400\.00ms \(40%\).*300\.00ms \(30%\)/);
});
