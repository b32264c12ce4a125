export interface QuotaWindow {
  /** Such as `5 hours` or `Premium requests`. */
  label: string;
  /** From 0 to 100. */
  percentLeft: number;
  resetsAtMs?: number;
}

export interface Quota {
  windows: QuotaWindow[];
  /** Prepaid money. The amount is a decimal, as the provider wrote it. */
  balances?: { currency: string; amount: string }[];
}

export interface QuotaContext {
  credential: string;
  /** `models.providers.<id>.quota.accountId` */
  accountId: string | undefined;
  /** Asks the endpoint, with the credential as a bearer token unless `headers` has an `authorization`. A body makes it a POST. */
  request(options?: { headers?: Record<string, string>; body?: unknown }): Promise<unknown>;
  signal: AbortSignal;
}

/** How a provider tells what is left of a plan. */
export interface QuotaSource {
  /**
   * A fixed address is the vendor's, and is not asked while the provider has a `baseUrl` elsewhere. A function gives
   * an address on whichever server the provider uses. `models.providers.<id>.quota.url` overrides both.
   */
  url?: string | ((baseUrl: string) => string);
  /** Comes before the provider's keys from configuration, auth profiles and the environment. */
  resolveCredential?(): string | undefined | Promise<string | undefined>;
  /** In place of the provider's own `keyVariables`. */
  keyVariables?: readonly string[];
  /** Whether the endpoint takes this kind of key. Others are not sent. */
  accepts?(credential: string): boolean;
  /** May throw: the message becomes the provider's one line. Without it, the provider is listed as having no windows. */
  read?(context: QuotaContext): Promise<Quota>;
}
