import { expect, test } from "vitest";
import { format as discord } from "../../channels/discord/render.js";
import { format as slack } from "../../channels/slack/render.js";
import { format as telegram } from "../../channels/telegram/render.js";
import { layOut } from "../../src/chat/outbox/layout.js";

const render = (markdown, format = telegram) => layOut({ markdown }, format).map(format.render).join("");
const WIKI = "https://en.wikipedia.org/wiki/Mercury_(planet)";

test.each([
  ["File $\\rightarrow$ Save, 3 \\(\\times\\) 4 at 20$^\\circ$C", "File → Save, 3 × 4 at 20°C"],
  [
    "`$\\to$` and $\\unknown$ and $\\alpha + 1$",
    "<code>$\\to$</code> and <code>$\\unknown$</code> and <code>$\\alpha + 1$</code>",
  ],
  ["$\\Longrightarrow$ $\\subseteq$ \\(\\varphi\\) $\\approx 5$", "⟹ ⊆ ϕ ≈ 5"],
  ["![A dot](data:image/png;base64,AAAA) [app](src/app) [b](computer:///a/b.txt)", "A dot app b"],
  ["![](data:image/png;base64,AA/AA)", "data:image/png…"],
  ["In **C:\\Users\\me\\** or **D:\\**.", "In <b>C:\\Users\\me\\</b> or <b>D:\\</b>."],
  ["node_modules\\@types", "node_modules\\<code>@types</code>"],
  ["Copy key.pub.", "Copy <code>key.pub</code>."],
  ["[Setup](#setup), [docs](/docs/start), [a.ts](src/a.ts:12), [b](b.ts#L3)", "Setup, docs, a.ts, b"],
  ["Open [the app](http://localhost:3000/a).", "Open the app (http://localhost:3000/a)."],
  ["my\\_var\\_name, \\*a\\* and C:\\temp or a\\_b", "my_var_name, *a* and C:\\temp or a_b"],
  ["See README.md, or run src/main.py.", "See <code>README.md</code>, or run <code>src/main.py</code>."],
  ["[notes.md](https://x.test) `a.sh`", '<a href="https://x.test">notes.md</a> <code>a.sh</code>'],
  [`See ${WIKI}.`, `See <a href="${WIKI}">${WIKI}</a>.`],
])("%j is %j on Telegram", (markdown, html) => {
  expect(render(markdown)).toBe(html);
});

test.each([
  "C:\\Program Files (x86)\\My App\\.config",
  "%USERPROFILE%\\.ssh and ~\\.aws",
  "Run .\\.venv\\Scripts\\activate in ..\\..\\app",
  "d:\\_work\\_old\\$tmp",
  "C:\\Users\\john doe\\.ssh",
  "$env:USERPROFILE\\.ssh",
  "node_modules\\.bin",
  "src\\__pycache__\\a and C:\\app\\__tests__",
  "app\\.git\\config",
  "C:\\temp\\\nis the folder",
  "https://x.test/README.md x.com/a.py a@b.pl www.gov.pl example.com (https://x.test/a)",
])("%j arrives as written", (markdown) => {
  expect(render(markdown)).toBe(markdown);
});

test("an address keeps its own closing bracket on Discord and Slack, and takes no other", () => {
  expect(render(`See ${WIKI}. (https://x.test/a)`, discord)).toBe(`See <${WIKI}>. (https://x.test/a)`);
  expect(render("https://x.test/?a[0]", slack)).toContain('"url":"https://x.test/?a[0]"');
  expect(render("（https://x.test/a）です", slack)).toContain('"url":"https://x.test/a"');
});

test("file names count towards Telegram's hundred styles", () => {
  expect(layOut({ markdown: "a.md ".repeat(150) }, telegram)).toHaveLength(2);
});
