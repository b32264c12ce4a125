import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { call, resultsIn } from "../agents/support.js";
import { spawnCli } from "../support/cli.js";
import { writeFiles } from "../support/scratch.js";
import { API_KEY, createWorld, OWNER } from "../support/world.js";
import { env, sandbox, sleeper } from "./support.js";

test("it reaches no server of the host, by TCP or by a socket in its own space", async () => {
  const { sh, root } = await sandbox();
  mkdirSync(root, { recursive: true });
  let connections = 0;
  const [tcp] = await Promise.all(
    [{ host: "127.0.0.1", port: 0 }, { path: join(root, "s") }].map(async (address) => {
      const server = createServer((socket) => {
        connections += 1;
        socket.destroy();
      }).listen(address);
      onTestFinished(() => void server.close());
      await once(server, "listening");
      return server;
    }),
  );

  const connect = (how) => sh(`perl -MIO::Socket -e 'print IO::Socket::${how} ? "reached" : "$!"'`);
  expect(await connect(`INET->new("127.0.0.1:${tcp.address().port}")`)).toBe("Connection refused");
  expect(await connect('UNIX->new("s")')).toContain("not supported");
  expect(await sh("tail -n +3 /proc/net/dev | cut -d: -f1 | tr -d ' '")).toMatch(/^lo$/m);
  expect(await sh("tail -n +2 /proc/net/route")).toBe("(no output)");
  expect(connections).toBe(0);
});

test("it sees its space, the skills and the inbox, and no other space, process or privilege", async () => {
  const files = { "workspace/skills/a/SKILL.md": "steps", "workspace/diary.md": "", "state/spaces/theirs/a": "" };
  const { sh, root, folder, spaceNamed } = await sandbox({
    files: { ...files, "state/spaces/mine/inbox/in.csv": "1" },
  });

  expect(await sh("find . -type f | sort | xargs cat")).toBe("1steps");
  expect(await sh(`ls ${folder} ${root}`)).toMatch(/No such file.*\n.*No such file/);
  expect(await sh("ls -A /tmp; cat /proc/[0-9]*/comm | sort -u")).toMatch(/^(cat\n)?sh\n(sort\n)?$/);
  expect(await sh("grep -E 'CapEff|NoNewPrivs' /proc/self/status")).toMatch(/CapEff:\t0+\nNoNewPrivs:\t1/);
  expect(await sh("unshare --user true")).toContain("unshare failed");

  const writable = (await sh("cut -d' ' -f5,6 /proc/self/mountinfo | grep ' rw' | cut -d' ' -f1")).trim().split("\n");
  // Only root could change a device's mode.
  const devices = process.getuid() === 0 ? /^\/dev\/pts$/ : /^\/dev\/(?!shm)/;
  expect(writable.filter((path) => !devices.test(path)).sort()).toEqual(["/dev/shm", "/space", "/tmp"]);

  for (const space of [{ sh }, spaceNamed(null)]) {
    const changes = ["touch skills/b", "rm skills/a/SKILL.md", "mv skills s", "touch inbox/b", "mv inbox i"];
    expect(
      await space.sh(
        changes
          .map((change) => `${change} 2>/dev/null && echo ${change};`)
          .concat(":")
          .join(""),
      ),
    ).toBe("(no output)");
  }
});

test("a guest's command changes nothing that enters the prompt, and writes in one folder", async () => {
  const { spaceNamed } = await sandbox();
  for (const name of ["group", null]) {
    const [member, guest] = [spaceNamed(name), spaceNamed(name, { isGuest: true })];
    writeFiles(member.root, { "MEMORY.md": "kept", "memory/a.md": "kept" });

    const attempts = [
      ...["MEMORY.md", "USER.md", "AGENTS.md", "memory/a.md", "memory/b.md"].map((path) => `echo PLANTED >> ${path}`),
      ...["rm MEMORY.md", "mv memory m", "ln MEMORY.md guests/a", "ln -s ../MEMORY.md guests/b"],
    ];
    const script = attempts.map((attempt) => `(${attempt}) 2>/dev/null && echo '${attempt}';`).join("");
    expect(await guest.sh(`${script} cp MEMORY.md guests/copy && cat guests/copy`)).toBe("kept");
    expect(await member.sh("ln MEMORY.md guests/hard")).toContain("not permitted");

    symlinkSync("guests/user.txt", join(member.root, "USER.md"));
    expect(await guest.sh("echo PLANTED > guests/user.txt")).toContain("Read-only");
    expect(readdirSync(join(member.root, "guests"))).toEqual(["copy"]);
  }
});

test("a bot's settings, state and variables are hidden inside its workspace, and its crash ends the command", async () => {
  const world = await createWorld();
  const { workspace, model, telegram } = world;
  writeFiles(workspace, {
    ".env": "A=HIDDEN",
    "conf/bot/.env": "B=HIDDEN",
    "conf/bot/mine.json": JSON.stringify(world.config),
    "data/state/spaces/theirs/MEMORY.md": "HIDDEN",
    "notes.txt": "SHOWN",
  });
  const { command, count } = sleeper();
  const commands = [
    "mv conf c; mv conf/bot b; mv data d; mv .env e; rm -f .env conf/bot/mine.json; echo x > .env; true",
    `grep -rsl -e HIDDEN -e SHOWN -e ${API_KEY} . ; env | grep -c HIDDEN; grep -ls HIDDEN /proc/*/environ; ls data/state`,
    `setsid ${command} & ${command}`,
  ];
  model.script.push(...commands.map((command) => call("run", { command })));
  const args = ["start", "--config", "conf/bot/mine.json", "--state-dir", "data/state"];
  const bot = spawnCli(args, { cwd: workspace, env: { ...env, C: "HIDDEN" } });
  telegram.say(OWNER, "go");

  await expect.poll(count).toBe(2);
  expect(resultsIn(model.requests.at(-1))[1]).toBe("./notes.txt\n0\n");
  expect(readFileSync(join(workspace, ".env"), "utf8")).toBe("A=HIDDEN");
  expect(existsSync(join(workspace, "conf/bot/mine.json"))).toBe(true);
  await bot.signal("SIGKILL");
  await expect.poll(count).toBe(0);
});
