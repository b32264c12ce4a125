import { describe, expect, test } from "vitest";
import { en } from "../../src/base/texts/en.js";
import { spawnIn } from "../support/cli.js";
import { writeFiles } from "../support/scratch.js";
import { API_KEY, createWorld, MEMBER, OWNER } from "../support/world.js";
import { CLAUDE, CODEX, GEMINI, PROGRAMS, standIn, startWith } from "./support.js";

const withFallback = ({ ref }) => ({ defaults: { model: { primary: ref, fallbacks: ["mock/plain"] } } });
const fellBack = ({ ref }) => en.turn.fellBack(ref, "mock/plain");

describe.each(PROGRAMS)("$runtime", (kind) => {
  test("resumes its session from turn to turn and across a restart, and starts afresh after /new", async () => {
    const { chat, program } = await startWith(kind, { files: { "AGENTS.md": "Be kind." } });
    expect(await chat.say("one")).toEqual(["echo: one"]);
    await chat.restart();
    expect(await chat.say("two")).toEqual(["echo: two"]);
    await chat.say("/new");
    await chat.say("three");

    const [first, second, third] = program.runs();
    expect(first).toMatchObject({ cwd: chat.workspace, instructions: expect.stringContaining("Be kind.") });
    expect(second).toMatchObject({ isResumed: true, session: first.session });
    expect(second.prompt).toMatch(/^\[[^\n]+\]\ntwo$/);
    expect(third.isResumed).toBe(false);
    expect(third.prompt).toMatch(/^\[[^\n]+\]\nthree$/);
  });

  test("a resumed session gets edited instructions and new skills, once", async () => {
    const { chat, program } = await startWith(kind, { files: { "AGENTS.md": "Be kind." } });
    await chat.say("one");
    const skill = "---\nname: brew\ndescription: Makes tea.\n---\nBoil water.";
    writeFiles(chat.workspace, { "AGENTS.md": "Be very brief.", "skills/brew/SKILL.md": skill });

    for (const text of ["two", "three"]) {
      await chat.say(text);
      const { isResumed, instructions } = program.lastRun();
      expect([isResumed, instructions.match(/Makes tea|Be very brief/g)]).toEqual([
        true,
        ["Makes tea", "Be very brief"],
      ]);
      expect((await chat.say("/status"))[0]).toContain("Last reply: 100 in / 20 out");
    }
  });

  test("an answer with a line separator in it arrives whole", async () => {
    const { chat, program } = await startWith(kind);
    program.script([{ text: "one\u2028two" }]);
    expect(await chat.say("go")).toEqual(["one\u2028two"]);
  });

  test("several short calls are not priced as one long one", async () => {
    const [provider, id] = kind.ref.split("/");
    const cost = { input: 100, output: 0, longContext: [{ aboveTokens: 1500, input: 900, output: 0 }] };
    const config = { models: { providers: { [provider]: { models: [{ id, cost }] } } } };
    const { chat, program } = await startWith(kind, { config });
    program.script([{ command: "a" }, { text: "Next." }, { command: "b" }, { text: "Done." }]);
    await chat.say("go");
    expect((await chat.say("/status"))[0]).toContain("$0.30");
  });

  test("is handed the history when its session is gone, or another model has answered since", async () => {
    const { chat, program } = await startWith(kind);
    await chat.say("one");
    program.remove("sessions");
    expect(await chat.say("two")).toEqual(["echo: two"]);
    expect(program.lastRun().prompt).toMatch(/one\n\nAssistant: echo: one\n.*two$/s);

    await chat.say("/model mock/plain three");
    await chat.say("four");
    expect(program.lastRun()).toMatchObject({ isResumed: false, prompt: expect.stringContaining("echo: three") });
    await chat.say("five");
    expect(program.lastRun().isResumed).toBe(true);
  });

  test("shows its tools as bubbles, and counts every call but only the last one's context", async () => {
    const { chat, program } = await startWith(kind);
    const steps = [
      { text: "Looking." },
      { command: "ls", output: `a.txt ${API_KEY}` },
      { command: "cat b", output: "no b", failed: true },
      { text: `Done. ${API_KEY}` },
    ];
    program.script(steps, steps);
    const [answer, failed] = ["Looking.\n\nDone. [secret]", `⚠️ ${kind.shell} failed`];
    expect(await chat.say("go")).toEqual([failed, answer]);
    expect(await chat.say("/verbose full go")).toEqual([
      `🔧 ${kind.shell}: ls`,
      `🔧 ${kind.shell}\n\na.txt [secret]`,
      `🔧 ${kind.shell}: cat b`,
      `${failed}\n\nno b`,
      answer,
    ]);

    const [status] = await chat.say("/status");
    expect(status).toContain(`Model: ${kind.ref} · Runtime: ${kind.runtime}`);
    expect(status).toContain("Context: 1k/");
    expect(status).toContain("Last reply: 300 in / 60 out");
    expect(status).toContain("Cache hit rate: 90%");
  });

  test("streams to the preview", async () => {
    const config = { channels: { telegram: { streaming: { mode: "partial" } } } };
    const { chat, program } = await startWith(kind, { config });
    const draft = () => chat.telegram.calls.findLast(({ method }) => method === "sendMessageDraft")?.params.text;
    program.script([
      { reasoning: "Weigh it.", until: "thought" },
      { text: "Forty-two.", until: "seen" },
    ]);

    const receipt = await chat.send("/reasoning stream ponder");
    if (kind !== GEMINI) await expect.poll(draft).toContain("Weigh it.");
    program.touch("thought");
    await expect.poll(draft).toBe("Forty-two.");
    program.touch("seen");
    await receipt.settled();
    expect(chat.shown()).toEqual(["Forty-two."]);
  });

  test("gets no secret of Natter's, and the person's text only as text", async () => {
    const env = { TELEGRAM_BOT_TOKEN: "t", ANTHROPIC_API_KEY: "a", OPENAI_API_KEY: "o", REDIS_URL: "r", LANG: "C" };
    const { chat, program } = await startWith(kind, { env, backend: { env: { OWN_TOKEN: "its-own-token" } } });
    const text = '--help; $(echo hi) "quoted" its-own-token';
    expect(await chat.say(text)).toEqual(['echo: --help; $(echo hi) "quoted" [secret]']);

    const run = program.lastRun();
    const names = Object.keys(run.env).filter(
      (name) => !/^(MAX_THINKING_TOKENS|CLAUDE_CODE_DISABLE_BACKGROUND_TASKS|GEMINI_SYSTEM_MD|__CF_.*)$/.test(name),
    );
    expect(names.sort()).toEqual(["HOME", "LANG", "OWN_TOKEN", "PATH"]);
    expect(run.prompt).toContain(text);
    expect(run.args.join(" ")).not.toContain("help");
  });

  test("/stop kills the whole process group, and the next turn resumes the session", async () => {
    const { chat, program } = await startWith(kind);
    program.script([{ command: "build", hang: true }]);
    await chat.send("/verbose on go");
    await program.untilHanging();
    await expect.poll(chat.shown).toHaveLength(1);

    expect(await chat.say("/stop")).toEqual(["Stopped."]);
    await program.untilKilled();
    expect(await chat.say("next")).toEqual(["echo: next"]);
    expect(program.lastRun()).toMatchObject({ isResumed: true, prompt: expect.not.stringContaining("\ngo") });
  });

  test("a failure after it has acted is neither retried nor given to a fallback", async () => {
    const { chat, program } = await startWith(kind, withFallback(kind));
    program.script([{ command: "pay" }, { fail: "503 overloaded" }], [{ command: "pay" }, { exit: 139 }]);
    expect(await chat.say("one")).toEqual([en.failure.program_broke_off]);
    expect(await chat.say("two")).toEqual([en.failure.program_broke_off]);
    expect([program.runs().length, chat.model.requests.length]).toEqual([2, 0]);
  });

  test("a failure before it has acted gets a sentence that says why, and the log gets the detail", async () => {
    const { chat, program } = await startWith(kind);
    program.script([{ fail: "You have hit your usage limit." }], [{ exit: 139 }]);
    expect(await chat.say("one")).toEqual([en.failure.program_limited]);
    expect(await chat.say("two")).toEqual([en.failure.program_failed]);
    program.touch("signed-out");
    expect(await chat.say("three")).toEqual([en.failure.program_signed_out]);
    program.remove("stand-in");
    expect(await chat.say("four")).toEqual([en.failure.program_missing]);

    const logged = chat.logs.map(({ msg }) => msg).join("\n");
    expect(logged).toContain("ended with status 139. Segmentation fault");
    expect(logged).toContain(`agents.defaults.cliBackends.${kind.runtime}.command`);
  });

  test("serves neither a member nor a group, even a trusted one in which the owner asks", async () => {
    const config = { channels: { telegram: { groups: { "-5": { trusted: true } } } } };
    const { chat, program } = await startWith(kind, { config });
    const refusal = [en.failure.owner_only];
    expect(await chat.say("hi", { from: MEMBER })).toEqual(refusal);
    expect(await chat.say("/compact", { from: MEMBER })).toEqual(refusal);
    expect(await chat.say("@test_bot hi", { chat: { id: -5, type: "supergroup" } })).toEqual(refusal);
    expect(program.runs()).toEqual([]);
  });
});

