import { homedir } from "node:os";
import { join } from "node:path";
import { NatterError } from "../../base/errors.js";
import type { Manager } from "./service.js";

type Value = string | number | boolean | readonly string[] | { readonly [key: string]: Value };

const escaped = (text: string) => text.replace(/[&<>]/g, (sign) => `&#${sign.charCodeAt(0)};`);

function linesOf(value: Value): string[] {
  if (typeof value === "string") return [`<string>${escaped(value)}</string>`];
  if (typeof value === "number") return [`<integer>${value}</integer>`];
  if (typeof value === "boolean") return [`<${value}/>`];

  const [tag, inner] = Array.isArray(value)
    ? ["array", value.flatMap(linesOf)]
    : ["dict", Object.entries(value).flatMap(([key, each]) => [`<key>${escaped(key)}</key>`, ...linesOf(each)])];
  return [`<${tag}>`, ...inner.map((line) => `  ${line}`), `</${tag}>`];
}

export const launchd: Manager = {
  fileOf: ({ name }) => join(homedir(), "Library", "LaunchAgents", `${name}.plist`),

  render({ name, folder, command, env, stopSeconds, runAs }) {
    if (runAs) throw new NatterError("--system is for systemd. With launchd, leave it out.", { code: "bad_flag" });
    const log = join(homedir(), "Library", "Logs", `${name}.log`);
    return [
      '<?xml version="1.0" encoding="UTF-8"?>',
      '<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">',
      '<plist version="1.0">',
      ...linesOf({
        Label: name,
        WorkingDirectory: folder,
        ProgramArguments: command,
        EnvironmentVariables: env,
        RunAtLoad: true,
        KeepAlive: { SuccessfulExit: false },
        ExitTimeOut: stopSeconds,
        StandardOutPath: log,
        StandardErrorPath: log,
      }),
      "</plist>",
      "",
    ].join("\n");
  },

  nextSteps: ({ name }) => [
    [`launchctl bootout gui/$(id -u)/${name}`, "only if it is running already"],
    [`launchctl bootstrap gui/$(id -u) ~/Library/LaunchAgents/${name}.plist`, "start it now, and at each login"],
    [`tail -f ~/Library/Logs/${name}.log`, "follow its log"],
  ],
};
