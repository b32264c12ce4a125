import { createHash, timingSafeEqual } from "node:crypto";
import type { GatewaySettings } from "../config.js";
import { OWNER, SCOPES } from "../config.js";
import type { Scope } from "./shapes.js";

export interface Caller {
  /** Their id on the web channel. Admins share the owner's, so a token that loses the scope loses those chats too. */
  user: string;
  scopes: readonly Scope[];
  language?: string;
  timeZone?: string;
}

export type Identify = (token: string) => Caller | undefined;

export const THE_OWNER: Caller = { user: OWNER, scopes: SCOPES };

export const holds = ({ scopes }: Pick<Caller, "scopes">, scope: Scope) => scopes.includes(scope);

const digest = (token: string) => createHash("sha256").update(token).digest();

/** It takes the same time however much of the token is right. */
export const isSameToken = (known: string, given: string) => timingSafeEqual(digest(known), digest(given));

export const bearerToken = (authorization: string | null | undefined) => authorization?.replace(/^Bearer /i, "") ?? "";

export function identifier(ownToken: string, { tokens }: GatewaySettings["auth"]): Identify {
  const known = [
    { token: ownToken, caller: THE_OWNER },
    ...tokens.map(({ name, token, scopes }) => ({
      token,
      caller: holds({ scopes }, "operator.admin") ? THE_OWNER : { user: name, scopes },
    })),
  ];
  return (given) => known.find(({ token }) => isSameToken(token, given))?.caller;
}
