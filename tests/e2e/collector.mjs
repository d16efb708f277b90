// Usage: node collector.mjs FOLDER [CERTIFICATE KEY]
// Stands in for an OpenTelemetry collector on loopback, and writes its port to FOLDER/port.
// It answers by the lines of FOLDER/answers in turn, repeating the last. A line is "STATUS [RETRY-AFTER]", "partial",
// "hang" or "reset". It keeps the bodies that it takes as N.otlp, and logs every request as a line of JSON.
import { appendFileSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { gunzipSync } from "node:zlib";

const [folder, certificate, key] = process.argv.slice(2);
const field = (number, bytes) => Buffer.from([(number << 3) | 2, bytes.length, ...bytes]);
let count = 0;

async function answer(request, response) {
	const body = gunzipSync(Buffer.concat(await request.toArray()));
	const lines = readFileSync(`${folder}/answers`, "utf8").trim().split("\n");
	const [word, retryAfter] = lines[Math.min(count++, lines.length - 1)].split(" ");
	const { url, headers } = request;
	if (word === "200" || word === "partial") writeFileSync(`${folder}/${count}.otlp`, body);
	const entry = { word, url, headers, time: Date.now() / 1000, body: body.toString("base64") };
	appendFileSync(`${folder}/log`, JSON.stringify(entry) + "\n");
	if (word === "reset") request.socket.destroy();
	else if (word === "partial") response.end(field(1, [8, 2, ...field(2, Buffer.from("too many labels"))]));
	else if (word === "200") response.end();
	else if (word !== "hang") {
		response.writeHead(Number(word), retryAfter ? { "Retry-After": retryAfter } : {});
		response.end(field(2, Buffer.from("not \x1b[2Jnow")));
	}
}

const server = certificate
	? https.createServer({ cert: readFileSync(certificate), key: readFileSync(key) }, answer)
	: http.createServer(answer);
server.listen(0, "127.0.0.1", () => {
	writeFileSync(`${folder}/port.new`, `${server.address().port}`);
	renameSync(`${folder}/port.new`, `${folder}/port`);
});
