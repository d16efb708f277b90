// scripts/lint runs ESLint from the top of the checkout, so these patterns start there.
import js from '@eslint/js';
import globals from 'globals';

export default [
	js.configs.recommended,
	{ rules: { eqeqeq: 'error', 'no-var': 'error', 'prefer-const': 'error', 'no-eval': 'error' } },
	{ files: ['userspace/**'], languageOptions: { globals: globals.browser } },
	// Browser tests hold functions that run in the page.
	{ files: ['tests/**', 'scripts/**'], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
