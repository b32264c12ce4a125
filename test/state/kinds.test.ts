import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path/posix";
import { describe, expect, test } from "vitest";
import { changesToErase, findKind, KINDS } from "../../src/state/catalog.js";
import { chatListKey, chatLogKey, outboxKey } from "../../src/state/outbox/keys.js";
import { webChatId } from "../../src/state/outbox/web-address.js";
import { transcriptKey } from "../../src/state/sessions/keys.js";

const sources = ["src", "channels"]
  .flatMap((folder) => readdirSync(folder, { recursive: true }).map((name) => join(folder, name)))
  .filter((file) => file.endsWith(".ts"))
  .map((file) => ({ file, text: readFileSync(file, "utf8") }));

const filesWith = (pattern, files) => files.filter(({ text }) => pattern.test(text)).map(({ file }) => file);

describe("state/ alone", () => {
  // Backups copy a store whatever its keys mean.
  const outside = sources.filter(({ file }) => !/^src\/(state|storage)\/|^src\/cli\/transfer\/stores\.ts$/.test(file));
  const inside = sources.filter(({ file }) => file.startsWith("src/state/"));

  test.each([
    ["builds a change", /\bop: "(set|add|delete|append|shift|trim|index|unindex)"|\bappendTo\(/],
    ["builds a guard", /\b(equals|sumOf): /],
    ["reads by key", /\bstore\s*\.(get|range|length|members)\(|\bread(Log|Kept)\b/i],
    ["declares a kind, or imports one", /\bdeclareKind\b|\/state\/[\w-]+\/keys\.js"/],
  ])("%s", (_, pattern) => {
    expect(filesWith(pattern, outside)).toEqual([]);
    expect(filesWith(pattern, inside)).not.toEqual([]);
  });

  test("joins the parts of a key, but for the names of an account and a conversation", () => {
    expect(filesWith(/\bkeyOf\(/, outside)).toEqual(["src/core/channel/account.ts", "src/core/channel/messages.ts"]);
  });

  test("builds keys, and only through their declarations", () => {
    const literalKey = /\b(record|log|index): (["`]|keyOf\()|\bstore\.(get|range|length|members)\((["`]|keyOf\()/;
    expect(filesWith(literalKey, inside)).toEqual([]);
  });
});

test("the catalog lists every declaration", () => {
  const declared = sources.flatMap(({ text }) => text.match(/^(export )?const \w+ = declareKind\(/gm) ?? []);
  expect(KINDS).toHaveLength(declared.length);
});

test.each(KINDS.map((kind) => [kind.pattern, kind]))("%s is told from every other kind", (pattern, kind) => {
  const names = [...pattern.matchAll(/\{(\w+)\}/g)].map(([, name]) => name);
  const parts = Object.fromEntries(names.map((name) => [name, `${name}:a%3A %25:سلام`]));
  const key = kind(parts);
  expect(KINDS.filter((other) => other.parse(key))).toEqual([kind]);
  expect(findKind({ kind: kind.shape, key })).toEqual({ kind, parts });

  if (kind.lifetime.ttlMs || kind.erase?.field) expect(kind.shape).toBe("record");
  if (kind.erase?.member) expect(kind.shape).toBe("index");
});

test("a key is spelled as it always was", () => {
  expect(outboxKey({ account: "slack:default", chat: "50%", lane: "turns" })).toBe(
    "outbox:slack%3Adefault:50%25:turns",
  );
});

describe("erasing", () => {
  const erases = (owner, key) => changesToErase(owner, { kind: "log", key, values: ["{}"] }).length > 0;
  const transcriptOf = (session) => transcriptKey({ session });

  test("a person takes their direct sessions, and no group or namesake on another platform", () => {
    const ann = { person: "slack:7" };
    expect(erases(ann, transcriptOf("main:slack:default:direct:7"))).toBe(true);
    expect(erases(ann, transcriptOf("other:slack:second:direct:7:thread"))).toBe(true);
    expect(erases(ann, transcriptOf("main:slack:default:direct:77"))).toBe(false);
    expect(erases(ann, transcriptOf("main:slack:default:group:7"))).toBe(false);
    expect(erases(ann, transcriptOf("main:discord:default:direct:7"))).toBe(false);
  });

  test("a session leaves its threads", () => {
    const session = "main:slack:default:group:7";
    expect(erases({ session }, transcriptOf(session))).toBe(true);
    expect(erases({ session }, transcriptOf(`${session}:thread`))).toBe(false);
  });

  test("a web chat takes it off its person's list, and the person takes all their chats", () => {
    const chat = webChatId("a:b", "plans");
    const members = [
      ["plans", 1],
      ["garden", 2],
    ];
    const list = { kind: "index", key: chatListKey({ user: "a:b" }), members };
    const unlisted = (owner) => changesToErase(owner, list).map(({ member }) => member);

    expect(unlisted({ account: "web:default", chat })).toEqual(["plans"]);
    expect(unlisted({ person: "web:a:b" })).toEqual(["plans", "garden"]);
    expect(erases({ person: "web:a:b" }, chatLogKey({ chat }))).toBe(true);
    expect(erases({ person: "web:a" }, chatLogKey({ chat }))).toBe(false);
  });

  test("refuses a key that nobody has declared, as it might hold their data", () => {
    expect(() => erases({ person: "slack:7" }, "diary:7")).toThrow("No stored kind is declared for the log diary.");
  });
});
