import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { resultsIn, use } from "../agents/support.js";
import { startBot } from "../support/bot.js";
import { spawnIn } from "../support/cli.js";
import { scratchFolder } from "../support/scratch.js";
import { createWorld } from "../support/world.js";
import { serveProtected } from "./oauth-server.js";
import { logIn, startLogin, untilListed } from "./support.js";

const configFor = ({ url }, more = {}) => ({ mcp: { servers: { wiki: { url, ...more } } } });
const run = (world, ...args) => spawnIn(world, args).ended;

async function startLoggedIn(more) {
  const wiki = await serveProtected();
  const chat = await startBot({ config: configFor(wiki, more) });
  await expect
    .poll(() => JSON.stringify(chat.logs))
    .toContain("needs a login. The operator can run `natter mcp login wiki`");
  expect(await logIn(chat, "wiki")).toMatchObject({ code: 0, stdout: expect.stringContaining("Tools: 2.") });
  await untilListed(chat);
  return { chat, wiki };
}

test("a running bot takes up a login, renews it once for calls at the same time, and loses it at a logout", async () => {
  const { chat, wiki } = await startLoggedIn();
  expect(await use(chat, "wiki__whoami")).toBe("read as [secret]");

  wiki.expire();
  chat.model.script.push({ calls: [1, 2, 3].map((n) => ({ name: "wiki__whoami", input: { n } })) });
  await chat.say("go");
  expect(resultsIn(chat.lastRequest()).slice(-3)).toEqual(Array(3).fill("read as [secret]"));
  expect(wiki.refreshes).toBe(1);

  const file = join(chat.folder, "backup.gz");
  await run(chat, "backup", file);
  const seen = gunzipSync(readFileSync(file)) + JSON.stringify([chat.logs, chat.model.requests]);
  expect(wiki.issued.filter((token) => seen.includes(token))).toEqual([]);

  await run(chat, "mcp", "logout", "wiki");
  expect(await use(chat, "wiki__whoami")).toContain("needs a login");
});

test("an outage of the authorization server keeps the login, and one that is revoked is not tried again", async () => {
  const { chat, wiki } = await startLoggedIn();
  wiki.expire();
  wiki.isDown = true;
  expect(await use(chat, "wiki__whoami")).toContain("could not be renewed");
  wiki.isDown = false;
  await expect.poll(() => use(chat, "wiki__whoami")).toMatch(/^read as/);

  wiki.revoke();
  for (const _ of [1, 2]) expect(await use(chat, "wiki__whoami")).toContain("no longer takes the login");
  expect(wiki.refreshes).toBe(2);
});

test("a permission that a tool lacked is asked for at the next login, with those that it had", async () => {
  const { chat } = await startLoggedIn();
  expect(await use(chat, "wiki__write")).toContain("needs the permission write");
  await logIn(chat, "wiki");
  expect(await use(chat, "wiki__write")).toMatch(/^read write as/);
});

test("a client with its own credentials needs no browser, and gets a new token by itself", async () => {
  const oauth = { grant: "client_credentials", clientId: "desk", clientSecret: "secret-of-desk" };
  const { chat, wiki } = await startLoggedIn({ oauth });
  wiki.revoke();
  expect(await use(chat, "wiki__whoami")).toMatch(/^read as/);
});

test("cross-app access renews with the ID token that its file holds by then, and shows that token to nobody", async () => {
  const wiki = await serveProtected();
  const idTokenFile = join(scratchFolder(), "id-token");
  const identityProvider = { tokenUrl: new URL("/token", wiki.url).href, clientId: "natter", idTokenFile };
  const chat = await startBot({ config: configFor(wiki, { oauth: { clientId: "desk", identityProvider } }) });
  wiki.idToken = "first-id-token";
  writeFileSync(idTokenFile, "first-id-token\n");
  expect(await run(chat, "mcp", "login", "wiki")).toMatchObject({ code: 0 });
  await untilListed(chat);

  wiki.expire();
  wiki.idToken = "second-id-token";
  expect(await use(chat, "wiki__whoami")).toContain("invalid_grant - [secret] has expired");
  writeFileSync(idTokenFile, "second-id-token");
  await expect.poll(() => use(chat, "wiki__whoami")).toMatch(/^read as/);
});

test("processes that share a store spend a refresh token once", async () => {
  const wiki = await serveProtected();
  const world = await createWorld({ backend: "redis", config: configFor(wiki) });
  await logIn(world, "wiki");
  wiki.expire();

  const doctors = await Promise.all([1, 2, 3].map(() => run(world, "doctor")));
  for (const { stdout } of doctors) expect(stdout).toContain("wiki answers.");
  expect(wiki.refreshes).toBe(1);
});

test("the answer can be pasted, only this login's counts, and its token goes to no other address", async () => {
  const wiki = await serveProtected();
  const world = await createWorld({ config: configFor(wiki) });
  const login = startLogin(world, "wiki", { keepsInput: true });
  const answer = (await fetch(await login.link, { redirect: "manual" })).headers.get("location");

  expect((await fetch(answer.replace("state=", "state=x"))).status).toBe(400);
  login.child.stdin.write(`nonsense\n ${answer} \r\n`);
  expect(await login.ended).toMatchObject({ code: 0, stdout: expect.stringMatching(/not the answer.*Logged in/s) });

  world.config.mcp.servers.wiki.url += "?other";
  expect((await run(world, "doctor")).stdout).toContain("wiki needs a login");
});

test("a login that is declined says so, and leaves the earlier one", async () => {
  const world = await createWorld({ config: configFor(await serveProtected()) });
  await logIn(world, "wiki");
  const login = startLogin(world, "wiki");
  const asked = new URL(await login.link).searchParams;
  await fetch(`${asked.get("redirect_uri")}?error=access_denied&state=${asked.get("state")}`);

  expect(await login.ended).toMatchObject({ code: 1, stderr: expect.stringContaining("access_denied") });
  expect((await run(world, "doctor")).stdout).toContain("wiki answers.");
});

test("an authorization server that claims to be another is refused", async () => {
  const wiki = Object.assign(await serveProtected(), { issuer: "http://127.0.0.1:1/other" });
  const world = await createWorld({ config: configFor(wiki) });
  expect(await logIn(world, "wiki")).toMatchObject({ code: 1, stderr: expect.stringContaining("Issuer mismatch") });
});

test.each([
  ["wika", {}, /has no "wika".*wiki/],
  ["wiki", { headers: { Authorization: "Bearer x" } }, /takes no login/],
  ["wiki", { oauth: { clientSecret: "x" } }, /needs the clientId/],
  ["wiki", { oauth: { clientId: "x", privateKey: "x" } }, /private key in PEM/],
])("a login to %s with %j is refused", async (name, more, message) => {
  const world = await createWorld({ config: configFor(await serveProtected(), more) });
  expect(await logIn(world, name)).toMatchObject({ code: 1, stderr: expect.stringMatching(message) });
});
