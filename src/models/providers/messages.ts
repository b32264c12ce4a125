import { randomUUID } from "node:crypto";
import type { AssistantMessage, Image, Message, Model, ModelRequest } from "../../core/provider/provider.js";
import { withNewestImages } from "./images.js";

const NOT_SEEN = "[An image was here, but this model cannot see images.]";
const GONE = "[An image was here, but it is no longer stored.]";
const FROM_TOOLS = "[The images that those tool calls returned]";
/** A call id that can be sent back as it is, unlike Kimi's `functions.read:0` or a `call_0` that repeats. */
const ORDINARY_ID = /^[\w-]{8,40}$/;

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

export type InputMessage = Exclude<Message, AssistantMessage>;

/**
 * Takes from a history what this model would refuse: images that it cannot see or hold, other models' signatures and
 * ids, and half characters, and tool calls if it has no tools.
 */
export function fitMessages(messages: readonly Message[], model: Model): Message[] {
  const seesImages = model.input?.includes("image");
  let renamed: AssistantMessage["toolCalls"] = [];

  const readable = model.takesTools === false ? messages.map(withoutToolUse) : messages;

  return (seesImages ? withNewestImages(readable) : readable).map(wellFormed).map((message, position) => {
    if (message.role === "assistant") {
      const fitted = message.model === model.ref ? message : forAnotherModel(message, position, model);
      renamed = fitted === message ? [] : [...fitted.toolCalls];
      return fitted;
    }

    const call = message.role === "tool" && renamed.shift();
    const fitted = call ? { ...message, callId: call.id, name: call.name } : message;
    if (seesImages || !fitted.images?.length) return fitted;
    return { ...fitted, text: `${fitted.text}\n${NOT_SEEN}`, images: undefined };
  });
}

/** A template with no tools drops or refuses another model's calls and their results, so they are told in words. */
function withoutToolUse(message: Message): Message {
  if (message.role === "tool") return { role: "user", text: asText(message), images: message.images };
  if (message.role === "user" || message.toolCalls.length === 0) return message;
  return { role: "assistant", text: (message.text + callsAsText(message)).trim(), toolCalls: [] };
}

/** Anthropic refuses a whole request for half of a surrogate pair anywhere in it. */
function wellFormed(message: Message): Message {
  return message.text.isWellFormed() ? message : { ...message, text: message.text.toWellFormed() };
}

/**
 * Makes one model's reply acceptable to another. Every API takes a call id of nine letters and digits. It is made from
 * the position, so that it stays the same for the provider's cache.
 */
function forAnotherModel(message: AssistantMessage, position: number, { provider }: Model): AssistantMessage {
  const isSameProvider = message.model?.startsWith(`${provider}/`);
  const digits = (number: number, length: number) => number.toString(36).padStart(length, "0");
  const toolCalls = message.toolCalls.map((call, index) => ({
    id: isSameProvider && ORDINARY_ID.test(call.id) ? call.id : `call${digits(position, 3)}${digits(index, 2)}`,
    name: call.name.replace(/[^\w-]/g, "_").slice(0, 64) || "unnamed",
    arguments: call.arguments,
  }));
  return { ...message, toolCalls, replay: undefined };
}

/** What the adapter of this model's API stored with the reply, if it did. */
export function replayOf<Stored>({ replay }: AssistantMessage, { api }: Model): Stored | undefined {
  return replay && replay.api === api ? JSON.parse(replay.json) : undefined;
}

/** A message's text and its images in base64. */
export function loadContent({ text, images = [] }: InputMessage, { loadImage }: ModelRequest) {
  const loaded = images.flatMap((image) => {
    const data = loadImage(image);
    return data ? { mediaType: image.mediaType, data } : [];
  });
  return { text: loaded.length < images.length ? `${text}\n${GONE}` : text, images: loaded };
}

export function dataUrl({ mediaType, data }: { mediaType: string; data: string }): string {
  return `data:${mediaType};base64,${data}`;
}

/** For an API whose tool results are only text: their images go in the user message after the last of them. */
export function withToolImagesAsUser(messages: Message[]): Message[] {
  if (!messages.some((message) => message.role === "tool" && message.images?.length)) return messages;
  const held: Image[] = [];

  return messages.flatMap((message, i): Message | Message[] => {
    if (message.role === "assistant") return message;
    if (message.role === "user") return { ...message, images: [...held.splice(0), ...(message.images ?? [])] };

    held.push(...(message.images ?? []));
    const result = { ...message, images: undefined };
    const needsCarrier = held.length > 0 && (messages[i + 1]?.role ?? "assistant") === "assistant";
    return needsCarrier ? [result, { role: "user", text: FROM_TOOLS, images: held.splice(0) }] : result;
  });
}

/** A call's arguments, if they are a JSON object. */
export function readArguments(json: string): Record<string, Json> | undefined {
  try {
    return json.trimStart().startsWith("{") ? JSON.parse(json) : undefined;
  } catch {
    return undefined;
  }
}

/** For a server that gives its calls no id. */
export function newCallId(): string {
  return `call_${randomUUID().slice(0, 8)}`;
}

/** A message as a line of a plain transcript. */
export function asText(message: Message): string {
  if (message.role === "user") return `User: ${message.text}`;
  if (message.role === "tool") return `Result of ${message.name}: ${message.text}`;
  return `Assistant: ${message.text}${callsAsText(message)}`;
}

function callsAsText({ toolCalls }: AssistantMessage): string {
  return toolCalls.map((call) => `\n(calls ${call.name} with ${call.arguments})`).join("");
}

/** Stands between tool results and a person's next message, for a model that refuses to see them side by side. */
export const NO_ANSWER = "(No answer was given.)";
