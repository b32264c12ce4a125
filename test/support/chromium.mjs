import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];

const folders = process.env.PATH.split(delimiter);
const onPath = NAMES.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);

export const CHROMIUM = process.env.CHROMIUM ?? onPath ?? NAMES[0];

export async function launchChromium() {
  const { chromium } = await import("playwright-core");
  return chromium.launch({
    executablePath: CHROMIUM,
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ],
  });
}
