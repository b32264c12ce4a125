import { expect, test } from "vitest";
import { converted } from "./support.js";

const CLOSED = { enabled: false };
const ALL = { allowFrom: ["*"] };

test.each([
  ["telegram", { allowFrom: [1], groups: { "-5": {} } }, { "-5": { allowFrom: ["1"] } }],
  ["telegram", { groups: { "-5": {} } }, { "-5": CLOSED }],
  ["telegram", { groupAllowFrom: ["@me"], groups: { "-5": {} } }, { "-5": CLOSED }],
  ["telegram", { groupPolicy: "open" }, { "*": {} }],
  [
    "telegram",
    {
      groupAllowFrom: ["tg:2"],
      groups: { "-5": { groupPolicy: "open" }, "-6": { allowFrom: [1] }, "-7": false, "*": {} },
    },
    { "-5": ALL, "-6": { allowFrom: ["1"] }, "-7": CLOSED, "*": { allowFrom: ["2"] } },
  ],
  [
    "telegram",
    {
      groupPolicy: "open",
      groups: {
        "-5": { topics: { 2: CLOSED, 3: { allowFrom: [1] }, 4: { systemPrompt: "Be brief.", requireMention: false } } },
      },
    },
    { "-5": { topics: { 2: CLOSED, 3: CLOSED, 4: { prompt: "Be brief.", requireMention: false } } } },
  ],
  ["telegram", { groupPolicy: "open", groups: { "-5": { topics: { "*": CLOSED } } } }, { "-5": CLOSED }],
  [
    "discord",
    {
      guilds: {
        1: {},
        2: { roles: ["9"], users: ["8"] },
        3: { channels: { 30: { allow: true }, 31: { allow: false }, general: {} } },
      },
    },
    { 1: ALL, 2: { allowFrom: ["8", "role:9"] }, 30: ALL, 31: CLOSED },
  ],
  [
    "discord",
    {
      guilds: {
        1: { users: ["9"], channels: { 10: {}, 11: { users: ["*"] } } },
        2: { channels: { "*": {}, 20: CLOSED } },
      },
    },
    { 10: { allowFrom: ["9"] }, 11: ALL, 2: ALL, 20: CLOSED },
  ],
  [
    "discord",
    { guilds: { 1: { channels: { "*": {}, 10: {}, staff: CLOSED } } } },
    { 1: CLOSED, 10: { enabled: true, ...ALL } },
  ],
  [
    "discord",
    { guilds: { "*": {}, 1: { channels: { 10: {} } } } },
    { "*": ALL, 1: CLOSED, 10: { enabled: true, ...ALL } },
  ],
  ["discord", { guilds: { "*": {}, friends: { channels: { 10: {} } } } }, { 10: ALL }],
  [
    "slack",
    {
      channels: {
        C2: { users: ["U1"] },
        C3: { tools: { deny: ["group:fs"] } },
        C4: { toolsBySender: {} },
        "#a": {},
        "*": {},
      },
    },
    { C2: { allowFrom: ["U1"] }, C3: { ...ALL, tools: { deny: ["read", "write", "edit"] } }, C4: CLOSED },
  ],
])("on %s, %j becomes the groups %j", async (id, section, groups) => {
  const channel = (await converted({ channels: { [id]: section } })).settings.channels[id];
  expect([channel.groupPolicy, channel.groups]).toEqual(["allowlist", groups]);
});

test("places keep their agents, models and history, and a model with no place is named", async () => {
  const { settings, notes } = await converted({
    agents: { entries: { main: {}, work: {} } },
    messages: { groupChat: { historyLimit: 500 } },
    bindings: [
      { type: "route", agentId: "work", match: { channel: "discord", guildId: "5", roles: ["9"] } },
      { agentId: "work", match: { channel: "discord", peer: { kind: "channel", id: "50" } } },
    ],
    channels: {
      modelByChannel: { telegram: { "-5:topic:7": "ollama/small", 8: "ollama/big" } },
      telegram: { groupPolicy: "open", groups: { "-5": { topics: { 7: { agentId: "work" } } } } },
      discord: { historyLimit: 5 },
    },
  });
  expect(settings.bindings.map(({ match }) => match)).toEqual([
    { channel: "discord", server: "5", roles: ["9"] },
    { channel: "discord", peer: { kind: "group", id: "50" } },
    { channel: "telegram", accountId: "default", peer: { kind: "group", id: "-5" }, topic: "7" },
  ]);
  expect(settings.channels).toMatchObject({
    telegram: { historyLimit: 200, groups: { "-5": { topics: { 7: { model: "ollama/small" } } } } },
    discord: { historyLimit: 5 },
  });
  expect(notes.filter((note) => note.includes("modelByChannel"))).toEqual([expect.stringContaining("8")]);
});
