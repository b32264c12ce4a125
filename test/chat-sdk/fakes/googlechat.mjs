import { FakePlatform, isSignedBy, keysOf, makeJwt, signedWithJwt } from "./platform.mjs";

const ENDPOINT = "https://bot.example/webhooks/googlechat/default";
const ADD_ON = "service-1234567890@gcp-sa-gsuiteaddons.iam.gserviceaccount.com";
const TOKEN = "google-access-token";
const MESSAGE = "/v1/(spaces/[^/]+/messages/[^/]+)";

/** The Chat API and Google's sign-in, for an app that is built as a Workspace add-on. */
export class FakeGoogleChat extends FakePlatform {
  group = "spaces/team";

  get settings() {
    const key = { client_email: "bot@example.iam.gserviceaccount.com", private_key: keysOf("the bot").privateKey };
    return {
      credentials: JSON.stringify(key),
      endpointUrl: ENDPOINT,
      workspaceAddOnServiceAccountEmail: ADD_ON,
      apiUrl: this.url,
    };
  }

  idOf = (person) => `users/${person}`;
  forged = (event) => this.signed(event, { signer: "a stranger" });

  signed(event, { signer = "google", email = ADD_ON } = {}) {
    const claims = { iss: "https://accounts.google.com", aud: ENDPOINT, email, email_verified: true };
    return signedWithJwt(makeJwt(signer, claims), event);
  }

  #place(person, { inGroup, thread }) {
    const space = inGroup
      ? { name: this.group, spaceType: "SPACE", displayName: "Team", spaceThreadingState: "THREADED_MESSAGES" }
      : { name: `spaces/dm${person}`, spaceType: "DIRECT_MESSAGE" };
    const user = { name: this.idOf(person), displayName: `Person ${person}`, type: "HUMAN" };
    return { space, user, thread: { name: `${space.name}/threads/${thread ?? this.nextId()}` } };
  }

  event(person, text, { mention, file, ...where } = {}) {
    const { space, user, thread } = this.#place(person, where);
    const attachmentDataRef = file && { resourceName: this.keep(file) };
    const message = {
      ...{
        name: `${space.name}/messages/${this.nextId()}`,
        sender: user,
        createTime: new Date().toISOString(),
        thread,
      },
      text: mention ? `@Help Desk ${text}` : text,
      argumentText: mention ? ` ${text}` : text,
      attachment: file && [{ contentName: file.name, contentType: file.mediaType, attachmentDataRef }],
    };
    return { commonEventObject: { userLocale: "en" }, chat: { user, messagePayload: { space, message } } };
  }

  async press(person, shown, { id }) {
    const { space, user, thread } = this.#place(person, { inGroup: shown.chat === this.group, thread: shown.thread });
    const chat = {
      user,
      eventTime: String(this.nextId()),
      buttonClickedPayload: { space, message: { name: shown.id, thread } },
    };
    const event = { commonEventObject: { parameters: { actionId: id } }, chat };
    await this.deliver(event);
    return event;
  }

  #authorized = (answer) => (call, id) =>
    call.headers.authorization === `Bearer ${TOKEN}` ? answer(call, id) : [401, { error: { code: 401 } }];

  routes = [
    ["GET /oauth2/v1/certs", () => [200, { "key-1": keysOf("google").publicKey }]],
    ["POST (?:/oauth2/v4)?/token", (call) => this.#signIn(call.form())],
    ...[
      [
        "GET /v1/spaces:findDirectMessage",
        ({ query }) => [200, { name: query.get("name").replace("users/", "spaces/dm") }],
      ],
      [
        "POST /v1/(spaces/[^/]+)/messages",
        (call, space) => this.#post(call.json(), `${space}/messages/${this.nextId()}`),
      ],
      [`PUT ${MESSAGE}`, (call, name) => this.#post(call.json(), name)],
      [`DELETE ${MESSAGE}`, (_, name) => this.remove(name)],
      ["GET /v1/media/(\\d+)", (_, id) => [200, this.files.get(id).bytes]],
    ].map(([pattern, answer]) => [pattern, this.#authorized(answer)]),
  ];

  #signIn(form) {
    return isSignedBy("the bot", form.get("assertion"))
      ? [200, { access_token: TOKEN, expires_in: 3599, token_type: "Bearer" }]
      : [400, { error: "invalid_grant", error_description: "Invalid JWT Signature." }];
  }

  #post(body, id) {
    if (Buffer.byteLength(JSON.stringify(body)) > 32_000) return [400, { error: { code: 400, message: "Too long." } }];
    const chat = id.replace(/\/messages\/.*/, "").replace("spaces/dm", "users/");
    const thread = body.thread?.name.split("/").at(-1) ?? this.messages.find((it) => it.id === id)?.thread;
    const [paragraph, list] = body.cardsV2?.[0]?.card.sections[0].widgets ?? [];
    const buttons = (list?.buttonList.buttons ?? []).map(({ text, onClick }) => ({
      id: onClick.action.parameters[0].value,
      label: text,
    }));
    const text = body.text ?? paragraph.textParagraph.text;
    return this.show({ id, chat, thread, text, buttons, onlyFor: body.privateMessageViewer?.name }, { name: id });
  }
}
