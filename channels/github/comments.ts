import type { Conversation, EarlierMessage, InboundMessage } from "natter/plugin-sdk";
import type { Keys } from "./options.js";

const COLLABORATORS = ["OWNER", "MEMBER", "COLLABORATOR"];
const NOT_ADDRESSED = /^ {0,3}(`{3,}|~{3,})[\s\S]*?(?:^ {0,3}\1|(?![\s\S]))|`[^`\n]+`|^ {0,3}>.*/gm;

/** An issue's or a review's comment, or an issue itself, as the API and the webhooks give it. */
export interface Comment {
  id: number;
  body?: string | null;
  user?: { id: number; login: string; type?: string } | null;
  author_association?: string;
  created_at: string;
  path?: string;
  diff_hunk?: string;
}

export interface Identity {
  id: number;
  /** What follows `@` in a mention. */
  name: string;
}

/** An issue or a pull request is like a forum topic: a session of its own, in which each question needs the mention. */
export function conversationAt(repository: string, number: number, reviewCommentId?: number): Conversation {
  const id = repository.toLowerCase();
  const threadId = reviewCommentId ? `${number}:rc:${reviewCommentId}` : String(number);
  return { id, kind: "group", threadId, parentId: id.split("/")[0] };
}

export function isHeard({ commenters, allowFrom = [] }: Keys, comment: Pick<Comment, "author_association" | "user">) {
  const { author_association = "", user } = comment;
  return commenters === "anyone" || COLLABORATORS.includes(author_association) || allowFrom.includes(`${user?.id}`);
}

export function toEarlier(bot: Identity, { id, body, user, created_at }: Comment): EarlierMessage {
  return {
    id: String(id),
    sender: { id: String(user?.id), name: user?.login, isBot: user?.type === "Bot" },
    isOwn: user?.id === bot.id,
    sentAtMs: Date.parse(created_at),
    text: body?.replaceAll("\r\n", "\n") ?? "",
  };
}

/** A mention in code or in a quotation calls nobody. A comment on a line of a diff quotes those lines. */
export function readComment(bot: Identity, comment: Comment): Omit<InboundMessage, "conversation"> {
  const { id, sender, sentAtMs, text } = toEarlier(bot, comment);
  const { path, diff_hunk } = comment;
  return {
    ...{ id, sender, sentAtMs, text },
    // A comment that was part of a review is new, though it has been changed since it was written.
    editedAtMs: undefined,
    botName: bot.name,
    addressed: new RegExp(`(?<![\\w/])@${bot.name}(?![\\w/-])`, "i").test(text.replace(NOT_ADDRESSED, "")),
    quote: diff_hunk ? { text: `${path}\n${diff_hunk}` } : undefined,
  };
}
