// The adapters fetch keys, tokens and files from hosts that no option changes. This hands those requests to a fake on
// loopback. A child process loads it with --import and VENDOR_PORT.
import { Agent } from "node:https";
import { connect } from "node:net";

export const HOSTS = [
  ...["login.microsoftonline.com", "login.botframework.com", "graph.microsoft.com", "example.sharepoint.com"],
  ...["oauth2.googleapis.com", "www.googleapis.com", "lookaside.fbsbx.com"],
];

/** Returns what undoes it. */
export function answerVendorHostsAt(port) {
  const { fetch } = globalThis;
  const { createConnection } = Agent.prototype;

  Agent.prototype.createConnection = function (options, ...rest) {
    return HOSTS.includes(options.host) ? connect(port, "127.0.0.1") : createConnection.call(this, options, ...rest);
  };
  globalThis.fetch = (input, init) => {
    const { host, pathname, search } = new URL(input.url ?? input);
    return fetch(HOSTS.includes(host) ? `http://127.0.0.1:${port}${pathname}${search}` : input, init);
  };

  return () => {
    globalThis.fetch = fetch;
    Agent.prototype.createConnection = createConnection;
  };
}

if (process.env.VENDOR_PORT) answerVendorHostsAt(Number(process.env.VENDOR_PORT));
