import type { ScheduledRun } from "../schedules/runs.js";

/** How an inbox entry is to be run. A turn reads these fields, and never asks who submitted the entry. */
export interface Policy {
  /** What the turn is called in the ledger, in the note to the model and for plugins. */
  cause: "chat" | "heartbeat" | "job" | "run";
  /** How much of the conversation the model is shown. */
  history: "whole" | "tail" | "none";
  /** Whether it is also given the thread, and what people said lately without addressing the bot. */
  readsChat: boolean;
  /** Which of the workspace's files the system prompt holds. */
  files: "all" | "checklist";
  /**
   * What is shown while the turn runs, with typing, tool bubbles and notices unless it is `none`. A `draft` is
   * withdrawn when the answer comes, so it can show a running tool too. A `stream` grows into the answer.
   */
  progress: "none" | "draft" | "stream";
  /**
   * With `everything`, all that the model wrote is the answer, and stays in the history. With `conclusion`, only its
   * last reply is, and a turn that ends with nothing to say is hidden from later ones.
   */
  answer: "everything" | "conclusion";
  /** Whether, in a group, its answer is a reply to the entry's message if others have come between. */
  repliesToQuestion: boolean;
  /** Whether it goes into the history unanswered while a human has taken the conversation over. */
  heedsPause: boolean;
  /** With `nobody`, a tool call that needs approval is refused at once. Otherwise an owner is asked, or whom the tool names. */
  approver: "owner" | "nobody";
  /** `stop_once_started` is for an entry that the people in the chat cannot know of while it waits. */
  cancelledBy: "stop_or_interrupt" | "stop_once_started";
  /**
   * A turn for the operator is not the sender's: it is no guest in a group, and is not shown the sender's view of spend.
   * One for an outsider works on words that nobody has vouched for, and in any chat is held to what a group's guest may do.
   */
  actsFor: "sender" | "operator" | "outsider";
  /** Tools that are offered besides those that the entry's rights give. */
  extraTools?: readonly string[];
  /** Whose budget pays, besides the agent's. */
  payer: "sender" | "heartbeat" | "run";
  /** Whether the turn's messages go to the outbox of the entry's `replyTo`. */
  sendsToChat: boolean;
  /** Whether clients watch the session, and are told when the entry is submitted and when it ends. */
  isWatched: boolean;
  /** Where the turn's result goes, if anybody wants more of it than its messages. */
  result?: Destination;
}

export type Destination =
  /** It is stored under this id, along with the turn's messages, for whoever submitted the entry. */
  | { to: "caller"; id: string }
  /** The schedule records it, and decides whether the chat hears of it. */
  | { to: "schedule"; run: ScheduledRun }
  /** Nobody waits for it. If the turn fails, the chat gets what was posted to the hook, so that an alert is not lost. */
  | { to: "hook"; name: string; body: string };

/** A person's message on a platform. */
export const CHAT: Policy = {
  cause: "chat",
  history: "whole",
  readsChat: true,
  files: "all",
  progress: "draft",
  answer: "everything",
  repliesToQuestion: true,
  heedsPause: true,
  approver: "owner",
  cancelledBy: "stop_or_interrupt",
  actsFor: "sender",
  payer: "sender",
  sendsToChat: true,
  isWatched: false,
};

/** A message from the web app, the terminal or an editor. An editor cannot take back what it has shown. */
export const WEB_CHAT: Policy = { ...CHAT, progress: "stream", isWatched: true };

/** `natter agent`. A script has no chat, and cannot answer a question. */
export const SCRIPT: Policy = { ...CHAT, approver: "nobody", sendsToChat: false };

/** A job is paid for by whoever made it. */
export const JOB: Policy = {
  ...CHAT,
  cause: "job",
  history: "tail",
  readsChat: false,
  progress: "none",
  answer: "conclusion",
  repliesToQuestion: false,
  heedsPause: false,
  approver: "nobody",
  cancelledBy: "stop_once_started",
};

/** A heartbeat is nobody's own spending. Its `history` and `files` are chosen for each run. */
export const HEARTBEAT: Policy = { ...JOB, cause: "heartbeat", actsFor: "operator", payer: "heartbeat" };

/** `bot.run`, and a hook. What it is given may come from anyone, so it is shown nothing that the chat has said. */
export const RUN: Policy = { ...JOB, cause: "run", history: "none", actsFor: "outsider", payer: "run" };

/** Whether an entry may be answered or dropped together with its neighbours. One with a result must end on its own. */
export function mayBeBatched({ result, cancelledBy }: Policy): boolean {
  return !result && cancelledBy === "stop_or_interrupt";
}
