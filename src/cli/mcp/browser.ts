import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { createInterface } from "node:readline";
import type { Browser } from "../../agent/mcp/oauth/grant.js";
import { untilAborted } from "../../base/abort.js";
import { codeOf, NatterError } from "../../base/errors.js";

const ANY_PORT = "http://127.0.0.1:0/callback";
const LOOPBACK = ["127.0.0.1", "localhost"];
const NOT_THIS_LOGIN = "That is not the answer to this login.";

/**
 * Shows the operator a link, and takes the answer either on a loopback port or pasted in. The second is for a browser
 * on another machine, which cannot reach that port.
 */
export async function operatorsBrowser(configured: string | undefined, signal: AbortSignal) {
  const state = randomBytes(24).toString("base64url");
  const redirect = new URL(configured ?? ANY_PORT);
  let resolve: (answer: URLSearchParams) => void = () => {};
  const answered = new Promise<URLSearchParams>((onAnswer) => {
    resolve = onAnswer;
  });

  /** Any page can send a browser to the port, but only the authorization server has been told `state`. */
  function take(address: string): boolean {
    const answer = URL.parse(address.trim(), redirect.href)?.searchParams;
    if (answer?.get("state") !== state) return false;
    resolve(answer);
    return true;
  }

  const server = createServer(({ url = "" }, response) => {
    const isTaken = take(url);
    response.writeHead(isTaken ? 200 : 400, { "content-type": "text/plain; charset=utf-8", connection: "close" });
    response.end(isTaken ? "You can close this page, and go back to the terminal." : NOT_THIS_LOGIN);
  });
  if (redirect.protocol === "http:" && LOOPBACK.includes(redirect.hostname)) {
    await once(server.listen(Number(redirect.port || 80), "127.0.0.1"), "listening").catch((error) => {
      const message = `Cannot listen on ${redirect.host} (${codeOf(error)}). Free it, or change oauth.redirectUrl.`;
      throw new NatterError(message, { code: "mcp_login_failed" });
    });
    const address = server.address();
    if (address && typeof address === "object") redirect.port = String(address.port);
  }

  const browser: Browser = {
    redirectUrl: configured ?? redirect.href,
    state,
    visit(url) {
      console.log(`Open this in a browser, and approve:\n\n${url}\n`);
      console.log("If the page that it ends on does not load, paste that page's address here.");
      const pasted = createInterface({ input: process.stdin }).on("line", (line) => {
        if (line.trim() && !take(line)) console.log(`${NOT_THIS_LOGIN} Paste the whole address.`);
      });
      return untilAborted(signal, answered).finally(() => pasted.close());
    },
  };
  return { browser, close: () => void server.close() };
}
