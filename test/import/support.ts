import { mkdirSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { onTestFinished } from "vitest";
import { CHANNEL_TYPES } from "../../src/cli/context.js";
import { convert } from "../../src/cli/import/convert.js";
import { readSource } from "../../src/cli/import/source.js";
import { scratchFolder } from "../support/scratch.js";

const TOKENS = {
  TELEGRAM_BOT_TOKEN: "1:a",
  DISCORD_BOT_TOKEN: "a.b.c",
  SLACK_BOT_TOKEN: "xoxb-1",
  SLACK_APP_TOKEN: "xapp-1",
};

const LEAST = { agents: { defaults: { model: "ollama/small" } } };

export const sourceOf = (settings, files?) =>
  scratchFolder({ "openclaw.json": JSON.stringify({ ...LEAST, ...settings }), ...files });

export async function converted(settings, files?) {
  const site = { folder: scratchFolder(), env: TOKENS, channelTypes: CHANNEL_TYPES };
  return convert(await readSource(sourceOf(settings, files)), site);
}

export const contents = (folder) =>
  readdirSync(folder, { recursive: true }).map((name) => {
    const path = join(folder, name);
    return [name, statSync(path).isFile() && readFileSync(path, "utf8")];
  });

/** The database stays open, so that its rows are still in the write-ahead log, as they are after a kill. */
export function writeDatabase(folder, tables) {
  mkdirSync(join(folder, "state"));
  const db = new DatabaseSync(join(folder, "state/openclaw.sqlite"));
  onTestFinished(() => db.close());
  db.exec("PRAGMA journal_mode = WAL");
  for (const [table, rows] of Object.entries(tables)) {
    const columns = Object.keys(rows[0]);
    db.exec(`CREATE TABLE ${table} (${columns})`);
    for (const row of rows)
      db.prepare(`INSERT INTO ${table} VALUES (${columns.map(() => "?")})`).run(...Object.values(row));
  }
}
