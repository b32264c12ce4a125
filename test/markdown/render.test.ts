import { expect, test } from "vitest";
import { format } from "../../channels/telegram/render.js";
import { layOutTable } from "../../src/base/markdown/table.js";
import { layOut } from "../../src/chat/outbox/layout.js";
import { formatTable } from "../../src/cli/table.js";
import { readTelegramHtml } from "../../src/testing/telegram-html.js";

const render = (markdown) => layOut({ markdown }, format).map(format.render);

test.each([
  ["**b** *i* ~~s~~ `c<`", "<b>b</b> <i>i</i> <s>s</s> <code>c&lt;</code>"],
  ["***both***", "<i><b>both</b></i>"],
  ["这是**重要**的", "这是<b>重要</b>的"],
  ["# Title\ntext", "<b>Title</b>\n\ntext"],
  ['[a](https://x.test/?a=1&b="2")', '<a href="https://x.test/?a=1&amp;b=&quot;2&quot;">a</a>'],
  ["![cat](https://x.test/c.png)", '<a href="https://x.test/c.png">cat</a>'],
  ["[`code`](https://x.test)", '<a href="https://x.test">code</a>'],
  ["> a\n> > b", "<blockquote>a\n\nb</blockquote>"],
  ["- a\n  - b\n    c\n- [x] d", "• a\n  • b\n    c\n☑ d"],
  ["1. a\n1. b", "1. a\n2. b"],
  ["**注意：**这是", "<b>注意：</b>这是"],
  ["from $5 to **$10**, or $2*x$", "from $5 to <b>$10</b>, or <code>$2*x$</code>"],
  ["It is:\n$$\n- x\n$$\nDone", "It is:\n\n<pre>$$\n- x\n$$</pre>\n\nDone"],
  ["| a |\n|--|\n| b<br>c |", "<pre>a\n---\nb c</pre>"],
  ["half \ud83d pair", "half \ufffd pair"],
  ["1. run\n   ```sh\n   ls\n   ```", '1. run\n<pre><code class="language-sh">ls</code></pre>'],
  ['```js" onclick="x\na < b\n```', "<pre>a &lt; b</pre>"],
  ["| a | long |\n|--|--:|\n| 日本 | **1** |", "<pre>a    | long\n-----+-----\n日本 |    1</pre>"],
  ["&lt;p&gt; &copy; \\*a\\*", "&lt;p&gt; © *a*"],
])("renders %j", (markdown, html) => {
  expect(render(markdown)).toEqual([html]);
});

test.each([
  "snake_case_name and __init__.py",
  "a < b && c > d",
  "2*3*4",
  "x**2 + y**2",
  "(a+b)*c*(d)",
  "a~b~c",
  "COUNT(*) and SUM(*)",
  "a[*].b[*].c",
  "ls *.js,*.ts",
  "α*β*γ",
  "۲*۳*۴ and __FILE__",
  "C:\\Users\\me\\.ssh on \\\\server",
  "1969. Moon\n1989. Wall",
  "3. three\n2. two",
  "\\[ S = \\{1, 2\\} \\]",
  "$$\na\n+ b\n=\nc\n$$",
  "so $\\mathbf{a}_{i} + \\mathbf{b}_{j}$ and \\(x_1 * y_1 * z\\)",
  "12\n+3\n=\n15",
  "src/*.ts,lib/*.ts",
  "Promise<string> on <branch>",
  "<b>raw</b> <script>alert(1)</script>",
  "<div>\n*a*\n</div>",
  "[user](tg://user?id=1) [site](example.com) [page](example.de/a.html) handlers[0](event.data)",
  "[1]: https://example.com/source",
  "| a |\n|---|\n| x | dropped |",
  "#",
])("%j arrives as written", (markdown) => {
  expect(render(markdown).map((html) => readTelegramHtml(html).text)).toEqual([markdown]);
});

test.each([
  ["See [the **notes**](./a.md).", "See the notes."],
  ["![A chart](chart.png) [Download](sandbox:/mnt/data/out.xlsx)", "A chart Download"],
  ["[report](file:///srv/bot/report.pdf) ![](/tmp/out/chart.png)", "report chart.png"],
])("a link to a file shows as its label: %j", (markdown, shown) => {
  expect(render(markdown).map((html) => readTelegramHtml(html).text)).toEqual([shown]);
});

test("Markdown nested too deeply to parse still arrives", () => {
  const markdown = `${">".repeat(20_000)} deep`;
  expect(readTelegramHtml(render(markdown).at(-1)).text).toContain("deep");
});

test("a table counts Japanese punctuation as wide, in a chat and on the command line", () => {
  const rows = [
    ["a", "b"],
    ["コーヒー。", "c"],
  ];
  expect(layOutTable(rows, [null, null])).toBe("a          | b\n-----------+--\nコーヒー。 | c");
  expect(formatTable(rows)).toBe("a           b\nコーヒー。  c");
});
