import { createHash } from "node:crypto";
import { HOUR_MS, MINUTE_MS } from "../../base/time.js";
import { readErased } from "../../state/people/erased.js";
import type { Command } from "./command.js";

const CODE_CHANGES_EVERY_MS = 10 * MINUTE_MS;
/** An erasure breaks off whatever turn is running in the person's groups, so nobody may ask for one after another. */
const MIN_INTERVAL_MS = HOUR_MS;

/** It is no secret. It keeps an old button, or one that was shown to somebody else, from erasing whoever presses it. */
function codeFor(person: string, atMs: number): string {
  const period = Math.floor(atMs / CODE_CHANGES_EVERY_MS);
  return createHash("sha256").update(`${person} ${period}`).digest("hex").slice(0, 6);
}

export const forget: Command = {
  name: "forget",
  takes: "text",
  openTo: "everyone",
  async run({ parts: { store }, person, texts, text }) {
    const nowMs = store.now();
    const { atMs: erasedAtMs = 0 } = await readErased(store, person);
    if (Math.abs(nowMs - erasedAtMs) < MIN_INTERVAL_MS) return texts.forget.tooSoon;

    const code = codeFor(person, nowMs);
    const typed = text.trim().toLowerCase();
    if (typed === code || typed === codeFor(person, nowMs - CODE_CHANGES_EVERY_MS)) return { erasesSender: true };

    const command = `/forget ${code}`;
    return { reply: texts.forget.confirm(command), buttons: [{ label: texts.forget.button, command }] };
  },
};
