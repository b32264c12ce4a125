import type { CallToolResult, ContentBlock } from "@modelcontextprotocol/client";
import type { Image } from "../../core/provider/provider.js";
import { type ToolContext, WithImages } from "../../core/tool/tool.js";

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
  const structured = JSON.stringify(structuredContent);
  if (structured && !isRepeatedIn(content, structured)) lines.push(structured);

  const text = lines.join("\n") || "(no output)";
  if (isError) throw new Error(text);
  return images.length > 0 ? new WithImages(text, images) : text;
}

/** A server is meant to repeat its structured result as content, in any layout. Some give a summary, or nothing. */
function isRepeatedIn(content: readonly ContentBlock[], structured: string): boolean {
  const textLength = content.reduce((sum, block) => sum + (block.type === "text" ? block.text.length : 0), 0);
  return (
    2 * textLength >= structured.length || content.some((block) => "data" in block && structured.includes(block.data))
  );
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
