import { formatPercent } from "../../models/usage/format.js";
import type { Approval } from "../../server/api/approvals.js";
import type { SessionRow } from "../../server/api/shapes.js";
import { cellsOf, type Row, splitLines, widthOf, wrap } from "./cells.js";
import type { Completion } from "./completion.js";
import type { Frame } from "./screen.js";

const PROMPT = cellsOf("› ", "bold", "green");
const INDENT = cellsOf("  ");
const MAX_CANDIDATE_ROWS = 6;

export interface State {
  session: SessionRow;
  isBusy: boolean;
  isConnected: boolean;
  /** Messages that the bot has not confirmed yet. */
  unsent: number;
  approval?: Approval;
}

interface View {
  state: State;
  preview: readonly Row[];
  draft: { text: string; beforeCursor: string };
  candidates: Completion["candidates"];
}

/** From the top: the answer so far, the draft, what could complete it, and the status. It never outgrows the screen. */
export function compose({ state, preview, draft, candidates }: View, size: { columns: number; rows: number }): Frame {
  const half = Math.max(1, (size.rows - 2) >> 1);
  const editor = layOutDraft(draft, size.columns, half);
  const offers = layOutCandidates(candidates, size.columns).slice(0, Math.min(MAX_CANDIDATE_ROWS, half - 1));
  const below = [...editor.rows, ...offers, statusLine(state)];

  const room = size.rows - 1 - below.length;
  const above = room > 1 && preview.length > 0 ? [...preview, []].slice(-room) : [];
  return { rows: [...above, ...below], cursor: { ...editor.cursor, row: above.length + editor.cursor.row } };
}

function layOutDraft({ text, beforeCursor }: View["draft"], columns: number, maxRows: number): Frame {
  // The cell under the cursor is found again after wrapping. It takes no room.
  const caret = { text: "", width: 0, look: [] };
  const cells = [...cellsOf(beforeCursor), caret, ...cellsOf(text.slice(beforeCursor.length))];
  const rows = splitLines(cells)
    .flatMap((line) => wrap(line, columns - INDENT.length))
    .map((row, i) => [...(i === 0 ? PROMPT : INDENT), ...row]);

  const at = rows.findIndex((row) => row.includes(caret));
  const row = rows[at] ?? [];
  const first = Math.max(0, at + 1 - maxRows);
  return {
    rows: rows.slice(first, first + maxRows),
    cursor: { row: at - first, column: widthOf(row.slice(0, row.indexOf(caret))) },
  };
}

function layOutCandidates(candidates: View["candidates"], columns: number): Row[] {
  const isDescribed = candidates.length <= MAX_CANDIDATE_ROWS && candidates.every(({ description }) => description);
  const longest = Math.max(0, ...candidates.map(({ word }) => word.length));
  const rows = isDescribed
    ? candidates.map(({ word, description = "" }) => [
        ...cellsOf(word.padEnd(longest + 2), "cyan"),
        ...cellsOf(description.replaceAll("\n", " "), "dim"),
      ])
    : wrap(cellsOf(candidates.map(({ word }) => word).join(" "), "cyan"), columns - INDENT.length);
  return rows.map((row) => [...INDENT, ...row]);
}

/** What matters most comes first, as a narrow window cuts off the end. */
function statusLine(state: State): Row {
  const { effective, thinkingLevels, contextTokens, contextWindow } = state.session;
  const level = thinkingLevels.find(({ id }) => id === effective.think)?.label ?? effective.think;
  const fill = contextTokens !== undefined && `context ${formatPercent(contextTokens, contextWindow)}`;
  const facts = [effective.model, `think ${level}`, fill].filter(Boolean).join(" · ");

  const activity = activityOf(state);
  return [...INDENT, ...cellsOf(activity ?? "", "yellow"), ...cellsOf(activity ? ` · ${facts}` : facts, "dim")];
}

function activityOf({ isConnected, unsent, approval, isBusy }: State): string | undefined {
  if (!isConnected) return unsent > 0 ? `reconnecting, with ${unsent} to send…` : "reconnecting…";
  if (approval) return `y: ${approval.approve.label}, n: ${approval.deny.label}, then Enter`;
  return isBusy ? "working, Ctrl-C stops" : undefined;
}
