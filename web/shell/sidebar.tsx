import { useEffect, useRef } from "preact/hooks";
import { ChatList } from "../chat/list.js";
import { useGateway } from "../gateway.js";
import { Icon } from "../parts/icon.js";
import { Select } from "../parts/select.js";
import { LANGUAGES, language, t } from "../texts/texts.js";
import { applyTheme, recall, remember } from "./preferences.js";
import { linkTo, type Route } from "./route.js";

const OPERATOR_PAGES = ["sessions", "people", "usage", "activity"] as const;

/** On a phone it is a drawer, and as a popover it closes on Escape or on a tap beside it. */
export function Sidebar({ route, onSignOut }: { route: Route; onSignOut(): void }) {
  const { may } = useGateway();
  const drawer = useRef<HTMLElement>(null);
  useEffect(() => void drawer.current?.togglePopover?.(false), [route]);

  const pages = [
    ...(may("operator.write") ? (["chat"] as const) : []),
    ...(may("operator.read") ? OPERATOR_PAGES : []),
  ];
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
      <div class="chats">
        {may("operator.write") && <ChatList current={route.page === "chat" ? route.id : undefined} />}
      </div>
      <Preferences />
      <button type="button" class="quiet" onClick={onSignOut}>
        {t.signOut}
      </button>
    </nav>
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
