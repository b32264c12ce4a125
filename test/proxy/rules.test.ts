import https from "node:https";
import { expect, test } from "vitest";
import { proxyDispatcher, useProxy } from "../../src/base/proxy/proxy.js";
import { ProxyRules } from "../../src/base/proxy/rules.js";

const BOTH = { HTTPS_PROXY: "http://secure.test:3128", HTTP_PROXY: "http://plain.test:3128" };
const wayTo = (url, env) => new ProxyRules(env).proxyFor(new URL(url))?.origin ?? "direct";

test("each protocol has its own variable, in either case, with or without a scheme", () => {
  expect(wayTo("https://far.test", BOTH)).toBe("http://secure.test:3128");
  expect(wayTo("http://far.test", BOTH)).toBe("http://plain.test:3128");
  expect(wayTo("https://far.test", { ...BOTH, https_proxy: "lower.test:8080" })).toBe("http://lower.test:8080");
  expect(wayTo("http://far.test", { HTTPS_PROXY: BOTH.HTTPS_PROXY })).toBe("direct");
});

test.each([
  "localhost",
  "LOCALHOST.",
  "a.localhost",
  "127.0.0.1",
  "127.8.9.1",
  "[::1]",
  "[::ffff:127.0.0.1]",
  "0.0.0.0",
])("%s is never proxied", (host) => expect(wayTo(`http://${host}:8080`, BOTH)).toBe("direct"));

test.each([
  ["*", ["a.test"], []],
  ["corp.test", ["corp.test", "wiki.corp.test", "corp.test."], ["notcorp.test", "corp.test.far.test"]],
  [".Corp.test", ["corp.test", "wiki.corp.test"], ["notcorp.test"]],
  ["*.corp.test", ["wiki.corp.test"], ["notcorp.test"]],
  [" a.test , b.test c.test,", ["a.test", "b.test", "c.test"], ["d.test"]],
  ["a.test:8443,b.test:443", ["a.test:8443", "b.test"], ["a.test", "b.test:8443"]],
  ["192.0.2.0/25,198.51.100.7", ["192.0.2.9", "198.51.100.7"], ["192.0.2.200", "198.51.100.77"]],
  ["2001:db8::/48,[2001:db8:1::1]:8443", ["[2001:db8::5]", "[2001:db8:1::1]:8443"], ["[2001:db8:1::1]"]],
  ["192.0.2.0/99,<local>,.", [], ["192.0.2.1", "a.test"]],
])("NO_PROXY=%s", (NO_PROXY, direct, proxied) => {
  const isDirect = (host) => wayTo(`https://${host}`, { ...BOTH, NO_PROXY }) === "direct";
  expect([...direct, ...proxied].filter(isDirect)).toEqual(direct);
});

test("a login is decoded for the proxy, and left out of its address", () => {
  expect(new ProxyRules({ HTTPS_PROXY: "CORP%5Cann:p@ss%2F100%@proxy.test:3128" }).proxies["https:"]).toEqual({
    variable: "HTTPS_PROXY",
    origin: "http://proxy.test:3128",
    headers: { "proxy-authorization": `Basic ${btoa("CORP\\ann:p@ss/100%")}` },
  });
});

test.each([
  "socks4://ann:hunter2@proxy.test:1080",
  "http://ann:hunter2#@proxy.test",
  "http://ann:12/hunter2@proxy.test",
])("%s is refused, and not quoted", (HTTPS_PROXY) =>
  expect(() => new ProxyRules({ HTTPS_PROXY })).toThrow(/^HTTPS_PROXY must be(?!.*hunter2)/),
);

test("with no proxy named, Node's own functions stay in place", async () => {
  const { request } = https;
  await useProxy({ NO_PROXY: "a.test" });
  expect([https.request, proxyDispatcher()]).toEqual([request, undefined]);
});
