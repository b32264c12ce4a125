import { getRequestListener } from "@hono/node-server";
import { Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import type { Site, WebhookHandler } from "./port.js";

const MAX_BODY_BYTES = 1 << 20;

/** A webhook comes under a public name and proves itself by its platform's secret, so its `Host` is not checked. */
export function webhookApp(find: (path: string) => WebhookHandler | undefined, site: () => Site | undefined) {
  const app = new Hono()
    .post(
      "*",
      bodyLimit({ maxSize: MAX_BODY_BYTES }),
      (c) => find(new URL(c.req.url).pathname)?.(c.req.raw) ?? c.notFound(),
    )
    .get("*", (c) => site()?.fetch(c.req.raw) ?? c.notFound())
    // The platform sends it again.
    .onError((error, c) => ("getResponse" in error ? error.getResponse() : c.text("Not stored.", 503)));

  return getRequestListener(app.fetch, { overrideGlobalObjects: false });
}
