import { z } from "zod";
import { garbledNote } from "../../../base/decoding.js";
import { clipLine } from "../../../base/text.js";
import { SECOND_MS } from "../../../base/time.js";
import { defineTool } from "../../../core/tool/tool.js";
import { filesInHand } from "../../attachments/spool.js";
import { roomAfter, takeWithin } from "../result-room.js";
import type { Guard } from "./download.js";

// Room for the lines that say where it came from, what could not be read and how to go on.
const REMARKS_CHARS = 450;
const MAX_QUOTED_CHARS = 300;

/** `guard` decides which addresses may be reached. By default those are the public ones. */
export const webFetchTool = (guard?: Guard) =>
  defineTool({
    name: "web_fetch",
    description: "Get a public web page or PDF as text.",
    emoji: "🌐",
    repeatable: true,
    timeoutMs: 30 * SECOND_MS,
    input: z.object({ url: z.string(), offset: z.int().min(0).optional() }),
    summarize: ({ url }) => url.replace(/^https?:\/\/|[?#].*/gs, ""),
    describeRaw: ({ url }) => url,

    async run({ url: given, offset = 0 }, context) {
      const { signal } = context;
      const url = URL.canParse(given) ? new URL(given) : undefined;
      if (!url || !/^https?:$/.test(url.protocol)) throw new Error("Give a whole http:// or https:// address.");
      if (url.username || url.password) throw new Error("The address may not hold a name or a password.");

      const [{ download, MAX_MB }, { pageText }] = await Promise.all([
        import("./download.js"),
        import("./page-text.js"),
      ]);
      const page = await download(url, signal, guard);
      const room = roomAfter(REMARKS_CHARS, context);
      const reading = filesInHand.run(context.person, signal, () =>
        pageText(page, { maxChars: offset + room.maxChars, signal }),
      );
      if (page.status >= 400) {
        const said = clipLine(await reading.catch(() => ""), MAX_QUOTED_CHARS);
        throw new Error(`The server answered ${page.status}. ${said}`.trim());
      }

      const text = await reading;
      const part = takeWithin(text.slice(offset), room);
      const end = offset + part.length;
      url.hash = "";
      return [
        page.url !== url.href && `[From ${clipLine(page.url, MAX_QUOTED_CHARS)}]`,
        garbledNote(part) + (part || "(no text)"),
        end < text.length
          ? `[More follows: use offset ${end}.]`
          : page.isCut && `[Only the first ${MAX_MB} MB were read.]`,
      ]
        .filter(Boolean)
        .join("\n");
    },
  });
