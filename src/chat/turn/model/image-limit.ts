import type { ModelRequest } from "../../../core/provider/provider.js";
import { withNewestImages } from "../../../models/providers/images.js";

/** Holds the images of one turn's requests to today's limit, which may be lower than when they were stored. */
export class ImageLimit {
  /** In base64, by name. An image that needs no shrinking has `undefined`. */
  readonly #shrunk = new Map<string, string | undefined>();

  async apply(request: ModelRequest, maxPx: number): Promise<ModelRequest> {
    if (!request.model.input?.includes("image")) return request;
    const images = withNewestImages(request.messages).flatMap(
      (sent) => (sent.role !== "assistant" && sent.images) || [],
    );

    for (const image of images) {
      const stored = !this.#shrunk.has(image.name) && request.loadImage(image);
      if (!stored) continue;
      const { shrinkImage } = await import("../../../agent/attachments/image.js");
      // A damaged file is left for the provider to judge.
      const smaller = await shrinkImage(Buffer.from(stored, "base64"), maxPx).catch(() => undefined);
      this.#shrunk.set(image.name, smaller?.toString("base64"));
    }
    return { ...request, loadImage: (image) => this.#shrunk.get(image.name) ?? request.loadImage(image) };
  }
}
