// The system's browsers. playwright-core brings none of its own. FLAMETAP_BROWSER=firefox picks that one.
import { existsSync } from "node:fs";
import { chromium, firefox } from "playwright-core";

export const IN_FIREFOX = process.env.FLAMETAP_BROWSER === "firefox";

function find(variable, ...paths) {
	const path = process.env[variable] ?? paths.find(existsSync);
	if (!path) throw new Error(`cannot find ${paths[0]}: install it, or set ${variable} to its path`);
	return path;
}

export function launchBrowser() {
	// That channel is an unpatched Firefox, driven through WebDriver BiDi.
	if (IN_FIREFOX)
		return firefox.launch({
			channel: "moz-firefox",
			executablePath: find("FIREFOX", "/usr/bin/firefox-esr", "/usr/bin/firefox"),
		});
	return chromium.launch({ executablePath: find("CHROMIUM", "/usr/bin/chromium", "/usr/bin/chromium-browser") });
}
