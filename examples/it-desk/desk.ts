import { z } from "zod";

const tickets = z.array(z.object({ id: z.number(), status: z.string(), subject: z.string() }));

export type Desk = ReturnType<typeof deskAt>;

/** The company's own system, as an HTTP API. Put yours here. */
export function deskAt(url: string, token: string) {
  async function request(path: string, signal: AbortSignal, body?: object): Promise<string> {
    const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
    const method = body ? "POST" : "GET";
    const response = await fetch(`${url}/${path}`, { method, headers, body: JSON.stringify(body), signal });
    const text = await response.text();
    if (!response.ok) throw new Error(`The desk answered with HTTP ${response.status}.`);
    return text;
  }

  return {
    openTicket: async (ticket: { person: string; subject: string; key: string }, signal: AbortSignal) =>
      tickets.element.parse(JSON.parse(await request("tickets", signal, ticket))).id,
    listTickets: async (person: string, signal: AbortSignal) =>
      tickets.parse(JSON.parse(await request(`tickets?${new URLSearchParams({ person })}`, signal))),
    resetPassword: (reset: { person: string; system: string }, signal: AbortSignal) => request("resets", signal, reset),
    refund: (refund: { person: string; item: string; dollars: number }, signal: AbortSignal) =>
      request("refunds", signal, refund),
  };
}
