import { needsBrowser, type ServerSettings, takesLogin } from "../agent/mcp/config.js";
import { Connection } from "../agent/mcp/connection.js";
import { logIn } from "../agent/mcp/oauth/log-in.js";
import { withTimeLimit } from "../base/abort.js";
import { didYouMean } from "../base/did-you-mean.js";
import { messageOf, NatterError } from "../base/errors.js";
import { MINUTE_MS } from "../base/time.js";
import { deleteLogin } from "../state/mcp/logins.js";
import { type CommonFlags, load } from "./context.js";
import { operatorsBrowser } from "./mcp/browser.js";
import { withServices } from "./offline.js";

const LOGIN_LIMIT_MS = 10 * MINUTE_MS;

const refusal = (message: string) => new NatterError(message, { code: "bad_usage" });
const reason = () => refusal("Nobody approved the login within ten minutes. Run the command again.");

export async function login(server: string, flags: CommonFlags): Promise<void> {
  const loaded = await load(flags);
  const settings = settingsOf(server, loaded.setup.config.mcp.servers);
  const { oauth } = settings;

  await withServices(loaded, { exclusive: false }, ({ store, secrets, env }) =>
    withTimeLimit({ limitMs: LOGIN_LIMIT_MS, parent: new AbortController().signal, reason }, async (signal) => {
      const operator = needsBrowser(oauth) ? await operatorsBrowser(oauth?.redirectUrl, signal) : undefined;
      await logIn(server, settings, { store, secrets, signal, browser: operator?.browser }).finally(operator?.close);

      const vault = { store, secrets };
      const tools = await Connection.listOnce(server, settings, { env, signal, vault }).catch((error) => {
        throw refusal(`The login is stored, but does not work yet. ${secrets.mask(messageOf(error))}`);
      });
      console.log(`Logged in to ${server}. Tools: ${tools.length}. A running bot has them within a minute.`);
    }),
  );
}

/** Also for a server that is no longer configured. */
export async function logout(server: string, flags: CommonFlags): Promise<void> {
  const hadOne = await withServices(await load(flags), { exclusive: false }, ({ store }) => deleteLogin(store, server));
  if (!hadOne) throw refusal(`There is no login to ${server}.`);
  console.log(`The tokens for ${server} are deleted. To revoke Natter's access too, go to that service's settings.`);
}

function settingsOf(server: string, servers: Record<string, ServerSettings>) {
  const settings = Object.hasOwn(servers, server) ? servers[server] : undefined;
  if (!settings) throw refusal(`mcp.servers has no "${server}".${didYouMean(server, Object.keys(servers))}`);
  if (takesLogin(settings)) return settings;
  throw refusal(`${server} has ${settings.url ? "an Authorization header" : "no url"}, so it takes no login.`);
}
