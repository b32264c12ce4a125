import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, onTestFinished, vi } from "vitest";
import { NAME, PASSWORD, startProxy } from "../proxy/support.js";
import { testTraffic } from "../proxy/traffic.js";
import { debianProgram } from "./support/install.js";
import { startServer } from "./support/server.js";

vi.mock("../../src/testing/http.js", { spy: true });

let tinyproxy;

beforeAll(async () => {
  tinyproxy = await debianProgram("tinyproxy", "tinyproxy-bin");
});

// Natter talks to Tinyproxy alone. Behind that, the stand-in takes the place of DNS and of the servers' TLS.
testTraffic(async () => {
  const behind = await startProxy({ needsLogin: false });
  const { url, stop } = await startServer(tinyproxy, {
    prepare({ port, folder }) {
      const file = join(folder, "tinyproxy.conf");
      const upstream = `Upstream http ${new URL(behind.url).host}`;
      writeFileSync(file, `Listen 127.0.0.1\nPort ${port}\nTimeout 600\nBasicAuth ${NAME} ${PASSWORD}\n${upstream}\n`);
      return { args: ["-d", "-c", file] };
    },
  });
  onTestFinished(stop);
  return { ...behind, url };
});
