import { FakePlatform, signedWithHmac } from "./platform.mjs";

const NUMBER_ID = "106540352242922";
const refusal = (status, code, message) => [status, { error: { message, type: "OAuthException", code } }];

/** The WhatsApp Cloud API. */
export class FakeWhatsApp extends FakePlatform {
  keys = {
    accessToken: "whatsapp-access-token",
    appSecret: "whatsapp-app-secret",
    verifyToken: "whatsapp-verify-token",
  };

  get settings() {
    return { ...this.keys, phoneNumberId: NUMBER_ID, apiUrl: this.url };
  }

  idOf = (person) => String(15_550_000_000 + person);
  businessIdOf = (person) => `US.${13_491_208_655_000 + person}`;
  signed = (event, secret = this.keys.appSecret) => signedWithHmac(secret, event);
  forged = (event) => this.signed(event, "another secret");

  notification(value, numberId = NUMBER_ID) {
    const metadata = { display_phone_number: "15550783881", phone_number_id: numberId };
    const changes = [{ field: "messages", value: { messaging_product: "whatsapp", metadata, ...value } }];
    return { object: "whatsapp_business_account", entry: [{ id: "102290129340398", changes }] };
  }

  event(person, text, { file, content, numberId } = {}) {
    const from = this.idOf(person);
    const document = file && { id: this.keep(file), filename: file.name, mime_type: file.mediaType };
    const message = {
      from,
      from_user_id: this.businessIdOf(person),
      id: `wamid.${this.nextId()}`,
      timestamp: String(Math.floor(Date.now() / 1000)),
      ...(content ?? (file ? { type: "document", document } : { type: "text", text: { body: text } })),
    };
    const contacts = [{ wa_id: from, user_id: this.businessIdOf(person), profile: { name: `Person ${person}` } }];
    return this.notification({ contacts, messages: [message] }, numberId);
  }

  press(person, _message, { id, label }) {
    const interactive = { type: "button_reply", button_reply: { id, title: label } };
    return this.say(person, "", { content: { type: "interactive", interactive } });
  }

  /** An empty emoji removes the reaction. */
  react(person, { id }, emoji) {
    return this.say(person, "", { content: { type: "reaction", reaction: { message_id: id, emoji } } });
  }

  #authorized = (answer) => (call, id) =>
    call.headers.authorization === `Bearer ${this.keys.accessToken}`
      ? answer(call, id)
      : refusal(401, 190, "Invalid OAuth access token");

  routes = [
    [`POST /v25.0/${NUMBER_ID}/messages`, (call) => this.#send(call.json())],
    [`POST /v25.0/${NUMBER_ID}/media`, (call) => this.#upload(call)],
    [`GET /v25.0/${NUMBER_ID}`, () => [200, { verified_name: "Test Bot", display_phone_number: "+1 555-078-3881" }]],
    ["GET /v25.0/(\\d+)", (_, id) => [200, { url: `https://lookaside.fbsbx.com/attachments/${id}` }]],
    ["GET /attachments/(\\d+)", (_, id) => [200, this.files.get(id).bytes]],
  ].map(([pattern, answer]) => [pattern, this.#authorized(answer)]);

  async #upload({ bytes, headers }) {
    const file = (await new Response(bytes, { headers }).formData()).get("file");
    return [200, { id: this.keep({ name: file.name, bytes: Buffer.from(await file.arrayBuffer()) }) }];
  }

  #send({ to, type, typing_indicator, message_id, context, ...body }) {
    if (typing_indicator) return [200, { success: this.typing.push(message_id) > 0 }];
    const { id: fileId, caption = "", action, body: written } = body[type];
    const text = written?.text ?? written ?? caption;
    const buttons = action?.buttons.map(({ reply }) => ({ id: reply.id, label: reply.title })) ?? [];
    if (text.length > (type === "text" ? 4096 : 1024) || buttons.length > 3)
      return refusal(400, 100, "Invalid parameter");

    const id = `wamid.${this.nextId()}`;
    const message = { id, chat: to, text, buttons, file: this.files.get(fileId), replyTo: context?.message_id };
    return this.show(message, { messaging_product: "whatsapp", messages: [{ id }] });
  }
}
