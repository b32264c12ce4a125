import { parentPort, workerData } from "node:worker_threads";
import { convert } from "html-to-text";

const SKIPPED = ["script", "style", "noscript", "template", "svg", "img", "nav", "footer", "select", "[hidden]"];
const HEADINGS = ["h1", "h2", "h3", "h4", "h5", "h6"];

const { html, url }: { html: string; url: string } = workerData;
const pathRewrite = (link: string) => (URL.canParse(link, url) ? new URL(link, url).href : link);

const text = convert(html, {
  wordwrap: false,
  limits: { maxDepth: 200 },
  // Many pages have no `body` tag.
  baseElements: { selectors: [] },
  selectors: [
    { selector: "a", options: { pathRewrite, hideLinkHrefIfSameAsText: true } },
    { selector: "title", format: "paragraph" },
    { selector: "tr", format: "block", options: { leadingLineBreaks: 1, trailingLineBreaks: 1 } },
    ...["td", "th"].map((selector) => ({ selector, format: "inlineSurround", options: { suffix: " | " } })),
    ...HEADINGS.map((selector) => ({ selector, options: { uppercase: false } })),
    ...SKIPPED.map((selector) => ({ selector, format: "skip" })),
  ],
});
parentPort?.postMessage(text.replace(/\n{3,}/g, "\n\n").trim());
