import type { Client } from "@modelcontextprotocol/client";

/** Has the client answer a server's forms with their defaults. Call it before the handshake. */
export function answerWithDefaults(client: Client): void {
  // The SDK fills the defaults into an answer that lacks them.
  client.registerCapabilities({ elicitation: { form: { applyDefaults: true } } });
  client.setRequestHandler("elicitation/create", ({ params }) => {
    const { properties = {}, required = [] } = "requestedSchema" in params ? params.requestedSchema : {};
    const filled = Object.keys(properties).filter((name) => properties[name]?.default !== undefined);
    // A form with nothing to fill in asks for a person's consent.
    const isAnswerable = filled.length > 0 && required.every((name) => filled.includes(name));
    return isAnswerable ? { action: "accept", content: {} } : { action: "decline" };
  });
}
