import { parentPort, workerData } from "node:worker_threads";
import { convert, type SelectorDefinition } from "html-to-text";

// Each tag that a page leaves open nests all that follows it. Much deeper, and the converter would run out of stack.
const MAX_DEPTH = 2000;

const SKIPPED = ["script", "style", "noscript", "template", "svg", "img", "nav", "footer", "select", "[hidden]"];
const HEADINGS = ["h1", "h2", "h3", "h4", "h5", "h6"];
/** The converter would run these together with their neighbours. */
const LINES = ["tr", "caption", "dt", "dd", "details", "summary", "figcaption", "address", "legend", "button"];
const FOLDED = '[hidden="until-found"]';
const NOT_ADDRESSES = ['a[href^="javascript:"]', 'a[href^="data:"]'];

const { html, url }: { html: string; url: string } = workerData;

const resolve = (link: string, base: string) => (URL.canParse(link, base) ? new URL(link, base).href : link);
const base = resolve(/<base\s[^<>]*?href\s*=\s*["']?([^\s"'>]+)/i.exec(html)?.[1] ?? "", url);

const each = (selectors: string[], rule: Omit<SelectorDefinition, "selector">) =>
  selectors.map((selector) => ({ selector, ...rule }));

const text = convert(html, {
  wordwrap: false,
  limits: { maxDepth: MAX_DEPTH, ellipsis: "[The rest is nested too deeply to read.]" },
  // Many pages have no `body` tag.
  baseElements: { selectors: [] },
  selectors: [
    { selector: "a", options: { pathRewrite: (link) => resolve(link, base), hideLinkHrefIfSameAsText: true } },
    // The converter drops the scheme first, so the address would be taken for a path.
    { selector: 'a[href^="mailto:"]', format: "anchor", options: { hideLinkHrefIfSameAsText: true } },
    ...each(NOT_ADDRESSES, { format: "inline" }),
    { selector: "title", format: "paragraph" },
    { selector: "sup", format: "inlineSurround", options: { prefix: "^" } },
    ...each(["td", "th"], { format: "inlineSurround", options: { suffix: " | " } }),
    ...each(HEADINGS, { options: { uppercase: false } }),
    ...each(SKIPPED, { format: "skip" }),
    ...each([...LINES, FOLDED], { format: "block", options: { leadingLineBreaks: 1, trailingLineBreaks: 1 } }),
  ],
});
parentPort?.postMessage(text.replace(/\n{3,}/g, "\n\n").trim());
