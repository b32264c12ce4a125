import { approvePairing, denyPairing, listPairings, listRequests, revokePairing } from "../../state/pairing/pairing.js";
import type { Handlers } from "../api/dispatch.js";

export const PAIRING: Handlers<"pairing.list" | "pairing.approve" | "pairing.deny" | "pairing.revoke"> = {
  "pairing.list": async ({ parts: { store } }, { includeApproved }) => ({
    requests: (await listRequests(store)).map(({ replyTo: _to, locale: _locale, ...request }) => request),
    approved: includeApproved ? await listPairings(store) : [],
  }),

  async "pairing.approve"({ parts: { store, registry, broadcast } }, params) {
    const { person, name, replyTo } = await approvePairing(store, registry.catalog, params);
    broadcast.publish({ type: "outbox", to: replyTo });
    return { person, name };
  },

  async "pairing.deny"({ parts }, { code }) {
    const { person, name } = await denyPairing(parts.store, code);
    return { person, name };
  },

  async "pairing.revoke"({ parts }, { person }) {
    await revokePairing(parts.store, person);
    return {};
  },
};
