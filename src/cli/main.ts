#!/usr/bin/env node
import { createRequire } from "node:module";
import { Command, InvalidArgumentError, Option } from "commander";
import { BUILT_IN_CHANNELS } from "../app/built-in-channels.js";
import { NatterError } from "../base/errors.js";
import { MAX_PAGE_LENGTH } from "../server/api/limits.js";
import { exitCleanlyAfterHangUp } from "./hang-up.js";
import { endWithOutput, exitAfterOutput } from "./output.js";

// Each command's code is loaded when it runs, so that `--help` and a start pay only for what they use.

const { version } = createRequire(import.meta.url)("natter/package.json");
const natter = new Command("natter").description("AI bots for chat platforms").version(version).showHelpAfterError();

function command(parent: Command, usage: string, description: string, options?: { isDefault: boolean }): Command {
  return parent
    .command(usage, options)
    .description(description)
    .option("--config <file>", "configuration file (default: NATTER_CONFIG, or natter.json5, .json, .yaml or .yml)")
    .option("--state-dir <folder>", "where state is kept (default: NATTER_STATE_DIR, or ./.natter)");
}

const FRESH = ["--fresh", "go on with what the store holds, though it is not the data that the bot left"] as const;
const healthFile = () =>
  new Option("--health-file <file>", "where a running process shows that it is well").env("NATTER_HEALTH_FILE");

const wholeNumber =
  (least: number, most = Number.POSITIVE_INFINITY) =>
  (text: string): number => {
    const value = /^\d{1,15}$/.test(text) ? Number(text) : Number.NaN;
    if (value >= least && value <= most) return value;
    throw new InvalidArgumentError(
      `It must be a whole number${Number.isFinite(most) ? ` from ${least} to ${most}` : ""}.`,
    );
  };
const seconds = wholeNumber(0, 99_999);
const GRACE = ["--grace <seconds>", "how long running turns get to end on SIGTERM (default: 4)", seconds] as const;
const role = () =>
  new Option("--role <role>", "with Redis, what this process does").choices(["all", "channels", "worker"]);
const position = wholeNumber(0);
const pageLength = wholeNumber(1, MAX_PAGE_LENGTH);

natter
  .command("init")
  .description("set a bot up in this folder: by questions, or with --model, from flags and the environment")
  .option("--model <model>", "a provider/model, such as openai/gpt-5.2")
  .option("--base-url <url>", "the provider's address, if it is not the usual one")
  .option("--channel <channel>", `one of ${Object.keys(BUILT_IN_CHANNELS).join(", ")} (default: only the terminal)`)
  .option("--api-root <url>", "the channel's address, if it is not the usual one")
  .option("--owner <id>", "your id on that channel")
  .option("--no-check", "do not try the credentials")
  .action(async (flags) => (await import("./init.js")).init(flags));

natter
  .command("import")
  .description("move here from another product")
  .command("openclaw <folder>")
  .description("convert the configuration in a folder such as ~/.openclaw, with its workspaces, pairings and cron jobs")
  .option("--data", "add only the pairings and cron jobs, to the bot that is set up here")
  .action(async (folder, flags) => (await import("./import.js")).openClaw(folder, flags));

command(natter, "start", "run the configured channels, or with none, chat in the terminal")
  .addOption(role())
  .option(...GRACE)
  .addOption(healthFile())
  .option(...FRESH)
  .action(async (flags) => (await import("./start.js")).start(flags));

const service = natter.command("service").description("keep the bot running in the background");
command(service, "install", "write a systemd unit or a launchd agent for the bot in this folder")
  .option("--name <name>", "what the service is called", "natter")
  .option("--system", "with systemd, a service of the machine and not of your user")
  .addOption(new Option("--manager <manager>", "(default: this system's)").choices(["systemd", "launchd"]))
  .addOption(role())
  .option(...GRACE)
  .option("--to <folder>", "write the file there, and not where the manager reads it")
  .option("--replace", "overwrite a file that differs")
  .action(async (flags) => (await import("./service/install.js")).install(flags));

command(natter, "chat", "chat in the terminal, or answer the lines that are piped in")
  .option("--chat <name>", "which of your chats (default: main)")
  .option(...FRESH)
  .action(async (flags) => (await import("./chat.js")).chat(flags));

command(natter, "acp", "serve the Agent Client Protocol on standard input and output, for an editor").action(
  async (flags) => (await import("./acp.js")).acp(flags),
);

command(natter, "agent", "run one turn for a script, and print the answer")
  .requiredOption("--message <text>", "what to say to the model")
  .option("--thinking <level>", "one of the model's thinking levels")
  .option("--model <model>", "a provider/model or an alias")
  .option("--session-id <id>", "carry on the conversation of this name (default: a new one)")
  .option("--json", "print the outcome as JSON")
  .action(async (flags) => (await import("./agent.js")).agent(flags));

