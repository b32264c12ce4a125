import { SECOND_MS, waitAtMost } from "../../base/time.js";
import type { Services } from "../../chat/services.js";
import type { HttpHandler } from "../../core/channel/channel.js";
import { notFound, plain } from "./router.js";

const READY_WITHIN_MS = 2 * SECOND_MS;

/** Serves `/healthz` and `/readyz`. */
export function healthChecks(services: Pick<Services, "store">, isDraining: () => boolean): HttpHandler {
  const takesWrites = storageCheck(services);

  return async ({ url }) => {
    const { pathname } = new URL(url);
    if (pathname === "/healthz") return plain(200, "Alive.");
    if (pathname !== "/readyz") return notFound();
    if (isDraining()) return plain(503, "Stopping.");
    return (await takesWrites()) ? plain(200, "Ready.") : plain(503, "Storage takes no writes.");
  };
}

/** Checks share one write, so that they do not pile up during an outage. */
function storageCheck({ store }: Pick<Services, "store">): () => Promise<boolean> {
  let writing: Promise<boolean> | undefined;
  return async () => {
    writing ??= store.commit({ changes: [] }).finally(() => {
      writing = undefined;
    });
    let isStored = false;
    await waitAtMost(
      READY_WITHIN_MS,
      writing.then(() => {
        isStored = true;
      }),
    );
    return isStored;
  };
}
