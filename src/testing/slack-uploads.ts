import { z } from "zod";
import { kindByName, type ShownFile } from "./multipart.js";
import { type Params, SlackRefusal } from "./slack-rules.js";

const MAX_BYTES = 1024 ** 3;
const listed = z.array(z.object({ id: z.string() })).min(1);

/** The files that an app is uploading. Each gets an address, then its bytes, and is then completed once. */
export class SlackTickets {
  /** Where the bytes are posted, before a ticket's id. */
  root = "";
  readonly #open = new Map<string, { name: string; length: number; bytes?: Uint8Array }>();
  #count = 0;

  issue({ filename: name, length: given }: Params): object {
    const length = Number(given);
    if (!name || !Number.isInteger(length) || length < 1) throw new SlackRefusal("invalid_arguments");
    if (length > MAX_BYTES) throw new SlackRefusal("file_upload_size_restricted");
    const id = `FUP${++this.#count}`;
    this.#open.set(id, { name, length });
    return { upload_url: `${this.root}/${id}`, file_id: id };
  }

  /** Returns whether the ticket was for that many bytes. */
  fill(id: string, bytes: Uint8Array): boolean {
    const ticket = this.#open.get(id);
    if (ticket?.length !== bytes.length) return false;
    ticket.bytes = bytes;
    return true;
  }

  complete({ files = "null" }: Params): (ShownFile & { id: string })[] {
    const { data } = listed.safeParse(JSON.parse(files));
    if (!data) throw new SlackRefusal("invalid_arguments");
    return data.map(({ id }) => {
      const { name = "", bytes } = this.#open.get(id) ?? {};
      if (!bytes) throw new SlackRefusal("file_not_found");
      this.#open.delete(id);
      return { id, name, kind: kindByName(name), bytes };
    });
  }
}
