import type { WhatsAppAdapter } from "@chat-adapter/whatsapp";
import { importPeer, type SdkLogger } from "natter/chat-sdk";
import { httpRequest, readBody } from "natter/plugin-sdk";
import type { Keys } from "./options.js";

const CALL_TIMEOUT_MS = 60_000;

/** The Chat SDK's adapter, without two things that would add half to the cost of a turn. */
export async function loadAdapter(keys: Keys, logger: SdkLogger): Promise<WhatsAppAdapter> {
  const sdk = await importPeer("@chat-adapter/whatsapp", () => import("@chat-adapter/whatsapp"));

  class LightAdapter extends sdk.WhatsAppAdapter {
    constructor() {
      super({ ...keys, userName: "whatsapp-bot", logger });
      // It would parse each message as Markdown, and the dialect reads the text as it was sent.
      this.formatConverter.toAst = () => ({ type: "root", children: [] });
    }

    /** Every message, and every sign of typing, would go through `fetch`. */
    protected override async graphApiRequest<Result>(path: string, json: unknown): Promise<Result> {
      const headers = { authorization: `Bearer ${this.accessToken}` };
      const response = await httpRequest(this.graphApiUrl + path, { headers, json, timeoutMs: CALL_TIMEOUT_MS });
      const [status = 0, body] = [response.statusCode, await readBody(response)];
      if (status >= 300) throw new sdk.WhatsAppApiError("WhatsApp API error", status, body);
      return JSON.parse(body);
    }
  }
  return new LightAdapter();
}
