import { model } from "../../chat/directives/builtin.js";
import { buildMenu } from "../../chat/directives/menu.js";
import type { Handlers } from "../api/dispatch.js";
import { describeThinking, settingsFor } from "./rows.js";
import { localeOf, requireSession } from "./sessions.js";

export const MENUS: Handlers<"models.list" | "menu.list"> = {
  "models.list": async ({ parts }) => ({
    models: parts.models.list().map(({ ref, name, alias, contextWindow, input = ["text"], hasFastRoute }) => ({
      ...describeThinking(settingsFor(parts).with({ [model.name]: ref })),
      ref,
      name,
      alias,
      contextWindow,
      input,
      hasFastRoute,
    })),
  }),

  async "menu.list"(call, { key }) {
    const { scope } = settingsFor(call.parts, key === undefined ? undefined : await requireSession(call, key));
    const locale = localeOf(call);
    const items = buildMenu(call.parts, scope.channelId, [scope.model]).map(({ descriptions, ...item }) => ({
      ...item,
      description: descriptions[locale] ?? item.name,
    }));
    return { items };
  },
};
