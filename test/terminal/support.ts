import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { PassThrough, Writable } from "node:stream";
import { expect, onTestFinished } from "vitest";
import { TerminalChat } from "../../src/cli/terminal/chat.js";

// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what a terminal reads
const PIECES = /\x1b\[([?\d;]*)([A-Za-z])|./gsu;

/** A terminal that knows only the commands which the interface may send. Each character takes one column. */
export class FakeScreen extends Writable {
  columns = 60;
  rows = 16;
  raw = "";
  strays = [];
  #lines = [[]];
  #row = 0;
  #column = 0;

  get text() {
    return this.#lines
      .map((line) =>
        Array.from(line, (cell) => cell ?? " ")
          .join("")
          .trimEnd(),
      )
      .join("\n");
  }

  _write(bytes, _, done) {
    this.raw += bytes;
    for (const [piece, argument, command] of String(bytes).matchAll(PIECES)) {
      const line = this.#lines[this.#row];
      // Nothing that has scrolled off the screen can be reached again.
      if (command === "A") this.#row = Math.max(this.#row - argument, this.#lines.length - this.rows, 0);
      else if (command === "G") this.#column = argument - 1;
      else if (command === "C") this.#column += 1;
      else if (command === "K") line.splice(this.#column);
      else if (command === "J" && !argument) this.#lines.splice(this.#row + 1);
      else if (command === "m" || /^\?(7|25|2004)$/.test(argument)) continue;
      else if (piece === "\r") this.#column = 0;
      else if (piece === "\n") this.#lines[++this.#row] ??= [];
      else if (/\p{Cc}/u.test(piece)) this.strays.push(piece);
      else line[this.#column++] = piece;
    }
    done();
  }
}

export async function openTerminal(bot, { hasColor = true } = {}) {
  const client = await bot.join();
  const input = Object.assign(new PassThrough(), { setRawMode: (isRaw) => (input.isRaw = isRaw) });
  const screen = new FakeScreen();
  const ended = new TerminalChat(client, "main", { input, output: screen, hasColor }).run().catch(({ code }) => code);
  onTestFinished(() => expect(screen.strays).toEqual([]));

  const shows = (expected) => expect.poll(() => screen.text).toMatch(expected);
  await shows("mock/");
  return { screen, input, ended, shows, type: (keys) => input.write(keys) };
}

/** Runs the built program, in a shell that was spawned with `spawnOptions`. */
export const shellLine = (command) => `exec "$NODE" --import "$GUARD" "$CLI" ${command}`;

export function spawnOptions(world) {
  writeFileSync(join(world.folder, "natter.json"), JSON.stringify(world.config));
  const env = {
    PATH: process.env.PATH,
    HOME: world.folder,
    NATTER_STATE_DIR: world.stateDir,
    NODE: process.execPath,
    GUARD: resolve("test/support/loopback-only.mjs"),
    CLI: resolve("dist/src/cli/main.js"),
  };
  return { cwd: world.folder, env };
}
