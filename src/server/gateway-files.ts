import { randomBytes, randomUUID } from "node:crypto";
import { existsSync, linkSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { codeOf, NatterError } from "../base/errors.js";

/** What a running bot leaves for the command line. */
export interface Whereabouts {
  url: string;
  token: string;
  pid: number;
}

export const tokenFile = (stateDir: string) => join(stateDir, "gateway.token");
const addressFile = (stateDir: string) => join(stateDir, "gateway.json");

export const gatewayFiles = (stateDir: string) => [tokenFile(stateDir), addressFile(stateDir)];

/** Makes it on first use. Processes that start together agree, as only one can link the name. */
export function loadToken(stateDir: string): string {
  const file = tokenFile(stateDir);
  try {
    if (!existsSync(file))
      writeSecretSync(file, `${randomBytes(32).toString("base64url")}\n`, { publish: linkSync, flush: true });
  } catch (error) {
    if (codeOf(error) !== "EEXIST") throw error;
  }

  const token = readFileSync(file, "utf8").trim();
  if (token) return token;
  throw new NatterError(`${file} is empty. Delete it, and the next start makes a new token.`, { code: "bad_token" });
}

export function leaveWhereabouts(stateDir: string, { url, token }: Omit<Whereabouts, "pid">): void {
  writeSecretSync(addressFile(stateDir), JSON.stringify({ url, token, pid: process.pid }), { publish: renameSync });
}

export function readWhereabouts(stateDir: string): Whereabouts | undefined {
  try {
    return JSON.parse(readFileSync(addressFile(stateDir), "utf8"));
  } catch {
    return undefined;
  }
}

/** Unless another process has left its own since. */
export function removeWhereabouts(stateDir: string): void {
  if (readWhereabouts(stateDir)?.pid === process.pid) rmSync(addressFile(stateDir), { force: true });
}

/** `flush` is for a file that must outlast a power cut. */
function writeSecretSync(
  file: string,
  text: string,
  { publish, flush }: { publish(from: string, to: string): void; flush?: boolean },
): void {
  const unfinished = `${file}.${randomUUID()}.tmp`;
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  try {
    writeFileSync(unfinished, text, { mode: 0o600, flush });
    publish(unfinished, file);
  } finally {
    rmSync(unfinished, { force: true });
  }
}
