import { approvePairing, denyPairing, listPairings, listRequests, revokePairing } from "../intake/pairing.js";
import { MINUTE_MS } from "../runtime/time.js";
import { type CommonFlags, printable, withStore } from "./context.js";

const who = ({ person, name }: { person: string; name?: string }) => (name ? `${person} (${printable(name)})` : person);

export function list(flags: CommonFlags): Promise<void> {
  return withStore(flags, async (store) => {
    const requests = await listRequests(store);
    console.log(requests.length > 0 ? "Waiting for approval:" : "Nobody is waiting for approval.");
    for (const request of requests) {
      const minutes = Math.ceil((request.expiresAtMs - Date.now()) / MINUTE_MS);
      console.log(`  ${request.code}  ${who(request)}, for ${minutes} more min`);
    }

    const pairings = await listPairings(store);
    if (pairings.length > 0) console.log("Approved:");
    for (const pairing of pairings) console.log(`  ${who(pairing)}${pairing.isOwner ? ", owner" : ""}`);
  });
}

export function approve(code: string, flags: CommonFlags & { owner?: boolean }): Promise<void> {
  return withStore(flags, async (store, { registry }) => {
    const request = await approvePairing(store, registry.catalog, { code, asOwner: flags.owner === true });
    console.log(`Approved ${who(request)}${flags.owner ? " as an owner" : ""}.`);
  });
}

export function deny(code: string, flags: CommonFlags): Promise<void> {
  return withStore(flags, async (store) => console.log(`Denied ${who(await denyPairing(store, code))}.`));
}

export function revoke(person: string, flags: CommonFlags): Promise<void> {
  return withStore(flags, async (store) => {
    await revokePairing(store, person);
    console.log(`Revoked ${person}.`);
  });
}
