import { fileURLToPath } from "node:url";
import { beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { serveOnLoopback } from "../../src/testing/http.js";
import { runCli, spawnIn } from "../support/cli.js";
import { writeFiles } from "../support/scratch.js";
import { createWorld } from "../support/world.js";
import { far, startProxy, startSocksProxy, variablesFor, withLogin } from "./support.js";
import { testTraffic } from "./traffic.js";

vi.mock("../../src/testing/http.js", { spy: true });

describe("through a proxy", () => testTraffic(startProxy));

describe("a bot", () => {
  beforeEach(() => void vi.mocked(serveOnLoopback).mockReset());

  /** Its model is behind the proxy, unless it is `near`. */
  async function ask(variables, { near = false, start = startProxy } = {}) {
    const proxy = await start();
    const world = await createWorld();
    if (!near) world.config.models.providers.mock.baseUrl = far(world.model.url);
    const env = { NODE_EXTRA_CA_CERTS: proxy.certFile, ...variables(proxy, world) };
    return { ...(await spawnIn(world, ["agent", "--message", "hi"], { env }).ended), asked: proxy.asked };
  }

  test("reads the proxy from .env, and can speak TLS to it", async () => {
    const { stdout } = await ask(({ tlsUrl }, { folder }) =>
      writeFiles(folder, { ".env": `HTTPS_PROXY=${withLogin(tlsUrl)}\n` }),
    );
    expect(stdout).toContain("echo: hi");
  });

  test("goes through a SOCKS5 proxy, which looks the name up", async () => {
    const { stdout, asked } = await ask(variablesFor, { start: startSocksProxy });
    expect(stdout).toContain("echo: hi");
    expect(asked[0]).toContain("CONNECT far.test:");
  });

  test("reaches loopback without the proxy", async () => {
    expect(await ask(variablesFor, { near: true })).toMatchObject({ stdout: "echo: hi\n", asked: [] });
  });

  test("checks the certificate at the far end of a tunnel", async () => {
    const proxy = await startProxy();
    const world = await createWorld();
    world.config.models.providers.mock.baseUrl = far(world.model.url);
    world.config.channels.telegram.apiRoot = far(world.telegram.url);
    const { stdout } = await spawnIn(world, ["doctor"], { env: { HTTPS_PROXY: withLogin(proxy.url) } }).ended;
    expect(stdout.match(/self.signed.cert/gi), stdout).toHaveLength(2);
  });
});

test.each(["https", "http"])("an SDK's own look-up still guards its download over %s", async (scheme) => {
  vi.mocked(serveOnLoopback).mockReset();
  const [proxy, files] = [await startProxy(), await serveOnLoopback((_, response) => response.end("the file"))];
  onTestFinished(files.close);
  const script = fileURLToPath(new URL("guarded-download.mjs", import.meta.url));
  const { stdout } = await runCli([far(files.url, scheme)], { script, env: variablesFor(proxy) });
  expect(stdout).toBe("the file\nrefused\n");
  expect(proxy.asked).toEqual([`CONNECT ${new URL(files.url).host}`]);
});
