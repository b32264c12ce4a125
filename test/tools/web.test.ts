import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { isPublicAddress } from "../../src/agent/tools/web/addresses.js";
import { webFetchTool } from "../../src/agent/tools/web/index.js";
import { estimateTokens } from "../../src/models/providers/tokens.js";
import { serveOnLoopback } from "../../src/testing/http.js";
import { pdf } from "../attachments/support.js";
import { startBot } from "../support/bot.js";
import { bench, call, results } from "./support.js";

/** A server of `[status, headers, body]` by path. A path that has none is never answered. */
async function site(pages) {
  const asked = [];
  const server = await serveOnLoopback(async ({ url }, response) => {
    asked.push(url);
    const [status, headers, body] = pages[url] ?? [];
    if (status) response.writeHead(status, headers).end(body);
  });
  onTestFinished(() => server.close());
  return { url: server.url, port: Number(new URL(server.url).port), asked };
}

/** Treats this one loopback server as public. */
async function publicSite(pages) {
  const served = await site(pages);
  const { run } = bench([webFetchTool((address, port) => port === served.port || isPublicAddress(address))]);
  const fetch = (path, input, context) => run("web_fetch", { url: new URL(path, served.url), ...input }, context);
  return { ...served, fetch };
}

const typed = (type, body, more) => [200, { "content-type": type, ...more }, body];

test("only addresses on the open internet count as public", () => {
  const open = ["8.8.8.8", "172.32.0.1", "100.128.0.1", "2606:4700::1111", "::ffff:8.8.8.8"];
  const closed = `0.0.0.0 127.1.2.3 10.0.0.1 172.16.0.1 192.168.1.1 169.254.169.254 100.100.100.200 168.63.129.16
    192.0.0.192 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 ::7f00:1 ::ffff:127.0.0.1 ::ffff:a9fe:a9fe
    fe80::1%eth0 fec0::1 fd00:ec2::254 ff02::1 64:ff9b::a00:1 2002:a00:1:: 2001::1 2001:db8::1 name`.split(/\s+/);
  expect(open.filter((address) => !isPublicAddress(address))).toEqual([]);
  expect(closed.filter(isPublicAddress)).toEqual([]);
});

