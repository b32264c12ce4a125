import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { serveStatic } from "@hono/node-server/serve-static";
import { type Context, Hono } from "hono";
import { lazily } from "../../base/lazily.js";
import { logFault } from "../../base/logging/logger.js";
import type { Services, Snapshot } from "../../chat/services.js";
import { bearerToken, holds, type Identify } from "../api/tokens.js";
import type { GatewaySettings } from "../config.js";
import { healthChecks } from "./health.js";
import { isOwnHost, refuseForeign } from "./origins.js";
import type { Port } from "./port.js";

const APP_FOLDER = join(createRequire(import.meta.url).resolve("natter/package.json"), "../dist/web");
const PROXY_HEADERS = ["forwarded", "x-forwarded-for", "x-real-ip"];

const HEADERS = {
  "Content-Security-Policy":
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; font-src 'self'; " +
    "media-src blob:; connect-src 'self'; manifest-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  "X-Content-Type-Options": "nosniff",
  "Referrer-Policy": "no-referrer",
  "Cross-Origin-Opener-Policy": "same-origin",
  "Cache-Control": "no-cache",
};

interface Options {
  settings: GatewaySettings;
  port: Port;
  identify: Identify;
  hasApp: boolean;
  isDraining(): boolean;
}

export function pages(services: Services, { settings, port, identify, hasApp, isDraining }: Options): Hono {
  const { allowedOrigins } = settings;
  const metrics = lazily(async () => (await import("./metrics.js")).metricsOf(services));
  const health = healthChecks(services, isDraining);

  const mayScrape = ({ req }: Context) => {
    const caller = identify(bearerToken(req.header("authorization")));
    if (caller) return holds(caller, "operator.read");
    return (
      !servesOutside(settings, port, services.snapshot()) &&
      isOwnHost(req.header("host")) &&
      !PROXY_HEADERS.some((name) => req.header(name))
    );
  };

  const app = new Hono()
    .onError((error, c) => {
      logFault(services.log, error, "serving a page");
      return c.text("Something went wrong. The bot's log has the cause.", 500);
    })
    .on("GET", ["/healthz", "/readyz"], (c) => health(c.req.raw))
    .get("/metrics", async (c) => {
      if (!mayScrape(c)) return c.text("Send a token with operator.read, as Authorization: Bearer.", 401);
      const registry = await metrics();
      return c.body(await registry.metrics(), 200, { "Content-Type": registry.contentType });
    });
  if (!hasApp) return app;

  app.use(async (c, next) => {
    const refusal = refuseForeign(c.req.header(), allowedOrigins);
    for (const [name, value] of Object.entries(HEADERS)) c.header(name, value);
    return refusal ? c.text(refusal, 403) : next();
  });
  return existsSync(APP_FOLDER)
    ? app.use(serveStatic({ root: APP_FOLDER }))
    : app.get("/", (c) => c.text("The web app has not been built. Run `npm run build`, and start the bot again."));
}

/** A proxy on this machine can make the whole world's requests look local, so this goes by what the bot is set up to do. */
function servesOutside(gateway: GatewaySettings, port: Port, { accounts, config }: Snapshot): boolean {
  return (
    gateway.bind !== "loopback" ||
    gateway.allowedOrigins.length > 0 ||
    accounts.some(({ channel }) => channel.webhookUrl || channel.usesWebhook) ||
    Object.keys(config.hooks).length > 0 ||
    port.hasServedWebhooks
  );
}
