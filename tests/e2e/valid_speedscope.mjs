// Usage: node valid_speedscope.mjs FILE...
// Fails unless each file meets the schema that comes with npm's speedscope.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import Ajv from 'ajv';

const schema = createRequire(import.meta.url)('speedscope/dist/release/file-format-schema.json');
const validate = new Ajv({ strict: false }).compile(schema);

for (const path of process.argv.slice(2)) {
	const text = new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(path));
	if (!validate(JSON.parse(text))) {
		console.error(path, validate.errors);
		process.exitCode = 1;
	}
}
