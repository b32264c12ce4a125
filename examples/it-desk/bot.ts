import { fileURLToPath } from "node:url";
import { type Approver, type BotConfig, defineCommand, defineTool } from "natter";
import { z } from "zod";
import type { Desk } from "./desk.ts";

export interface ItDeskOptions {
  desk: Desk;
  /** Who approves refunds, and in which chat. */
  managers: Approver;
  /** The token that monitoring sends, and the chat in which its alerts are explained. */
  alerts: { token: string; to: string };
}

const HANDBOOK = fileURLToPath(new URL("handbook", import.meta.url));
const EXPLAIN = "Explain this alert in plain words. Search the handbook, and say what to check first.";
const ONE_DAY_S = 24 * 60 * 60;

/** All of the bot but its model and its channel, so that the test runs what production runs. */
export function itDesk({ desk, managers, alerts }: ItDeskOptions) {
  const ticket = defineCommand({
    name: "ticket",
    description: "Open a ticket",
    openTo: "everyone",
    async run({ text, person, conversation, messageId, signal }) {
      if (!text) return "Say what is wrong, as in /ticket the printer is broken.";
      // After a crash a command can run twice, and the key then keeps it to one ticket.
      const id = await desk.openTicket({ person, subject: text, key: `${conversation.id}:${messageId}` }, signal);
      return `Opened ticket ${id}.`;
    },
  });

  // Each tool acts for `person`, whom the platform names. The model cannot be talked into somebody else's account.
  const resetPassword = defineTool({
    name: "reset_password",
    description: "Sign the sender out of one system, and email them a link to choose a new password.",
    input: z.object({ system: z.enum(["email", "vpn", "wiki"]) }),
    approver: "sender",
    async run({ system }, { person, signal }) {
      await desk.resetPassword({ person, system }, signal);
      return "The link has been emailed.";
    },
  });

  const refund = defineTool({
    name: "refund",
    description: "Pay the sender back for equipment that they bought. A manager is asked first.",
    input: z.object({ item: z.string().max(200), dollars: z.number().positive().max(1000) }),
    approver: managers,
    async run({ item, dollars }, { person, signal }) {
      await desk.refund({ person, item, dollars }, signal);
      return "It will come with the next salary.";
    },
  });

  const exportTickets = defineTool({
    name: "export_tickets",
    description: "Send the sender their own tickets, as a CSV file.",
    input: z.object({}),
    repeatable: true,
    async run(_, { person, conversation, attach, signal }) {
      if (conversation.kind !== "direct") return "Tickets are private. They must ask in a direct message.";
      const tickets = await desk.listTickets(person, signal);
      const rows = tickets.map(({ id, status, subject }) => [String(id), status, subject]);
      await attach({ name: "tickets.csv", bytes: Buffer.from(toCsv([["id", "status", "subject"], ...rows])) });
      return `Tickets in the file: ${tickets.length}.`;
    },
  });

  const tools = [resetPassword, refund, exportTickets];
  const config: BotConfig = {
    agents: { defaults: { knowledge: [HANDBOOK] } },
    tools: {
      allow: ["memory_search", "memory_get", "read", ...tools.map(({ name }) => name)],
      approvalTimeoutSeconds: ONE_DAY_S,
    },
    hooks: { alerts: { ...alerts, prompt: EXPLAIN } },
    budgets: { sender: { daily: { usd: 1 } }, run: { daily: { usd: 5 } } },
  };
  return { commands: [ticket], tools, config };
}

/** An apostrophe keeps a spreadsheet from running a subject as a formula, and the BOM tells Excel that it is UTF-8. */
function toCsv(rows: string[][]): string {
  const cell = (text: string) => `"${text.replace(/^(?=\s*[=+\-@])/, "'").replaceAll('"', '""')}"`;
  return `\uFEFF${rows.map((row) => `${row.map(cell).join(",")}\r\n`).join("")}`;
}
