import { useEffect, useRef } from "preact/hooks";
import { newId, useCall, useEvent, useGateway } from "../gateway.js";
import { Icon, IconButton } from "../parts/icon.js";
import { Select } from "../parts/select.js";
import { LANGUAGES, language, t } from "../texts/texts.js";
import { applyTheme, recall, remember } from "./preferences.js";
import { linkTo, type Route } from "./route.js";

const OPERATOR_PAGES = ["sessions", "usage", "activity"] as const;
const MAX_CHATS = 20;

/** On a phone it is a drawer, and as a popover it closes on Escape or on a tap beside it. */
export function Sidebar({ route, onSignOut }: { route: Route; onSignOut(): void }) {
  const { may } = useGateway();
  const drawer = useRef<HTMLElement>(null);
  useEffect(() => void drawer.current?.togglePopover?.(false), [route]);

  const pages = may("operator.read") ? (["chat", ...OPERATOR_PAGES] as const) : (["chat"] as const);
  return (
    <nav id="menu" popover="auto" ref={drawer} aria-label={t.menu}>
      <p class="brand">
        <img src="icon.svg" alt="" width="26" height="26" /> Natter
      </p>
      {pages.map((page) => (
        <a key={page} href={linkTo(page)} aria-current={page === route.page ? "page" : undefined}>
          <Icon name={page} /> {t.pages[page]}
        </a>
      ))}
      <div class="chats">{may("operator.read") && may("operator.write") && <Chats route={route} />}</div>
      <Preferences />
      <button type="button" class="quiet" onClick={onSignOut}>
        {t.signOut}
      </button>
    </nav>
  );
}

function Chats({ route }: { route: Route }) {
  const { user } = useGateway();
  const { data, reload } = useCall("sessions.list", { search: `:web:default:direct:${user}:`, limit: MAX_CHATS });
  const chats = data?.sessions.flatMap(({ web }) => (web?.user === user ? web.chat : [])) ?? [];
  useEvent("sessions.changed", ({ session: { web } }) => web?.user === user && !chats.includes(web.chat) && reload());

  return (
    <>
      <div class="spread muted">
        <small>{t.chat.yours}</small>
        <IconButton icon="plus" label={t.chat.create} onClick={() => location.assign(linkTo("chat", newId()))} />
      </div>
      {chats.map((chat) => (
        <ChatLink key={chat} chat={chat} isOpen={route.page === "chat" && route.id === chat} />
      ))}
    </>
  );
}

/** A chat goes by the first thing said in it that is no command. */
function ChatLink({ chat, isOpen }: { chat: string; isOpen: boolean }) {
  const { data, reload } = useCall("chat.history", { chat, before: 8 });
  const title = data?.messages.find(({ kind, text }) => kind === "user" && text && !text.startsWith("/"))?.text;
  useEvent("chat.message", (event) => event.chat === chat && !title && reload());
  return (
    <a href={linkTo("chat", chat)} aria-current={isOpen}>
      <bdi class="clipped">{title?.slice(0, 80) ?? t.chat.create}</bdi>
    </a>
  );
}

function Preferences() {
  return (
    <div class="preferences">
      <Select
        label={t.language}
        value={language}
        options={Object.entries(LANGUAGES).map(([id, { name }]) => ({ id, label: name }))}
        onChoose={(id) => {
          remember("language", id);
          location.reload();
        }}
      />
      <Select
        label={t.theme}
        value={recall("theme") || "system"}
        options={Object.entries(t.themes).map(([id, label]) => ({ id, label }))}
        onChoose={(id) => {
          remember("theme", id);
          applyTheme();
        }}
      />
    </div>
  );
}
