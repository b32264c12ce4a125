import { randomUUID } from "node:crypto";
import { type Attachment, NatterError, Recent } from "natter/plugin-sdk";
import type { ChatSdkAdapter, SdkAttachment } from "./adapter.js";

const MAX_HELD = 50;

/** Turns an adapter's attachments into references that can be stored, and those back into bytes. */
export class Attachments {
  readonly #adapter: ChatSdkAdapter;
  /** Those that the adapter could not find again by their description. Only this process can open them. */
  readonly #held = new Recent<SdkAttachment>(MAX_HELD);

  constructor(adapter: ChatSdkAdapter) {
    this.#adapter = adapter;
  }

  describe = (attachment: SdkAttachment): Attachment => {
    const { type, name, mimeType, size, url, fetchMetadata } = attachment;
    const isFoundAgain = this.#adapter.rehydrateAttachment && !attachment.data;
    const heldAs = isFoundAgain ? undefined : randomUUID();
    if (heldAs) this.#held.set(heldAs, attachment);
    const ref = JSON.stringify(heldAs ? { type, heldAs } : { type, url, fetchMetadata });
    return { ref, name, mediaType: mimeType, sizeBytes: size };
  };

  async download({ ref }: Attachment): Promise<Response> {
    const { heldAs, ...described }: SdkAttachment & { heldAs?: string } = JSON.parse(ref);
    const attachment = heldAs ? this.#held.get(heldAs) : this.#adapter.rehydrateAttachment?.(described);
    const data = attachment?.data ?? (await attachment?.fetchData?.());
    if (!data) throw new NatterError("The adapter has no way to fetch the file.", { code: "refused" });
    return new Response(Buffer.isBuffer(data) ? new Uint8Array(data) : data);
  }
}
