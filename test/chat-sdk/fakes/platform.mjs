import { createHmac, generateKeyPairSync, sign, verify } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { Parser } from "htmlparser2";
import { marked } from "marked";

/**
 * What the four fakes share. Each has:
 *
 *   settings                  what goes under channels.<id>, to reach it
 *   idOf(person)              the platform's id for person 1 or 2
 *   event(person, text, how)  the webhook for a message. how: inGroup, mention, thread, file ({ name, mediaType, bytes })
 *   signed(event)             the headers and the body that it is delivered with
 *   routes                    its API, as [method and path, answer]
 */
export class FakePlatform {
  /** The bot's messages that are still there: { id, chat, thread, text, buttons, file }. */
  messages = [];
  /** Every text that has shown, even briefly. */
  everShown = [];
  /** The chats in which typing was shown. */
  typing = [];
  /** Answers, as [status, body, headers], for the next messages that the bot sends. */
  failures = [];
  files = new Map();
  /** Takes the `init` of a request to the bot's webhook, and gives the response. */
  webhook;
  #lastId = 1000;
  #server;

  static async start(...args) {
    const fake = new this(...args);
    fake.#server = createServer({ noDelay: true, keepAliveTimeout: 120_000 }, async (request, response) => {
      const [status, body, headers] = await fake.#answer(request).catch((error) => [400, { message: error.message }]);
      const isBytes = body instanceof Uint8Array;
      response.writeHead(status, {
        "content-type": isBytes ? "application/octet-stream" : "application/json",
        ...headers,
      });
      response.end(isBytes ? body : JSON.stringify(body));
    });
    await once(fake.#server.listen(0, "127.0.0.1"), "listening");
    fake.port = fake.#server.address().port;
    fake.url = `http://127.0.0.1:${fake.port}`;
    return fake;
  }

  nextId = () => ++this.#lastId;

  /** Resolves with the status of the bot's answer. */
  async deliver(event, signed = this.signed(event)) {
    const response = await this.webhook({ method: "POST", ...signed });
    await response.arrayBuffer();
    return response.status;
  }

  async say(person, text, how = {}) {
    const event = this.event(person, text, how);
    const status = await this.deliver(event);
    if (status !== 200) throw new Error(`The webhook was answered with ${status}.`);
    return event;
  }

  in = (chat, thread) => this.messages.filter((it) => it.chat === chat && (!thread || it.thread === thread));

  /** Shows a message, or replaces the one with its id. `accepted` is the API's answer. */
  show(message, accepted) {
    if (this.failures.length > 0) return this.failures.shift();
    const index = this.messages.findIndex(({ id }) => id === message.id);
    this.messages.splice(index < 0 ? this.messages.length : index, 1, { buttons: [], ...message });
    this.everShown.push(message);
    return [200, accepted];
  }

  remove(id) {
    const isThere = this.messages.some((message) => message.id === id);
    this.messages = this.messages.filter((message) => message.id !== id);
    return [isThere ? 200 : 404, {}];
  }

  keep(file) {
    const id = String(this.nextId());
    this.files.set(id, file);
    return id;
  }

  async close() {
    this.#server.closeAllConnections();
    await new Promise((resolve) => this.#server.close(resolve));
  }

  async #answer(request) {
    const bytes = await buffer(request);
    const { pathname, searchParams: query } = new URL(request.url, this.url);
    const { headers, method } = request;
    const call = { bytes, headers, query, json: () => JSON.parse(bytes), form: () => new URLSearchParams(`${bytes}`) };
    for (const [pattern, answer] of this.routes) {
      const match = new RegExp(`^${pattern}$`).exec(`${method} ${decodeURIComponent(pathname)}`);
      if (match) return answer(call, ...match.slice(1));
    }
    return [404, { message: `No such call: ${method} ${pathname}` }];
  }
}

export function signedWithHmac(secret, event, headers = {}) {
  const body = JSON.stringify(event);
  const signature = `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`;
  return { body, headers: { "content-type": "application/json", "x-hub-signature-256": signature, ...headers } };
}

const keyPairs = new Map();

/** Made once for each name, as that takes a while. */
export function keysOf(name) {
  const encodings = {
    publicKeyEncoding: { type: "spki", format: "pem" },
    privateKeyEncoding: { type: "pkcs8", format: "pem" },
  };
  if (!keyPairs.has(name)) keyPairs.set(name, generateKeyPairSync("rsa", { modulusLength: 2048, ...encodings }));
  return keyPairs.get(name);
}

export function makeJwt(signer, claims) {
  const iat = Math.floor(Date.now() / 1000);
  const parts = [
    { alg: "RS256", typ: "JWT", kid: "key-1" },
    { iat, exp: iat + 3600, ...claims },
  ];
  const unsigned = parts.map((part) => Buffer.from(JSON.stringify(part)).toString("base64url")).join(".");
  return `${unsigned}.${sign("sha256", Buffer.from(unsigned), keysOf(signer).privateKey).toString("base64url")}`;
}

export function isSignedBy(signer, jwt = "") {
  const [header, claims, signature = ""] = jwt.split(".");
  return verify(
    "sha256",
    Buffer.from(`${header}.${claims}`),
    keysOf(signer).publicKey,
    Buffer.from(signature, "base64url"),
  );
}

export const signedWithJwt = (jwt, event) => ({
  body: JSON.stringify(event),
  headers: { "content-type": "application/json", authorization: `Bearer ${jwt}` },
});

/** What a reader sees of Markdown, the elements in it, and the text outside code and links, where a name can ping. */
export function readMarkdown(markdown) {
  const read = { text: "", prose: "", tags: [] };
  let quiet = 0;
  const isQuiet = (tag) => Number(tag === "code" || tag === "a");
  const parser = new Parser({
    onopentag(tag) {
      read.tags.push(tag);
      quiet += isQuiet(tag);
      if (tag === "br") read.text += "\n";
    },
    onclosetag(tag) {
      quiet -= isQuiet(tag);
      if (tag === "p") read.text += "\n\n";
      read.prose += " ";
    },
    ontext(text) {
      read.text += text;
      if (quiet === 0) read.prose += text;
    },
  });
  parser.end(marked.parse(markdown));
  return { ...read, text: read.text.trim() };
}
