// The theme follows the system's until the reader turns it over, which the browser then remembers.
import { button } from "./dom.js";

const THEME_KEY = "flametap-theme";

/**
 * Sandboxed frames have no storage, and the theme then lasts as long as the page.
 * @param {(storage: Storage) => string | null | void} use
 */
function withStorage(use) {
	try {
		return use(localStorage);
	} catch {
		return null;
	}
}

/** @returns {import("./app.js").Part} */
export function createThemeSwitch() {
	const { classList } = document.documentElement;
	const system = matchMedia("(prefers-color-scheme: dark)");
	const follow = () => {
		const kept = withStorage((storage) => storage.getItem(THEME_KEY));
		classList.toggle("dark", kept ? kept === "dark" : system.matches);
	};
	const turn = () => {
		const isDark = classList.toggle("dark");
		withStorage((storage) =>
			isDark === system.matches
				? storage.removeItem(THEME_KEY)
				: storage.setItem(THEME_KEY, isDark ? "dark" : "light"),
		);
	};
	system.addEventListener("change", follow);
	follow();
	return { element: button("Theme", turn, { title: "Light or dark" }) };
}
