import { type BotConfig, defineTool } from "natter";
import { z } from "zod";

export interface Shop {
  /** Finds an order only among this customer's own. */
  findOrder(customer: string, orderId: string, signal: AbortSignal): Promise<object | undefined>;
}

/** All of the bot but its model and its channel, so that the test runs what production runs. */
export function supportBot(shop: Shop) {
  const orderStatus = defineTool({
    name: "order_status",
    description: "Find where one of the customer's orders is now.",
    input: z.object({ orderId: z.string().regex(/^[A-Z\d-]{1,20}$/) }),
    summarize: ({ orderId }) => `look up order ${orderId}`,
    repeatable: true,
    // The platform says who is asking. The model does not, so nobody can talk it into another customer's order.
    run: async ({ orderId }, { person, signal }) =>
      (await shop.findOrder(person, orderId, signal)) ?? "This customer has no such order.",
  });

  const config: BotConfig = {
    tools: { allow: [orderStatus.name] },
    budgets: { sender: { daily: { usd: 0.25 } }, agent: { monthly: { usd: 200 } } },
  };
  return { tools: [orderStatus], config };
}
