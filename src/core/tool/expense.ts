/**
 * Something that a tool buys from another service.
 *
 * @example
 * const sms: Expense = { name: "sms", usd: 0.04, signal: context.signal };
 */
export interface Expense {
  /** What usage reports list it as, in place of a model. */
  name: string;
  usd: number;
  signal: AbortSignal;
}

/**
 * Says that paid work failed without costing anything. After any other error it is charged for, as it may have been served.
 *
 * @example
 * if (response.status === 429) throw new NotCharged("The service is busy.");
 */
export class NotCharged extends Error {}
