import { withDirectionMarks } from "../../base/direction.js";
import { lazily } from "../../base/lazily.js";
import { parseMarkdown } from "../../base/markdown/parse.js";
import { plainText, type RichText, renderPlainText } from "../../base/markdown/rich-text.js";
import { splitInSteps, splitRichText } from "../../base/markdown/split.js";
import { atOnce, inSlices, type Steps } from "../../base/slices.js";
import type { Format } from "../../core/channel/channel.js";
import type { Reply } from "../../state/outbox/outbox.js";

/** No Markdown of this length takes long to parse. */
const SHORT_CHARS = 4000;

type Content = Omit<Reply, "kind"> & Partial<Pick<Reply, "kind">>;
const loadLongParser = lazily(() => import("../../base/markdown/parse-long.js"));

/** Cuts a reply into pieces that each fit one message of a platform. */
export function layOut(reply: Content, format: Format): RichText[] {
  return atOnce(cutUp(reply, parseMarkdown(reply.markdown ?? ""), format));
}

/** The same pieces, made while other work goes on. A guest can have a model write anything. */
export async function layOutInSlices(reply: Content, format: Format, signal: AbortSignal): Promise<RichText[]> {
  const { markdown = "" } = reply;
  const body =
    markdown.length <= SHORT_CHARS
      ? parseMarkdown(markdown)
      : await (await loadLongParser()).parseLongMarkdown(markdown, signal);
  return inSlices(cutUp(reply, body, format));
}

function cutUp(
  { kind, text, mentions = [], markdown, code, footer }: Content,
  body: RichText,
  format: Format,
): Steps<RichText[]> {
  const said: RichText = {
    text: text ?? "",
    spans: format.mentions ? mentions.map((mention) => ({ ...mention, kind: "mention" })) : [],
  };
  const content = joinParagraphs([
    kind === "notice" ? withDirectionMarks(said) : said,
    // Markdown such as a lone "#" shows nothing, and an answer must not vanish.
    body.text.trim() === "" ? plainText(markdown?.trim() ?? "") : body,
    { text: code ?? "", spans: [{ kind: "pre", start: 0, end: code?.length ?? 0 }] },
    plainText(footer ?? ""),
  ]);

  const { maxLength, fits = (piece) => format.render(piece).length <= maxLength } = format;
  return splitInSteps({ ...content, text: content.text.toWellFormed() }, { maxLength, fits });
}

/** For when a platform refuses the markup. Addresses that were behind links can make the text longer. */
export function asPlainPieces(piece: RichText, { maxLength }: Format): string[] {
  return splitRichText(plainText(renderPlainText(piece)), { maxLength }).map(({ text }) => text);
}

function joinParagraphs(parts: RichText[]): RichText {
  return parts
    .filter(({ text }) => text !== "")
    .reduce((whole, { text, spans }) => {
      const before = whole.text === "" ? "" : `${whole.text}\n\n`;
      const moved = spans.map((span) => ({
        ...span,
        start: span.start + before.length,
        end: span.end + before.length,
      }));
      return { text: before + text, spans: [...whole.spans, ...moved] };
    }, plainText(""));
}

const SLASH_WORD = /(?<!\S)\/([a-z]\w*)(?![\w/]|[.-]\w)/g;

/** Where the slash is the platform's, a notice that says "/stop" has to say "!stop". Paths and code stay as they are. */
export function withCommandPrefix(
  reply: Reply,
  prefix: string | undefined,
  isCommandName: (name: string) => boolean,
): Reply {
  if (!prefix || reply.kind !== "notice") return reply;
  const text = reply.text?.replace(SLASH_WORD, (word, name: string) => (isCommandName(name) ? prefix + name : word));
  return { ...reply, text };
}
