import type { Config } from "../config/schema.js";

export type WebhookHandler = (request: Request) => Promise<Response>;

export interface Listener {
  url: string;
  close(): void;
}

/** The HTTP endpoints of a process's channels. It listens only while there is one, so a stand-by holds no port. */
export class Webhooks {
  readonly #gateway: Config["gateway"];
  readonly #handlers = new Map<string, WebhookHandler>();
  #listening: Promise<Listener> | undefined;

  constructor(gateway: Config["gateway"]) {
    this.#gateway = gateway;
  }

  /** Resolves with the endpoint's URL. */
  async add(path: string, handler: WebhookHandler): Promise<string> {
    this.#handlers.set(path, handler);
    this.#listening ??= import("./server.js").then(({ listen }) =>
      listen(this.#gateway, (at) => this.#handlers.get(at)),
    );
    return (await this.#listening).url + path;
  }

  async remove(path: string): Promise<void> {
    if (!this.#handlers.delete(path) || this.#handlers.size > 0) return;
    const listening = this.#listening;
    this.#listening = undefined;
    (await listening?.catch(() => undefined))?.close();
  }
}
