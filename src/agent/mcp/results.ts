import { isDeepStrictEqual } from "node:util";
import type { CallToolResult, ContentBlock } from "@modelcontextprotocol/client";
import type { Image } from "../../core/provider/provider.js";
import { type ToolContext, WithImages } from "../../core/tool/tool.js";

const MAX_FILES = 10;

/** A server's result as a model can take it. One that the server marked as an error is thrown. */
export async function readResult(
  { content, structuredContent, isError }: CallToolResult,
  { storeImage, keep }: ToolContext,
): Promise<string | WithImages> {
  const lines: string[] = [];
  const images: Image[] = [];
  let fileCount = 0;

  for (const block of content) {
    const file = isError || fileCount >= MAX_FILES ? undefined : fileIn(block);
    if (file) fileCount += 1;
    // A file that is damaged or has no room, or an image that the model cannot see, does not spoil the rest.
    const image = file && block.type === "image" && (await storeImage(file.bytes).catch(() => undefined));
    const path = file && (await keep(file).catch(() => undefined));
    if (image) lines.push(`[Image ${images.push(image)}]`);
    if (path) lines.push(`[${image ? "It" : "A file"} is saved as ${path}. The chat sees it only if you send it.]`);
    if (!image && !path) lines.push(textOf(block));
  }
  const structured = JSON.stringify(structuredContent);
  // Servers often wrap their text in one field, to have an output schema.
  const isOnlyWrapped = lines.length > 0 && isDeepStrictEqual(Object.values(structuredContent ?? {}), lines);
  if (structured && !isOnlyWrapped && !isRepeatedIn(content, structured)) lines.push(structured);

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

function fileIn(block: ContentBlock): Parameters<ToolContext["keep"]>[0] | undefined {
  if (block.type === "image" || block.type === "audio")
    return { mediaType: block.mimeType, bytes: Buffer.from(block.data, "base64") };
  if (block.type !== "resource" || !("blob" in block.resource)) return undefined;
  const { uri, mimeType: mediaType, blob } = block.resource;
  return {
    name: uri
      .replace(/[?#].*/s, "")
      .split("/")
      .at(-1),
    mediaType,
    bytes: Buffer.from(blob, "base64"),
  };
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
