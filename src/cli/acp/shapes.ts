import type { AvailableCommand, ContentBlock, SessionConfigOption } from "@agentclientprotocol/sdk";
import type { MenuRow, Params, SessionRow } from "../../server/api/client.js";

type Said = Required<Pick<Params<"chat.send">, "message" | "attachments">>;

const OPTIONS = [
  { id: "model", name: "Model", category: "model" },
  { id: "think", name: "Thinking", category: "thought_level" },
];

/** Each is the directive of that name, with the session's own choices. */
export function configOptionsOf({ options, effective }: SessionRow): SessionConfigOption[] {
  return OPTIONS.map((option) => ({
    ...option,
    type: "select",
    currentValue: effective[option.id] ?? "",
    options: (options[option.id] ?? []).map(({ id, label }) => ({ value: id, name: label })),
  }));
}

export function toCommand({ name, description, choices, takesText }: MenuRow): AvailableCommand {
  const hint = takesText ? "text" : choices.join(" | ");
  return { name, description, input: hint ? { hint } : undefined };
}

/** A resource goes as a file, so that nothing in it is taken for a directive. */
export function readPrompt(prompt: readonly ContentBlock[]): Said {
  const message = prompt.flatMap((block) => {
    if (block.type === "resource_link") return block.uri;
    return block.type === "text" ? block.text : [];
  });
  return { message: message.join("\n"), attachments: prompt.flatMap(attachmentsIn) };
}

function attachmentsIn(block: ContentBlock): Said["attachments"] {
  if (block.type === "image" || block.type === "audio") return [{ mediaType: block.mimeType, data: block.data }];
  if (block.type !== "resource") return [];

  const { resource } = block;
  return "text" in resource
    ? [{ name: resource.uri, mediaType: "text/plain", data: Buffer.from(resource.text).toString("base64") }]
    : [{ name: resource.uri, mediaType: resource.mimeType ?? undefined, data: resource.blob }];
}
