import { type LookupAddress, lookup } from "node:dns";
import { promisify } from "node:util";
import { Agent, buildConnector, fetch } from "undici";
import { messageOf, rootCause } from "../../../base/errors.js";
import { connectThrough } from "../../../base/proxy/fetch.js";
import { proxyRules } from "../../../base/proxy/proxy.js";
import { portOf } from "../../../base/proxy/rules.js";
import { isPublicAddress } from "./addresses.js";

export const MAX_MB = 5;
const MAX_BYTES = MAX_MB * 2 ** 20;
// Cookies and security policies take some large sites past the 16 KB that Node allows.
const MAX_HEADER_BYTES = 256 << 10;
const HEADERS = { "user-agent": "Mozilla/5.0 (compatible; Natter)", accept: "text/markdown, text/html, */*;q=0.5" };

/** Says whether a connection may be made. */
export type Guard = (address: string, port: number) => boolean;

export interface Page {
  /** After redirects. */
  url: string;
  status: number;
  contentType: string;
  bytes: Uint8Array<ArrayBuffer>;
  isCut: boolean;
}

export async function download(url: URL, signal: AbortSignal, guard: Guard = isPublicAddress): Promise<Page> {
  const dispatcher = new Agent({ connect: guarded(guard), maxHeaderSize: MAX_HEADER_BYTES });
  try {
    const response = await fetch(url, { dispatcher, signal, headers: HEADERS });
    const chunks: Uint8Array[] = [];
    let size = 0;
    // These are the bytes after decompression, so a small answer cannot unpack into a huge one.
    for await (const chunk of response.body ?? []) {
      chunks.push(chunk);
      size += chunk.length;
      if (size > MAX_BYTES) break;
    }

    return {
      url: response.url,
      status: response.status,
      contentType: response.headers.get("content-type") ?? "",
      bytes: new Uint8Array(Buffer.concat(chunks, Math.min(size, MAX_BYTES))),
      isCut: size > MAX_BYTES,
    };
  } catch (error) {
    throw new Error(`Cannot fetch that: ${messageOf(rootCause(error)) || "the server cannot be reached"}`);
  } finally {
    await dispatcher.destroy();
  }
}

/** Every connection comes through here, those of redirects too, and is made to the very addresses that were checked. */
function guarded(guard: Guard): buildConnector.connector {
  return (options, done) => {
    const { hostname } = options;
    const proxy = proxyRules()?.proxyFor(options);
    checkedAddresses(hostname, portOf(options), guard)
      .then((addresses) => {
        const connect = proxy
          ? // Given the name, the proxy would look it up again, and might get another answer.
            connectThrough(proxy, likeliestOf(addresses))
          : buildConnector({ lookup: (_name, _hints, found) => found(null, addresses), autoSelectFamily: true });
        connect(options, done);
      })
      .catch((error) => done(error, null));
  };
}

async function checkedAddresses(hostname: string, port: number, guard: Guard): Promise<LookupAddress[]> {
  const addresses = await promisify(lookup)(hostname, { all: true });
  if (addresses.every(({ address }) => guard(address, port))) return addresses;
  throw new Error(`${hostname} is not a public address.`);
}

/** A proxy is asked for one address, and may have no IPv6. */
const likeliestOf = (addresses: LookupAddress[]) =>
  (addresses.find(({ family }) => family === 4) ?? addresses[0])?.address ?? "";
