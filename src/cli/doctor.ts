import { secretsOf } from "../app/setup/secrets.js";
import { printable } from "../base/text.js";
import { type CommonFlags, load } from "./context.js";
import type { Finding } from "./doctor/check.js";
import { examine } from "./doctor/doctor.js";

/** A configuration that does not load ends this as it does any command, with every fault listed. */
export async function doctor(flags: CommonFlags & { fix?: boolean }): Promise<void> {
  const loaded = await load(flags);
  const secrets = secretsOf(loaded.setup, loaded.channels);

  const all: Finding[] = [];
  for await (const { heading, findings } of examine(loaded, { secrets, fix: flags.fix })) {
    console.log(heading);
    for (const { level, text, fix } of findings) {
      console.log(`  ${level.padEnd(9)}  ${printable(secrets.mask(text))}${fix ? " [--fix]" : ""}`);
    }
    all.push(...findings);
  }

  const count = (wanted: Finding["level"]) => all.filter(({ level }) => level === wanted).length;
  console.log(`\nProblems: ${count("problem")}. Warnings: ${count("warning")}.`);
  if (all.some(({ fix }) => fix)) console.log("`natter doctor --fix` sees to those marked [--fix].");
  if (count("problem") > 0) process.exitCode = 1;
}
