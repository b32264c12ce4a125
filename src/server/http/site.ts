import { lazily } from "../../base/lazily.js";
import type { Services } from "../../chat/services.js";
import type { Site } from "./port.js";

/** What a bot serves without the gateway. Each part is loaded by its first request. */
export function hooksAndHealth(services: Services, isDraining: () => boolean): Required<Pick<Site, "fetch" | "hooks">> {
  const health = lazily(async () => (await import("./health.js")).healthChecks(services, isDraining));
  const hooks = lazily(async () => (await import("./hooks.js")).hookRoutes(services));
  return {
    fetch: async (request) => (await health())(request),
    hooks: async (request) => (await hooks())(request),
  };
}
