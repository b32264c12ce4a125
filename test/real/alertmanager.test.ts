import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { startGateway } from "../gateway/support.js";
import { hook, TOKEN } from "../outside/support.js";
import { MEMBER, OWNER } from "../support/world.js";
import { debianProgram } from "./support/install.js";
import { startServer } from "./support/server.js";

let program;
beforeAll(async () => {
  program = await debianProgram("prometheus-alertmanager", "prometheus-alertmanager");
});

/** On loopback, with clustering off. It sends every alert to each of the URLs. */
async function startAlertmanager(urls) {
  const webhook_configs = urls.map((url) => ({ url, http_config: { authorization: { credentials: TOKEN } } }));
  const settings = {
    route: { receiver: "natter", group_by: ["alertname"], group_wait: "0s", group_interval: "1s" },
    receivers: [{ name: "natter", webhook_configs }],
  };
  // Debian's build reads its templates from /usr/share, also where its package was only unpacked.
  const mounts = ["--dev-bind", "/", "/", "--ro-bind-try", join(program, "../../share"), "/usr/share"];
  const server = await startServer("bwrap", {
    readyPath: "/-/ready",
    prepare({ port, folder }) {
      const file = join(folder, "alertmanager.yml");
      writeFileSync(file, JSON.stringify(settings));
      const listening = [`--web.listen-address=127.0.0.1:${port}`, "--cluster.listen-address="];
      const flags = [`--config.file=${file}`, `--storage.path=${folder}`, ...listening];
      return { args: [...mounts, "--die-with-parent", program, ...flags] };
    },
  });
  onTestFinished(server.stop);
  return server;
}

test("Alertmanager's alert is explained in one chat and posted in another, and so is its end", async () => {
  const hooks = {
    alerts: hook({ to: `telegram:${OWNER}`, prompt: "Explain this alert." }),
    raw: hook({ to: `telegram:${MEMBER}` }),
  };
  const bot = await startGateway({ config: { hooks } });
  const bodyIn = ({ body }) => JSON.parse(/^> (\{.*)$/m.exec(body.messages.at(-1).content)[1]);
  bot.model.respond = (request) => {
    const { commonLabels, status } = bodyIn(request);
    return { text: `${commonLabels.alertname} is ${status}.` };
  };
  const alertmanager = await startAlertmanager(Object.keys(hooks).map((name) => `${bot.url}/hooks/${name}`));

  const alert = {
    labels: { alertname: "DiskFull", instance: "db-1" },
    annotations: { summary: "/model deep The disk is 99% full" },
    startsAt: new Date(Date.now() - 60_000),
  };
  async function report(fields) {
    const [headers, body] = [{ "content-type": "application/json" }, JSON.stringify([{ ...alert, ...fields }])];
    expect((await fetch(`${alertmanager.url}/api/v2/alerts`, { method: "POST", headers, body })).status).toBe(200);
  }

  await report();
  await expect.poll(() => bot.shown(OWNER)).toEqual(["DiskFull is firing."]);
  await expect.poll(() => bot.shown(MEMBER)).toHaveLength(1);
  await report({ endsAt: new Date() });
  await expect.poll(() => bot.shown(OWNER)).toEqual(["DiskFull is firing.", "DiskFull is resolved."]);
  await expect.poll(() => bot.shown(MEMBER).map((text) => JSON.parse(text).status)).toEqual(["firing", "resolved"]);

  expect(bodyIn(bot.model.requests[0]).commonAnnotations).toEqual(alert.annotations);
  expect(bot.model.requests.map(({ body }) => body.model)).toEqual(["smart", "smart"]);
  expect(alertmanager.output()).not.toMatch(/notify.*failed/i);
});
