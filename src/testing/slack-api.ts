import { readSlackMessage, type SlackView } from "./slack-blocks.js";
import { SlackChats, type SlackEntry } from "./slack-chats.js";
import { chatTypeOf, type Params, SlackRefusal } from "./slack-rules.js";
import { SlackStreams } from "./slack-streams.js";
import { SlackTickets } from "./slack-uploads.js";

export interface SlackUpload {
  bytes: Uint8Array;
  file: { id: string; name: string; mimetype: string; size: number; url_private_download: string };
}

/** What the Web API's methods do, once a call has been let through. */
export class SlackApi {
  readonly bot = { user_id: "UBOT", user: "test_bot", bot_id: "BBOT", team_id: "TTEAM" };
  readonly chats = new SlackChats();
  readonly uploads = new Map<string, SlackUpload>();
  readonly streams = new SlackStreams();
  readonly tickets = new SlackTickets();
  /** How long the app's files take to appear in a chat, once their upload is complete. */
  scanMs = 0;
  /** Where each of the app's own files shows, by id. */
  readonly #shares = new Map<string, object>();
  /** Display names by id. Anyone else is called after their id. */
  readonly names = new Map<string, string>();
  /** Time zones by user id. */
  readonly timeZones = new Map<string, string>();
  /** By channel id, what `conversations.info` tells besides the id. */
  readonly details = new Map<string, { name: string; topic?: { value: string }; purpose?: { value: string } }>();
  /** By the id of a user group, its people. */
  readonly userGroups = new Map<string, string[]>();
  /** The chats that the app has not been invited to. */
  readonly absentFrom = new Set<string>();
  /** Every text that has shown, even briefly, as drafts do. */
  readonly everShown: { channel: string; text: string }[] = [];
  /** What one person alone was shown. */
  readonly whispers: (SlackView & { user?: string; channel?: string; thread_ts?: string })[] = [];
  /** Told of each message that the bot posts, as it arrives. */
  onSend: (message: SlackEntry) => void = () => {};

  call(method: string, params: Params): object {
    const { channel = "", user = "", ts, thread_ts, timestamp, name = "" } = params;
    if (this.absentFrom.has(channel))
      throw new SlackRefusal(chatTypeOf(channel).type === "channel" ? "not_in_channel" : "channel_not_found");

    switch (method) {
      case "auth.test":
        return this.bot;
      case "files.getUploadURLExternal":
        return this.tickets.issue(params);
      case "files.completeUploadExternal":
        return this.#share(params);
      case "users.info": {
        // An id such as `UOTHERBOT` is that of an app's own user.
        const profile = { display_name: this.names.get(user) ?? user.slice(1).toLowerCase() };
        return { user: { id: user, is_bot: user.includes("BOT"), tz: this.timeZones.get(user), profile } };
      }
      case "usergroups.list":
        return {
          usergroups: [...this.userGroups].map(([id, users]) =>
            params.include_users === "true" ? { id, users } : { id },
          ),
        };
      case "conversations.info":
        return { channel: { id: channel, ...this.details.get(channel) } };
      case "files.info": {
        const shares = this.#shares.get(params.file ?? "");
        if (shares) return { file: { id: params.file, shares } };
        const upload = this.uploads.get(params.file ?? "");
        if (!upload) throw new SlackRefusal("file_not_found");
        return { file: upload.file };
      }
      case "conversations.history":
        return this.chats.history(params);
      case "users.conversations":
        return this.chats.list(params);
      case "conversations.replies":
        return this.chats.replies(params);
      case "chat.postMessage": {
        const { user_id, bot_id } = this.bot;
        const subtype = params.reply_broadcast === "true" ? "thread_broadcast" : undefined;
        const fields = { user: user_id, bot_id, text: params.text, thread_ts, subtype };
        // A user's id stands for their direct chat with the app, here and in no other method.
        const chat = channel.startsWith("U") ? `D${channel}` : channel;
        const entry = this.#show(this.chats.add(chat, fields, viewOf(params, "none")));
        this.onSend(entry);
        return { channel: chat, ts: entry.record.ts };
      }
      case "agents.sessions.setStatus":
        return this.streams.setStatus(params);
      case "chat.startStream": {
        const post = () => this.chats.add(channel, { user: this.bot.user_id, bot_id: this.bot.bot_id, thread_ts });
        return { channel, ts: this.#show(this.streams.start(params, post)).record.ts };
      }
      case "chat.appendStream":
        return { channel, ts: this.#show(this.streams.append(this.#own(params), params)).record.ts };
      case "chat.stopStream":
        return this.streams.stop(this.#own(params), params);
      case "chat.update": {
        const entry = Object.assign(this.streams.refuseIfOpen(this.#own(params)), { view: viewOf(params, "client") });
        entry.record.text = params.text;
        return { channel, ts: this.#show(entry).record.ts };
      }
      case "chat.delete":
        this.chats.remove(this.streams.refuseIfOpen(this.#own(params)));
        return { channel, ts };
      case "chat.postEphemeral":
        this.whispers.push({ ...viewOf(params, "none"), user, channel, thread_ts });
        return {};
      case "reactions.add": {
        const { reactions } = this.chats.find(channel, timestamp);
        if (reactions.has(name)) throw new SlackRefusal("already_reacted");
        reactions.add(name);
        return {};
      }
      case "reactions.remove":
        if (!this.chats.find(channel, timestamp).reactions.delete(name)) throw new SlackRefusal("no_reaction");
        return {};
      default:
        throw new SlackRefusal("unknown_method");
    }
  }

  /** With no chat named, the files stay private. */
  #share(params: Params): object {
    const { channel_id, channels, thread_ts, initial_comment: text, blocks } = params;
    if (channel_id !== undefined && !/^[CGDM]/.test(channel_id)) throw new SlackRefusal("invalid_arguments");
    const chat = channel_id ?? channels?.replace(/^U/, "DU");
    if (chat && this.absentFrom.has(chat)) throw new SlackRefusal("not_in_channel");
    const view =
      text || blocks ? viewOf(text ? { text } : { blocks }, "none") : { text: "", buttons: [], pings: false };
    const files = this.tickets.complete(params);
    for (const { id } of files) this.#shares.set(id, {});

    const post = (channel: string) => {
      const { user_id: user, bot_id } = this.bot;
      const entry = this.chats.add(channel, { user, bot_id, text, thread_ts, subtype: "file_share" }, view);
      entry.files = files.map(({ id: _, ...file }) => file);
      for (const { id } of files) this.#shares.set(id, { private: { [channel]: [{ ts: entry.record.ts }] } });
      this.onSend(this.#show(entry));
    };
    if (chat && this.scanMs > 0) setTimeout(post, this.scanMs, chat).unref();
    else if (chat) post(chat);
    return { files: files.map(({ id }) => ({ id })) };
  }

  #own({ channel, ts }: Params): SlackEntry {
    const entry = this.chats.find(channel, ts);
    if (!entry.view) throw new SlackRefusal("cant_update_message");
    return entry;
  }

  #show(entry: SlackEntry): SlackEntry {
    this.everShown.push({ channel: entry.channel, text: entry.view?.text ?? "" });
    return entry;
  }
}

function viewOf({ text, blocks, link_names, parse }: Params, defaultParse: string): SlackView {
  const linksNames = link_names === "true" || (parse ?? defaultParse) !== "none";
  return readSlackMessage({ text, blocks: blocks && JSON.parse(blocks) }, linksNames);
}
