// Usage: node flame_page.mjs RUNS FILE...
// Prints the median time from an action to the picture that follows it, in headless Chromium.
import { pathToFileURL } from "node:url";
import { launchBrowser } from "../../tests/browser/browsers.mjs";

const [runs, ...files] = process.argv.slice(2);
const browser = await launchBrowser();
const times = new Map();

async function time(page, label, act) {
	const start = performance.now();
	await act();
	await page.evaluate(() => new Promise((painted) => requestAnimationFrame(() => setTimeout(painted))));
	times.set(label, [...(times.get(label) ?? []), performance.now() - start]);
}

for (let run = 0; run < Number(runs); run++) {
	for (const file of files) {
		const page = await browser.newPage({ viewport: { width: 1600, height: 900 } });
		await time(page, `${file}: open`, () => page.goto(pathToFileURL(file).href));
		const { x, y } = await page.locator(".frames rect").nth(4).boundingBox();
		await time(page, `${file}: zoom`, () => page.mouse.click(x + 3, y + 5));
		await time(page, `${file}: reset`, () => page.keyboard.press("Escape"));
		await page.keyboard.press("/");
		await time(page, `${file}: search`, () => page.keyboard.insertText("flush_index"));
		await page.keyboard.press("Escape");
		if (file.endsWith(".html")) {
			const invert = await page.locator("nav button", { hasText: "Invert" }).boundingBox();
			await time(page, `${file}: invert`, () => page.mouse.click(invert.x + 5, invert.y + 5));
		}
		await page.close();
	}
}
await browser.close();
for (const [label, values] of times)
	console.log(`${label}, ms\t${values.sort((a, b) => a - b)[values.length >> 1].toFixed(0)}`);
