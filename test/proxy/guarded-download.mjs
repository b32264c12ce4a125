// Downloads as the Chat SDK's adapters do, with a look-up that passes the address once and then refuses it.
import http from "node:http";
import https from "node:https";
import { text } from "node:stream/consumers";
import { useProxy } from "../../dist/src/base/proxy/proxy.js";

const [url] = process.argv.slice(2);
await useProxy(process.env);

for (const refusal of [null, new Error("refused")]) {
  const lookup = (_name, _options, done) => done(refusal, "127.0.0.1", 4);
  const response = new Promise((resolve, reject) =>
    (url.startsWith("https") ? https : http).get(url, { agent: false, lookup }, resolve).on("error", reject),
  );
  console.log(await response.then(text, ({ message }) => message));
}