command(natter, "send", "post to a chat, with no model")
  .requiredOption("--to <chat>", "a person or a group, such as telegram:123")
  .option("--message <text>", "what to post, in Markdown")
  .option("--file <path...>", "files to post with it")
  .option("--thread <id>", "a thread or a topic in that chat")
  .option("--account <id>", "which of the channel's accounts")
  .option("--idempotency-key <key>", "do nothing if this key has been used for that chat")
  .option("--untrusted", "the words may be a stranger's, and must not steer the bot unnoticed")
  .action(async (flags) => (await import("./send.js")).send(flags));

const pairing = natter.command("pairing").description("let strangers in, or keep them out");
command(pairing, "list", "show who is waiting and who is approved", { isDefault: true }).action(async (flags) =>
  (await import("./pairing.js")).list(flags),
);
command(pairing, "approve <code>", "let the person who got this code chat")
  .option("--owner", "also make them an owner")
  .action(async (code, flags) => (await import("./pairing.js")).approve(code, flags));
command(pairing, "deny <code>", "turn a request down").action(async (code, flags) =>
  (await import("./pairing.js")).deny(code, flags),
);
command(pairing, "revoke <person>", "take back the approval of a person, such as telegram:123").action(
  async (person, flags) => (await import("./pairing.js")).revoke(person, flags),
);

command(natter, "ban <person>", "stop answering a person, such as telegram:123")
  .option("--for <time>", "for a time such as 1d (default: until it is lifted)")
  .option("--in <group>", "only in the group or the server with this id")
  .action(async (person, flags) => (await import("./bans.js")).ban(person, flags));
command(natter, "unban <person>", "lift a person's bans")
  .option("--in <group>", "only the one in the group or the server with this id")
  .action(async (person, flags) => (await import("./bans.js")).unban(person, flags));
command(natter, "bans", "show who is banned").action(async (flags) => (await import("./bans.js")).list(flags));

const models = natter.command("models").description("see the configured models");
command(models, "list", "show each model's thinking levels, window and price", { isDefault: true }).action(
  async (flags) => (await import("./models.js")).list(flags),
);

command(natter, "status", "summarize the set-up")
  .option("--usage", "also ask each provider what is left of its quota")
  .option("--json", "print it as JSON")
  .action(async (flags) => (await import("./status.js")).status(flags));

const channels = natter.command("channels").description("see the configured channels");
command(channels, "list", "show each channel account, and each provider's quota", { isDefault: true })
  .option("--no-usage", "do not ask the providers")
  .option("--json", "print it as JSON")
  .action(async (flags) => (await import("./channels.js")).list(flags));

const cron = natter.command("cron").description("manage reminders and recurring jobs");
command(cron, "list", "show every job", { isDefault: true }).action(async (flags) =>
  (await import("./cron.js")).list(flags),
);
const jobOptions = (job: Command) =>
  job
    .option("--at <time>", "once, at a time such as 2030-01-31T09:00 or after a delay such as 20m")
    .option("--every <interval>", "at an interval such as 2h")
    .option("--cron <text>", 'by cron text such as "0 9 * * 1-5"')
    .option("--tz <zone>", "time zone (default: the person's /timezone, or agents.defaults.userTimezone)")
    .option("--to <chat>", "a person or a group, such as telegram:123 (default: the first owner)")
    .option("--thread <id>", "a topic or a thread of that chat")
    .option("--account <id>", "which of the channel's accounts");
jobOptions(command(cron, "add <prompt>", "add a job, with one of --at, --every and --cron")).action(
  async (prompt, flags) => (await import("./cron.js")).add(prompt, flags),
);
jobOptions(command(cron, "edit <id>", "change a job's prompt, time or chat, and keep the rest"))
  .option("--prompt <text>", "what it is to do")
  .action(async (id, flags) => (await import("./cron.js")).edit(id, flags));
command(cron, "rm <id>", "remove a job").action(async (id, flags) => (await import("./cron.js")).rm(id, flags));
command(cron, "run <id>", "have the running bot run a job now").action(async (id, flags) =>
  (await import("./cron.js")).run(id, flags),
);

const heartbeat = natter.command("heartbeat").description("see or trigger the periodic check");
command(heartbeat, "last", "show recent beats, with outcome and cost", { isDefault: true })
  .option("--agent <id>", "only this agent")
  .option("--all", "every beat that is kept")
  .action(async (flags) => (await import("./heartbeat.js")).last(flags));
command(heartbeat, "run", "have the running bot beat now")
  .option("--agent <id>", "only this agent")
  .action(async (flags) => (await import("./heartbeat.js")).run(flags));

const mcp = natter.command("mcp").description("log in to MCP servers that need OAuth");
command(mcp, "login <server>", "get tokens for one of mcp.servers, which the bot then keeps fresh").action(
  async (server, flags) => (await import("./mcp.js")).login(server, flags),
);
command(mcp, "logout <server>", "delete those tokens").action(async (server, flags) =>
  (await import("./mcp.js")).logout(server, flags),
);

