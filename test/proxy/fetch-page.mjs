// Fetches a page as web_fetch does, in a process where every name is found at 127.0.0.1.
import dns from "node:dns";
import { syncBuiltinESMExports } from "node:module";
import { download } from "../../dist/src/agent/tools/web/download.js";
import { useProxy } from "../../dist/src/base/proxy/proxy.js";

const { lookup } = dns;
dns.lookup = (_name, ...rest) => lookup("127.0.0.1", ...rest);
syncBuiltinESMExports();

const [url, allowedPort] = process.argv.slice(2);
await useProxy(process.env);
const guard = (_address, port) => port === Number(allowedPort);
const page = await download(new URL(url), AbortSignal.timeout(30_000), guard).catch((error) => error);
console.log(page.message ?? Buffer.from(page.bytes).toString());
