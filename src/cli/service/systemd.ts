import { homedir } from "node:os";
import { join } from "node:path";
import type { Manager } from "./service.js";

/** A `%` begins a specifier in every setting that is written here. */
const literal = (text: string) => text.replaceAll("%", "%%");

const quoted = (word: string) => `"${literal(word).replace(/["\\]/g, "\\$&")}"`;

/** Variables are expanded in arguments alone. */
const argument = (word: string) => quoted(word).replaceAll("$", () => "$$");

/** This setting takes no quotes. A space at its end would be dropped, and a backslash there would join two lines. */
const folderSetting = (folder: string) => literal(folder).replace(/[ \\]$/, "$&/");

export const systemd: Manager = {
  fileOf({ name, runAs }) {
    const own = join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "systemd", "user");
    return join(runAs ? "/etc/systemd/system" : own, `${name}.service`);
  },

  render: ({ name, folder, command: [program, ...args], env, stopSeconds, runAs }) =>
    [
      "[Unit]",
      `Description=Natter (${name})`,
      // A user's own manager has no such target.
      ...(runAs ? ["Wants=network-online.target", "After=network-online.target"] : []),
      "",
      "[Service]",
      ...(runAs ? [`User=${literal(runAs)}`] : []),
      `WorkingDirectory=${folderSetting(folder)}`,
      `ExecStart=${[quoted(program), ...args.map(argument)].join(" ")}`,
      ...Object.entries(env).map(([key, value]) => `Environment=${quoted(`${key}=${value}`)}`),
      "Restart=on-failure",
      "RestartSec=5",
      `TimeoutStopSec=${stopSeconds}`,
      "# Only the bot gets SIGTERM, so that the tools of a running turn can finish.",
      "KillMode=mixed",
      "# A command that runs out of memory does not take the bot with it.",
      "OOMPolicy=continue",
      "",
      "[Install]",
      `WantedBy=${runAs ? "multi-user" : "default"}.target`,
      "",
    ].join("\n"),

  nextSteps({ name, runAs }) {
    const [systemctl, journalctl] = runAs
      ? ["sudo systemctl", "sudo journalctl"]
      : ["systemctl --user", "journalctl --user"];
    return [
      [`${systemctl} daemon-reload`, "read the file"],
      [`${systemctl} enable ${name}`, "start it with the machine"],
      ...(runAs ? [] : [["loginctl enable-linger", "also while you are not logged in"] satisfies [string, string]]),
      [`${systemctl} restart ${name}`, "start it now"],
      [`${journalctl} -f -u ${name}`, "follow its log"],
    ];
  },
};
