import { proxyRules } from "../../base/proxy/proxy.js";
import { type Check, ok, warning } from "./check.js";

/** Names the proxies. Whether they let the bot through shows in the checks of the models and the channels. */
export const checkProxy: Check = () => {
  const rules = proxyRules();
  if (!rules) return [];
  const exceptions = rules.noProxy ? `loopback and ${rules.noProxy}` : "loopback";

  return Object.entries(rules.proxies).flatMap(([protocol, proxy]) => {
    if (proxy) return ok(`${protocol}// goes through ${proxy.origin} (${proxy.variable}), except to ${exceptions}.`);
    return protocol === "https:"
      ? warning("HTTPS_PROXY is not set, so https:// uses no proxy. Platforms and vendors are all on https://.")
      : [];
  });
};
