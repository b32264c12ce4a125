import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { ProxyRules } from "../../src/base/proxy/rules.js";
import { openTunnel } from "../../src/base/proxy/tunnel.js";
import { serveOnLoopback } from "../../src/testing/http.js";
import { NAME, PASSWORD, startProxy, withLogin } from "../proxy/support.js";
import { testTraffic } from "../proxy/traffic.js";
import { debianProgram } from "./support/install.js";
import { startServer } from "./support/server.js";

vi.mock("../../src/testing/http.js", { spy: true });

let tinyproxy;
let microsocks;

beforeAll(async () => {
  tinyproxy = await debianProgram("tinyproxy", "tinyproxy-bin");
  microsocks = await debianProgram("microsocks", "microsocks");
});

// Natter talks to Tinyproxy alone. Behind that, the stand-in takes the place of DNS and of the servers' TLS.
describe("Tinyproxy", () =>
  testTraffic(async () => {
    const behind = await startProxy({ needsLogin: false });
    const { url, stop } = await startServer(tinyproxy, {
      prepare({ port, folder }) {
        const file = join(folder, "tinyproxy.conf");
        const upstream = `Upstream http ${new URL(behind.url).host}`;
        writeFileSync(
          file,
          `Listen 127.0.0.1\nPort ${port}\nTimeout 600\nBasicAuth ${NAME} ${PASSWORD}\n${upstream}\n`,
        );
        return { args: ["-d", "-c", file] };
      },
    });
    onTestFinished(stop);
    return { ...behind, url };
  }));

test("MicroSocks opens a tunnel by name or by address, and each of its refusals is told apart", async () => {
  vi.mocked(serveOnLoopback).mockReset();
  const { url, stop } = await startServer(microsocks, {
    prepare: ({ port }) => ({ args: ["-i", "127.0.0.1", "-p", String(port), "-u", NAME, "-P", PASSWORD] }),
  });
  onTestFinished(stop);
  const site = await serveOnLoopback((_, response) => response.end("Here."));
  const address = url.replace("http", "socks5");
  const open = (HTTPS_PROXY, host = "127.0.0.1") =>
    openTunnel(new ProxyRules({ HTTPS_PROXY }).proxies["https:"], host, Number(new URL(site.url).port));

  for (const host of ["127.0.0.1", "localhost"]) {
    const socket = await open(withLogin(address), host);
    socket.write("GET / HTTP/1.0\r\n\r\n");
    expect(await text(socket)).toMatch(/^HTTP.*Here\.$/s);
  }
  for (const wrong of [address, withLogin(address).replace(PASSWORD, "wrong")])
    await expect(open(wrong)).rejects.toMatchObject({ code: "proxy_login_refused" });
  await expect(open(site.url.replace("http", "socks5"))).rejects.toMatchObject({ code: "proxy_unreachable" });
  await site.close();
  await expect(open(withLogin(address))).rejects.toMatchObject({ code: "proxy_refused" });
});