describe.each([CLAUDE, CODEX])("$runtime's usage", (kind) => {
  test("includes a sub-agent's, whose findings it waits for", async () => {
    const { chat, program } = await startWith(kind);
    program.script([{ delegate: true }, { text: "Found." }]);
    expect(await chat.say("go")).toEqual(["Found."]);
    expect((await chat.say("/status"))[0]).toMatch(/Context: 1k\/.*Last reply: 200 in/s);
  });

  test("is kept when the turn is stopped", async () => {
    const { chat, program } = await startWith(kind);
    program.script([{ command: "a" }, { command: "b" }, { text: "Nearly.", command: "c", hang: true }]);
    await chat.send("/verbose full go");
    await expect.poll(chat.shown).toHaveLength(6);
    await chat.say("/stop");
    await expect.poll(async () => (await chat.say("/usage cost"))[0]).toContain("3.1k tokens");
  });
});

test("a Claude Code that is too old to resume with new instructions is handed the history", async () => {
  const { chat, program } = await startWith(CLAUDE);
  program.touch("old");
  await chat.say("one");
  expect(await chat.say("two")).toEqual(["echo: two"]);
  expect(program.lastRun().prompt).toContain("echo: one");
});

test("the next model answers a member, and an owner whose program is signed out", async () => {
  const { chat, program } = await startWith(CLAUDE, withFallback(CLAUDE));
  program.touch("signed-out");
  expect(await chat.say("hi", { from: MEMBER })).toEqual([fellBack(CLAUDE), "echo: hi"]);
  expect(await chat.say("hi")).toEqual([fellBack(CLAUDE), "echo: hi"]);
});

