// The system's Chromium. playwright-core brings no browser of its own.
import { existsSync } from "node:fs";
import { chromium } from "playwright-core";

export function launchChromium() {
	const executablePath = process.env.CHROMIUM ?? ["/usr/bin/chromium", "/usr/bin/chromium-browser"].find(existsSync);
	if (!executablePath) throw new Error("cannot find Chromium: install it, or set CHROMIUM to its path");
	return chromium.launch({ executablePath });
}
