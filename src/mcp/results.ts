import type { CallToolResult, ContentBlock } from "@modelcontextprotocol/client";
import type { Image } from "../providers/provider.js";
import { type ToolContext, WithImages } from "../tools/tool.js";

const MAX_IMAGES = 10;

/** A server's result as a model can take it. One that the server marked as an error is thrown. */
export async function readResult(
  { content, structuredContent, isError }: CallToolResult,
  { storeImage }: ToolContext,
): Promise<string | WithImages> {
  const lines: string[] = [];
  const images: Image[] = [];

  for (const block of content) {
    const isWanted = block.type === "image" && !isError && images.length < MAX_IMAGES;
    // An image that is damaged, or that the model cannot see, does not spoil the rest.
    const image = isWanted && (await storeImage(Buffer.from(block.data, "base64")).catch(() => undefined));
    if (image) images.push(image);
    lines.push(image ? `[Image ${images.length}]` : textOf(block));
  }
  // A server is meant to repeat its structured result as text, and not all do.
  const hasText = content.some(({ type }) => type === "text");
  if (structuredContent !== undefined && !hasText) lines.push(JSON.stringify(structuredContent));

  const text = lines.join("\n") || "(no output)";
  if (isError) throw new Error(text);
  return images.length > 0 ? new WithImages(text, images) : text;
}

function textOf(block: ContentBlock): string {
  switch (block.type) {
    case "text":
      return block.text;
    case "resource_link":
      return `[Link to ${block.name}: ${block.uri}]`;
    case "resource":
      return "text" in block.resource
        ? block.resource.text
        : `[${block.resource.uri} is not text, and cannot be shown.]`;
    default:
      return `[Some ${block.mimeType} was here, and cannot be shown.]`;
  }
}
