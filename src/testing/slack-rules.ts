export type Params = Record<string, string | undefined>;

/** Slack refuses with a word under status 200, but for a rate limit or an outage. */
export class SlackRefusal extends Error {
  readonly details: { status?: number; retryAfter?: number; needed?: string };

  constructor(error: string, details: SlackRefusal["details"] = {}) {
    super(error);
    this.details = details;
  }
}

/** A chat's type shows in its id: `D` for direct, `G` for private, `M` (here only) for a group of people, or else public. */
export function chatTypeOf(channel = ""): { type: string; event: string; scope: string } {
  const [type, plural] = { D: ["im", "im"], G: ["group", "groups"], M: ["mpim", "mpim"] }[channel.charAt(0)] ?? [];
  return {
    type: type ?? "channel",
    event: `message.${plural ?? "channels"}`,
    scope: `${plural ?? "channels"}:history`,
  };
}

/** From Slack's reference: each method's scope, and the calls a minute of its tier. */
const METHODS: Record<string, { scope?: string; perMinute?: number }> = {
  "auth.test": {},
  "apps.connections.open": {},
  "agents.sessions.setStatus": { scope: "chat:write" },
  "chat.startStream": { scope: "chat:write" },
  "chat.appendStream": { scope: "chat:write" },
  "chat.stopStream": { scope: "chat:write" },
  "chat.postMessage": { scope: "chat:write", perMinute: 400 },
  "chat.postEphemeral": { scope: "chat:write", perMinute: 100 },
  "chat.update": { scope: "chat:write", perMinute: 50 },
  "chat.delete": { scope: "chat:write", perMinute: 50 },
  "conversations.history": { perMinute: 50 },
  "conversations.info": { perMinute: 50 },
  "conversations.replies": { perMinute: 50 },
  "files.completeUploadExternal": { scope: "files:write", perMinute: 100 },
  "files.getUploadURLExternal": { scope: "files:write", perMinute: 100 },
  "files.info": { scope: "files:read", perMinute: 100 },
  "reactions.add": { scope: "reactions:write", perMinute: 50 },
  "reactions.remove": { scope: "reactions:write", perMinute: 20 },
  "usergroups.list": { scope: "usergroups:read", perMinute: 20 },
  "users.info": { scope: "users:read", perMinute: 100 },
};
const POSTS_IN_A_BURST = 4;

export function scopeOf(method: string, { channel }: Params): string | undefined {
  if (method === "conversations.info") return chatTypeOf(channel).scope.replace("history", "read");
  return method.startsWith("conversations.") ? chatTypeOf(channel).scope : METHODS[method]?.scope;
}

export class SlackRates {
  readonly #calls: { method: string; atMs: number }[] = [];
  readonly #restedAtMs = new Map<string, number>();

  /** Counts a call, or refuses it. A chat takes a message a second, after a short burst. */
  count(method: string, { channel = "" }: Params): void {
    const atMs = Date.now();
    const recent = this.#calls.filter((call) => call.method === method && call.atMs > atMs - 60_000);
    const behindMs = method === "chat.postMessage" ? Math.max(0, (this.#restedAtMs.get(channel) ?? 0) - atMs) : 0;
    if (recent.length >= (METHODS[method]?.perMinute ?? Infinity) || behindMs > (POSTS_IN_A_BURST - 1) * 1000)
      throw new SlackRefusal("ratelimited", { status: 429, retryAfter: 1 });

    this.#calls.push({ method, atMs });
    if (method === "chat.postMessage") this.#restedAtMs.set(channel, atMs + behindMs + 1000);
  }
}
