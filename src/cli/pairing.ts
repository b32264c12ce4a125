import { MINUTE_MS } from "../base/time.js";
import { operate } from "./admin.js";
import type { CommonFlags } from "./context.js";
import { who } from "./people.js";

export async function list(flags: CommonFlags): Promise<void> {
  const { requests, approved } = await operate(flags, "pairing.list", {});
  console.log(requests.length > 0 ? "Waiting for approval:" : "Nobody is waiting for approval.");
  for (const request of requests) {
    const minutes = Math.ceil((request.expiresAtMs - Date.now()) / MINUTE_MS);
    console.log(`  ${request.code}  ${who(request)}, for ${minutes} more min`);
  }

  if (approved.length > 0) console.log("Approved:");
  for (const pairing of approved) console.log(`  ${who(pairing)}${pairing.isOwner ? ", owner" : ""}`);
}

export async function approve(code: string, flags: CommonFlags & { owner?: boolean }): Promise<void> {
  const person = await operate(flags, "pairing.approve", { code, asOwner: flags.owner });
  console.log(`Approved ${who(person)}${flags.owner ? " as an owner" : ""}.`);
}

export async function deny(code: string, flags: CommonFlags): Promise<void> {
  console.log(`Denied ${who(await operate(flags, "pairing.deny", { code }))}.`);
}

export async function revoke(person: string, flags: CommonFlags): Promise<void> {
  await operate(flags, "pairing.revoke", { person });
  console.log(`Revoked ${person}.`);
}
