import { createPublicKey } from "node:crypto";
import { FakePlatform, keysOf, makeJwt, readMarkdown, signedWithJwt } from "./platform.mjs";

const APP_ID = "00000000-0000-4000-8000-000000000001";
const TENANT_ID = "00000000-0000-4000-8000-000000000002";
const BOT = { id: `28:${APP_ID}`, name: "Help Desk" };
const ACTIVITIES = "/v3/conversations/([^/]+)/activities";
const THREAD = "/v1.0/teams/[^/]+/channels/[^/]+/messages/(\\d+)";

const directChatOf = (personId) => personId.replace("29:", "a:");

/** The Bot Framework's connector, Microsoft's sign-in, and as much of Graph as a thread's history takes. */
export class FakeTeams extends FakePlatform {
  group = "19:general@thread.tacv2";
  #token = makeJwt("microsoft", { aud: "https://api.botframework.com", appid: APP_ID });
  /** What people have said in the channel, as Graph lists it. */
  #said = [];

  /** No `apiUrl`: replies must go to the service URL that their message came with. */
  settings = { appId: APP_ID, appPassword: "teams-client-secret", appTenantId: TENANT_ID };

  idOf = (person) => `29:person-${person}`;
  forged = (event) => this.signed(event, "a stranger");

  signed(event, signer = "microsoft") {
    const claims = { iss: "https://api.botframework.com", aud: APP_ID, serviceurl: event.serviceUrl };
    return signedWithJwt(makeJwt(signer, claims), event);
  }

  event(person, text, { inGroup, mention, thread, file, fields } = {}) {
    const id = String(this.nextId());
    const from = { id: this.idOf(person), name: `Person ${person}`, aadObjectId: `aad-${person}` };
    const tag = `<at>${BOT.name}</at>`;
    const timestamp = new Date().toISOString();
    const root = thread ?? id;
    const user = { id: from.aadObjectId, displayName: from.name };
    if (inGroup)
      this.#said.push({
        id,
        root,
        createdDateTime: timestamp,
        from: { user },
        body: { contentType: "text", content: text },
      });
    const team = { id: "19:team@thread.tacv2", aadGroupId: "team-guid" };

    return {
      ...{ type: "message", id, timestamp, channelId: "msteams", serviceUrl: `${this.url}/`, from, recipient: BOT },
      conversation: inGroup
        ? { id: `${this.group};messageid=${root}`, conversationType: "channel", tenantId: TENANT_ID }
        : { id: directChatOf(from.id), conversationType: "personal", tenantId: TENANT_ID },
      channelData: { tenant: { id: TENANT_ID }, ...(inGroup && { team, channel: { id: this.group } }) },
      text: mention ? `${tag} ${text}` : text,
      entities: mention ? [{ type: "mention", text: tag, mentioned: BOT }] : [],
      attachments: file ? [this.#attachment(file)] : [],
      ...fields,
    };
  }

  press(person, { id: replyToId, thread }, { id }) {
    return this.say(person, "", { inGroup: Boolean(thread), thread, fields: { replyToId, value: { actionId: id } } });
  }

  react(person, { id: replyToId, thread }, type, change = "reactionsAdded") {
    const fields = { type: "messageReaction", replyToId, [change]: [{ type }] };
    return this.say(person, "", { inGroup: Boolean(thread), thread, fields });
  }

  #attachment(file) {
    const content = { downloadUrl: `https://example.sharepoint.com/download/${this.keep(file)}`, fileType: "txt" };
    return { contentType: "application/vnd.microsoft.teams.file.download.info", name: file.name, content };
  }

  #authorized =
    (answer) =>
    (call, ...ids) =>
      call.headers.authorization === `Bearer ${this.#token}`
        ? answer(call, ...ids)
        : [401, { message: "Unauthorized" }];

  routes = [
    ["GET /v1/.well-known/keys", () => [200, { keys: [this.#signingKey()] }]],
    [`POST /${TENANT_ID}/oauth2/v2.0/token`, (call) => this.#signIn(call.form())],
    ["GET /download/(\\d+)", (_, id) => [200, this.files.get(id).bytes]],
    ...[
      ["GET /v3/conversations/[^/]+/members/([^/]+)", (_, id) => [200, { id, name: "A person" }]],
      ["POST /v3/conversations", (call) => [201, { id: directChatOf(call.json().members[0].id) }]],
      [`POST ${ACTIVITIES}`, (call, chat) => this.#post(call.json(), chat, String(this.nextId()))],
      [`PUT ${ACTIVITIES}/(\\d+)`, (call, chat, id) => this.#post(call.json(), chat, id)],
      [`DELETE ${ACTIVITIES}/(\\d+)`, (_, _chat, id) => this.remove(id)],
      [`GET ${THREAD}`, (_, root) => [200, this.#said.find(({ id }) => id === root)]],
      [
        `GET ${THREAD}/replies`,
        (_, root) => [200, { value: this.#said.filter((it) => it.root === root && it.id !== root).reverse() }],
      ],
    ].map(([pattern, answer]) => [pattern, this.#authorized(answer)]),
  ];

  #signingKey() {
    return { ...createPublicKey(keysOf("microsoft").publicKey).export({ format: "jwk" }), kid: "key-1", use: "sig" };
  }

  #signIn(form) {
    return form.get("client_id") === APP_ID && form.get("client_secret") === "teams-client-secret"
      ? [200, { token_type: "Bearer", expires_in: 3599, access_token: this.#token }]
      : [401, { error: "invalid_client", error_description: "AADSTS7000215: Invalid client secret. Trace ID: 1" }];
  }

  #post({ type, recipient, text = "", attachments: [attachment] = [] }, conversation, id) {
    const [chat, thread] = conversation.replace(/^a:/, "29:").split(";messageid=");
    if (type === "typing") return [200, { id: String(this.typing.push(chat)) }];
    if (text.length * 2 > 100_000) return [413, { error: { code: "MessageSizeTooBig" } }];

    const { content: card, contentUrl, name } = attachment ?? {};
    const buttons = card?.actions.map(({ title, data }) => ({ id: data.actionId, label: title })) ?? [];
    const file = contentUrl && { name, bytes: Buffer.from(contentUrl.split(",")[1], "base64") };
    return this.show(
      { id, chat, thread, text: card?.body[0].text ?? readMarkdown(text).text, buttons, file, onlyFor: recipient?.id },
      { id },
    );
  }
}