test("as a fallback, a program finishes an owner's turn and is never offered to a member", async () => {
  const defaults = { model: { primary: "mock/plain", fallbacks: [CLAUDE.ref] } };
  const { chat, program } = await startWith(CLAUDE, { defaults, files: { "note.txt": "buy milk" } });
  const refused = { error: { status: 401 } };
  chat.model.script.push({ calls: [{ name: "read", input: { path: "note.txt" } }] }, refused, refused);
  program.script([{ text: "Milk." }]);

  expect(await chat.say("what?")).toEqual([en.turn.fellBack("mock/plain", CLAUDE.ref), "Milk."]);
  expect(program.lastRun().prompt).toMatch(/what\?.*buy milk.*already run/s);
  expect(await chat.say("hi", { from: MEMBER })).toEqual([en.failure.bad_credentials]);
});

test("the turn's time limit kills the group, and the provider's silence limit does not apply", async () => {
  const config = { models: { providers: { "claude-cli": { timeoutSeconds: 1.5 } } } };
  const { chat, program } = await startWith(CLAUDE, { config, defaults: { timeoutSeconds: 6 } });
  program.script([{ hang: true }]);
  expect(await chat.say("go")).toEqual([en.failure.time_limit]);
  await program.untilKilled();
  expect(program.runs()).toHaveLength(1);
});

test("a message that was stopped before the program took it up is handed over as stopped", async () => {
  const { chat, program } = await startWith(CLAUDE);
  await chat.say("one");
  program.script([{ hang: true }]);
  await chat.send("delete it all");
  await program.untilHanging();
  await chat.say("/stop");
  await chat.say("next");
  expect(program.lastRun().prompt).toMatch(/delete it all.*The user stopped this reply.*next$/s);
});

test("a crash takes the program with it, and the turn is reported and not run again", async () => {
  const program = standIn(CLAUDE);
  const world = await createWorld({ config: program.config });
  program.script([{ command: "pay", hang: true }]);
  world.telegram.say(OWNER, "go");
  const bot = spawnIn(world, ["start"], { env: program.env });
  await program.untilHanging();
  await bot.signal("SIGKILL");
  await program.untilKilled();

  world.telegram.say(OWNER, "next");
  spawnIn(world, ["start"], { env: program.env });
  await expect.poll(() => world.shown()).toEqual([en.failure.program_cut_short, "echo: next"]);
  expect(program.runs()).toHaveLength(2);
});

test("/compact summarizes in a session of its own, and the next turn starts from the summary", async () => {
  const { chat, program } = await startWith(CLAUDE);
  program.script([{ text: "long ".repeat(200) }], [{ text: "They said one." }]);
  await chat.say("one");
  expect(await chat.say("/compact")).toEqual([expect.stringContaining("Compacted")]);
  await chat.say("two");
  expect(program.runs().map(({ isResumed }) => isResumed)).toEqual([false, false, false]);
  expect(program.lastRun().prompt).toMatch(/^\[Summary.*They said one\..*two$/s);
});