test("the bot's web_fetch refuses a loopback server, however its address is spelled", async () => {
  const { port, asked } = await site({ "/": typed("text/plain", "private") });
  const hosts = ["127.0.0.1", "localhost", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"];
  const chat = await startBot();
  chat.model.script.push(...hosts.map((host) => call("web_fetch", { url: `http://${host}:${port}/` })));
  await chat.say("go");

  expect(results(chat)).toEqual(hosts.map(() => expect.stringContaining("is not a public address")));
  expect(asked).toEqual([]);
});

test("redirects are followed, but not to a loopback server or out of the web", async () => {
  const inner = await site({ "/": typed("text/plain", "private") });
  const to = (location) => [302, { location }];
  const { fetch, url, port } = await publicSite({
    "/moved": to("/here"),
    "/here": typed("text/plain", "found"),
    "/address": to(inner.url),
    "/name": to(`http://localhost:${inner.port}/`),
    "/data": to("data:text/plain,hello"),
    "/loop": to("/loop"),
  });

  expect(await fetch("/moved")).toBe(`[From ${url}/here]\nfound`);
  expect(await fetch(`http://localhost:${port}/here#top`)).toBe("found");
  for (const path of ["/address", "/name"]) expect(await fetch(path)).toContain("is not a public address");
  for (const path of ["/data", "/loop"]) expect(await fetch(path)).toMatch(/^Error: Cannot fetch/);
  expect(await fetch("data:text/plain,hello")).toContain("http:// or https://");
  expect(inner.asked).toEqual([]);
});

test("HTML becomes readable text, in the page's own encoding", async () => {
  const html = `<!doctype html><head><title>Shop</title><style>p{}</style></head><body><nav>Menu</nav><h1>Tea &amp; cake</h1>
    <script>track()</script><p>See <a href="../b?x=1">prices</a>.</p><table><tr><th>Tea<td>3<tr><th>Cake<td>4</table>`;
  const arabic = Buffer.from([...Buffer.from('<meta charset="windows-1256"><p>'), 0xd3, 0xe1, 0xc7, 0xe3]);
  const { fetch, url } = await publicSite({
    "/a/page": typed("text/html; charset=nonsense", html),
    "/arabic": typed("text/html", arabic),
    "/photo": typed("image/png", "x"),
    "/gone": [404, {}, "No such page"],
  });

  const text = await fetch("/a/page");
  expect(text.split(/\s*\n/)).toEqual(["Shop", "Tea & cake", `See prices [${url}/b?x=1].`, "Tea | 3 |", "Cake | 4 |"]);
  expect(await fetch("/arabic")).toBe("سلام");
  expect(await fetch("/photo")).toBe("Error: That is image/png, not text.");
  expect(await fetch("/gone")).toBe("Error: The server answered 404. No such page");
});

test("a page is decoded as its mark or its label says, and is never guessed at", async () => {
  const latin1 = (text) => Buffer.from(text, "latin1");
  const cases = [
    ["text/plain", Buffer.from("\uFEFFwide", "utf16le"), "wide"],
    ["text/plain; charset=iso-8859-1", "\uFEFFcafé", "café"],
    ["text/plain; charset=iso-8859-1", latin1("\x93\x805\x94"), "“€5”"],
    ["text/plain", latin1("caf\xe9"), "may not be UTF-8.]\ncaf\uFFFD"],
    ["text/xml", '<?xml version="1.0" encoding="utf-16"?>café', "café"],
    ["text/xml", latin1('<?xml version="1.0" encoding="windows-1256"?>\xd3\xe1\xc7\xe3'), "سلام"],
    ["text/html", latin1(`<!--${"-".repeat(2000)}--><meta charset=windows-1256>\xd3\xe1\xc7\xe3`), "سلام"],
    ["text/html", '<script charset="iso-8859-1"></script>café', "café"],
  ];
  const { fetch } = await publicSite(Object.fromEntries(cases.map(([type, body], i) => [`/${i}`, typed(type, body)])));
  for (const [i, [, , text]] of cases.entries()) expect((await fetch(`/${i}`)).slice(-text.length)).toBe(text);
});

test("no words of a page run together or go missing, and its links lead where they should", async () => {
  const html = `<base href="/docs/"><dl><dt>Size<dd>10<sup>3</sup></dl><details><summary>Why</summary>So</details>
    <p hidden>Secret</p><p hidden="until-found">Folded</p>
    <a href="next">Next</a> <a href="mailto:a@b.example">a@b.example</a> <a href="javascript:go()">Go</a>
    <p>${"<font>".repeat(1000)}End`;
  const { fetch, url } = await publicSite({ "/": typed("text/html", html, { link: "x".repeat(20_000) }) });
  const links = `Next [${url}/docs/next] a@b.example Go`;
  expect((await fetch("/")).split(/\s*\n/)).toEqual(["Size", "10^3", "Why", "So", "Folded", links, "End"]);
});

test("a PDF is read whatever it is served as, and one that is too large is said to be", async () => {
  const { fetch } = await publicSite({
    "/small": typed("application/octet-stream", pdf("Total due 42")),
    "/large": typed("application/pdf", pdf("x").padEnd(6_000_000)),
  });
  expect(await fetch("/small")).toBe("Total due 42");
  expect(await fetch("/large")).toBe("Error: That PDF is over 5 MB, too large to read.");
});

test("a long page comes in parts, and one that unpacks to a huge size is cut", async () => {
  const bomb = typed("text/plain", gzipSync(Buffer.alloc(30_000_000, "a")), { "content-encoding": "gzip" });
  const { fetch } = await publicSite({ "/bomb": bomb });
  expect(await fetch("/bomb")).toMatch(/^a{15550}\n\[More follows: use offset 15550\.\]$/);
  expect(await fetch("/bomb", { offset: 5 * 2 ** 20 - 3 })).toBe("aaa\n[Only the first 5 MB were read.]");
});

test("a page in a dense script comes in parts that a small window has room for", async () => {
  const { fetch } = await publicSite({ "/": typed("text/plain", "漢".repeat(5000)) });
  const part = await fetch("/", {}, { maxResultTokens: 1000 });
  expect(part).toContain(`漢\n[More follows: use offset ${part.indexOf("\n")}.]`);
  expect(estimateTokens(part)).toBeLessThanOrEqual(1000);
});

test("a server that never answers can be given up on", async () => {
  const { fetch, asked } = await publicSite({});
  const stop = new AbortController();
  const fetching = fetch("/", {}, { signal: stop.signal });
  await expect.poll(() => asked).toEqual(["/"]);
  stop.abort(new Error("stopped"));
  await expect(fetching).rejects.toThrow("stopped");
});
