import { FakePlatform, readMarkdown } from "./platform.mjs";

const BOT = { id: 424242, is_bot: true, first_name: "Test", username: "test_bot" };
const SECRET = "telegram-webhook-secret";

/** As much of the Bot API as the Chat SDK's adapter uses, which writes Markdown where Natter's own channel writes HTML. */
export class FakeBotApi extends FakePlatform {
  group = "-100";

  get settings() {
    return { botToken: "424242:token", apiUrl: this.url, mode: "webhook", secretToken: SECRET };
  }

  idOf = String;
  signed = (event) => ({ body: JSON.stringify(event), headers: { "x-telegram-bot-api-secret-token": SECRET } });

  event(person, text, { inGroup, mention, file, editOf } = {}) {
    const [update_id, now] = [this.nextId(), Math.floor(Date.now() / 1000)];
    const message = {
      message_id: editOf?.message.message_id ?? update_id,
      date: now,
      from: { id: person, is_bot: false, first_name: `Person ${person}` },
      chat: inGroup ? { id: Number(this.group), type: "supergroup" } : { id: person, type: "private" },
      text: file ? undefined : mention ? `@test_bot ${text}` : text,
      entities: text.startsWith("/") ? [{ type: "bot_command", offset: 0, length: text.split(" ")[0].length }] : [],
      document: file && { file_id: this.keep(file), file_name: file.name, mime_type: file.mediaType },
    };
    return editOf ? { update_id, edited_message: { ...message, edit_date: now + update_id } } : { update_id, message };
  }

  react(person, { id: message_id }, before, after) {
    const { from: user, chat, date } = this.event(person, "").message;
    const [old_reaction, new_reaction] = [before, after].map((all) => all.map((emoji) => ({ type: "emoji", emoji })));
    const message_reaction = { chat, message_id, user, date, old_reaction, new_reaction };
    return this.deliver({ update_id: this.nextId(), message_reaction });
  }

  routes = [
    ["GET /file/bot[^/]+/(\\d+)", (_, id) => [200, this.files.get(id).bytes]],
    ...[
      ["getMe", () => [200, { ok: true, result: BOT }]],
      ["sendChatAction", () => [200, { ok: true, result: true }]],
      ["getFile", (call) => [200, { ok: true, result: { file_path: call.json().file_id } }]],
      ["(?:sendRichMessage|editMessageText)", (call) => this.#post(call.json())],
      ["sendDocument", (call) => this.#upload(call)],
      ["deleteMessage", (call) => [this.remove(call.json().message_id)[0], { ok: true, result: true }]],
    ].map(([method, answer]) => [`POST /bot[^/]+/${method}`, answer]),
  ];

  async #upload({ bytes, headers }) {
    const form = await new Response(bytes, { headers }).formData();
    const file = { name: form.get("document").name, bytes: Buffer.from(await form.get("document").arrayBuffer()) };
    return this.#post({ chat_id: form.get("chat_id") }, file);
  }

  #post({ chat_id, message_id = this.nextId(), rich_message }, file) {
    const { text } = readMarkdown(rich_message?.markdown ?? "");
    const result = { message_id, date: Math.floor(Date.now() / 1000), from: BOT, chat: { id: Number(chat_id) }, text };
    return this.show({ id: message_id, chat: String(chat_id), text, file }, { ok: true, result });
  }
}
