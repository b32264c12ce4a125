import { useEffect, useRef, useState } from "preact/hooks";
import type { ChatRow } from "../../src/server/api/client.js";
import { MAX_TITLE_CHARS } from "../../src/server/api/limits.js";
import { newId, useAction, useCall, useEvent, useGateway } from "../gateway.js";
import { Directed, directionOfBox } from "../parts/directed.js";
import { IconButton } from "../parts/icon.js";
import { Fault } from "../parts/layout.js";
import { linkTo } from "../shell/route.js";
import { t } from "../texts/texts.js";
import { chatsWithDrafts, discardDraft, readDraft, useDraftChanges } from "./drafts.js";
import { resumeSending } from "./sending.js";

const openNewChat = () => location.assign(linkTo("chat", newId()));

/** A person's own chats. `current` is the one that is open. */
export function ChatList({ current }: { current: string | undefined }) {
  const { client, user } = useGateway();
  const [search, setSearch] = useState("");
  useEffect(() => resumeSending(client, user), [client, user]);

  return (
    <>
      <div class="spread muted">
        <small>{t.chat.yours}</small>
        <IconButton icon="plus" label={t.chat.create} onClick={openNewChat} />
      </div>
      <input
        type="search"
        class="field"
        maxLength={MAX_TITLE_CHARS}
        placeholder={t.chat.search}
        aria-label={t.chat.search}
        value={search}
        onInput={(event) => setSearch(event.currentTarget.value)}
      />
      <div class="rows">
        <Rows search={search} from={0} above={[]} current={current} />
      </div>
    </>
  );
}

interface RowsProps {
  search: string;
  from: number;
  /** The chats that earlier pages show. */
  above: readonly string[];
  current: string | undefined;
}

/** One page of chats, and the pages after it that have been asked for. */
function Rows({ search, from, above, current }: RowsProps) {
  const { user } = useGateway();
  const { data, error, reload } = useCall("chat.list", { search, from });
  const [showsMore, setShowsMore] = useState(false);
  useEvent("sessions.changed", ({ session }) => session.web?.user === user && reload());
  useDraftChanges();
  if (!data) return <Fault error={error} />;

  const isListed = (name: string) => data.chats.some(({ chat }) => chat === name);
  const drafted = from === 0 && !search ? chatsWithDrafts(user).filter((chat) => !isListed(chat)) : [];
  const rows = [...drafted.map((chat) => ({ chat })), ...data.chats].filter(({ chat }) => !above.includes(chat));
  const shown = [...above, ...rows.map(({ chat }) => chat)];
  return (
    <>
      {rows.map((row) => (
        <Row key={row.chat} {...row} isCurrent={row.chat === current} onChanged={reload} />
      ))}
      {search && shown.length === 0 && <small class="muted">{t.chat.noMatch}</small>}
      {data.next !== undefined &&
        (showsMore ? (
          <Rows search={search} from={data.next} above={shown} current={current} />
        ) : (
          <button type="button" class="quiet" onClick={() => setShowsMore(true)}>
            {t.chat.more}
          </button>
        ))}
    </>
  );
}

function Row({ chat, title, isCurrent, onChanged }: ChatRow & { isCurrent: boolean; onChanged(): void }) {
  const { client, user } = useGateway();
  const { run, error } = useAction();
  const [isRenaming, setIsRenaming] = useState(false);
  const draft = readDraft({ user, chat });
  const { text, files } = draft.unsent[0] ?? draft;
  const name = title ?? (text.trim().slice(0, MAX_TITLE_CHARS) || files[0]?.name || t.chat.create);

  async function rename(next: string): Promise<void> {
    setIsRenaming(false);
    if (next === name) return;
    await client.call("chat.rename", { chat, title: next });
    onChanged();
  }
  async function remove(): Promise<void> {
    if (!confirm(t.chat.confirmDelete(name))) return;
    await client.call("chat.delete", { chat });
    discardDraft({ user, chat });
    onChanged();
    if (isCurrent) openNewChat();
  }

  if (isRenaming) return <TitleBox title={name} onDone={(next) => run(() => rename(next))} />;
  return (
    <>
      <div class="row">
        <a href={linkTo("chat", chat)} aria-current={isCurrent}>
          <Directed as="bdi" class="clipped" text={name} />
        </a>
        <IconButton icon="rename" label={t.chat.rename(name)} onClick={() => setIsRenaming(true)} />
        <IconButton icon="bin" label={t.chat.delete(name)} onClick={() => run(remove)} />
      </div>
      <Fault error={error} />
    </>
  );
}

/** Enter, or leaving the box, keeps what was typed. Escape keeps the old title. */
function TitleBox({ title, onDone }: { title: string; onDone(title: string): void }) {
  const box = useRef<HTMLInputElement>(null);
  useEffect(() => {
    box.current?.focus();
    box.current?.select();
  }, []);
  return (
    <input
      ref={box}
      class="field"
      dir={directionOfBox(title)}
      defaultValue={title}
      maxLength={MAX_TITLE_CHARS}
      aria-label={t.chat.title}
      onBlur={(event) => onDone(event.currentTarget.value)}
      onKeyDown={({ key, isComposing, currentTarget }) => {
        if (isComposing || (key !== "Enter" && key !== "Escape")) return;
        if (key === "Escape") currentTarget.value = title;
        currentTarget.blur();
      }}
    />
  );
}