command(natter, "doctor", "check the settings, keys, channels, workspace and store, and say what to do")
  .option("--fix", "also make the repairs that are safe")
  .action(async (flags) => (await import("./doctor.js")).doctor(flags));
command(natter, "usage", "show the tokens and money spent")
  .option("--by <splits>", "any of day, model, agent, sender, group and cause, with commas between (default: day)")
  .option("--days <count>", "how many days (default: 30)")
  .option("--until <date>", "the last day, such as 2030-01-31 (default: today)")
  .option("--sender <person>", "only this person, such as telegram:123")
  .option("--group <chat>", "only this group, such as telegram:-100123")
  .addOption(new Option("--json", "print JSON").conflicts("csv"))
  .option("--csv", "print CSV")
  .action(async (flags) => (await import("./usage.js")).usage(flags));

command(natter, "feedback", "show the thumbs-up and thumbs-down on answers")
  .option("--days <count>", "how many days (default: 30)", wholeNumber(1, 3660))
  .addOption(new Option("--rating <rating>", "list only these").choices(["up", "down"]))
  .option("--limit <count>", "how many to list (default: 20)", pageLength)
  .option("--json", "print JSON")
  .action(async (flags) => (await import("./feedback.js")).feedback(flags));

const sessions = natter.command("sessions").description("find conversations, read them and change their settings");
command(sessions, "list", "show the most recently active", { isDefault: true })
  .option("--search <words>", "only those with these words in their key or name")
  .option("--from <position>", "where the page starts", position)
  .option("--limit <count>", "how many (default: 50)", pageLength)
  .option("--json", "print them as JSON")
  .action(async (flags) => (await import("./sessions.js")).list(flags));
command(sessions, "show <key>", "print the end of a transcript")
  .option("--before <position>", "where the page ends", position)
  .option("--limit <count>", "how many entries (default: 50)", pageLength)
  .option("--json", "print it as JSON")
  .action(async (key, flags) => (await import("./sessions.js")).show(key, flags));
command(sessions, "set <key> <settings...>", "store overrides, such as think=high or model=inherit").action(
  async (key, pairs, flags) => (await import("./sessions.js")).set(key, pairs, flags),
);
command(sessions, "delete <key>", "remove one for good, with its transcript, settings and attachments").action(
  async (key, flags) => (await import("./sessions.js")).remove(key, flags),
);

const people = natter.command("people").description("see, export and erase what is stored of a person");
command(people, "list", "show who has written to the bot", { isDefault: true })
  .option("--search <words>", "only those with these words in their id or name")
  .option("--from <position>", "where the page starts", position)
  .option("--limit <count>", "how many (default: 50)", pageLength)
  .option("--json", "print them as JSON")
  .action(async (flags) => (await import("./people.js")).list(flags));
command(people, "show <person>", "show what is stored of a person, such as telegram:123")
  .option("--json", "print it as JSON")
  .action(async (person, flags) => (await import("./people.js")).show(person, flags));
command(people, "export <person> <file>", "write their data to a new zip file").action(async (person, file, flags) =>
  (await import("./people.js")).exportTo(person, file, flags),
);
command(people, "erase <person>", "erase their data for good")
  .option("--yes", "confirm that")
  .action(async (person, flags) => (await import("./people.js")).erase(person, flags));

command(natter, "undelivered", "show the replies that a platform refused for good")
  .option("--retry <id>", "send what is missing of one")
  .addOption(new Option("--dismiss <id>", "take one off the list, unsent").conflicts("retry"))
  .action(async (flags) => (await import("./undelivered.js")).undelivered(flags));

command(natter, "migrate", "move the stored data from SQLite to Redis, or back")
  .addOption(new Option("--to <backend>", "where to move it").choices(["redis", "sqlite"]).default("redis"))
  .option("--replace", "discard the data that is already there")
  .action(async (flags) => (await import("./migrate.js")).migrate(flags));

command(natter, "backup <file>", "write the stored data, workspaces, spaces and attachments to a new file").action(
  async (file, flags) => (await import("./backup.js")).backup(file, flags),
);
command(natter, "restore <file>", "put a backup in place")
  .option("--replace", "discard the data that is already there, and overwrite files")
  .action(async (file, flags) => (await import("./backup.js")).restore(file, flags));

natter
  .command("health")
  .description("exit with status 0 if the process that writes the health file is well")
  .addOption(healthFile())
  .action(async (flags) => (await import("./health.js")).health(flags));

exitCleanlyAfterHangUp();
endWithOutput();

try {
  await natter.parseAsync();
} catch (error) {
  if (!(error instanceof NatterError)) throw error;
  console.error(error.message);
  process.exitCode = 1;
}
exitAfterOutput();
