import { useEffect, useRef } from "preact/hooks";
import { useAction, useCall, useGateway } from "../gateway.js";
import { Directed, directionOfBox } from "../parts/directed.js";
import { IconButton } from "../parts/icon.js";
import { Fault } from "../parts/layout.js";
import { Pickers } from "../settings/pickers.js";
import type { Overrides } from "../settings/use-overrides.js";
import { t } from "../texts/texts.js";
import { Attached, refusalOf, useDroppedFiles } from "./attachments.js";
import { Suggestions, useCompletion } from "./completion.js";
import { attachToDraft, editDraft, readDraft, useDraftChanges } from "./drafts.js";
import { sendDraft } from "./sending.js";

const PICKERS = ["model", "think", "fast", "reasoning"];
/** For a browser that cannot size the box by what it holds. */
const MAX_ROWS = 8;

// A phone's keyboard has no Shift+Enter, and would cover half the chat if it opened unasked.
const hasKeyboard = !matchMedia("(pointer: coarse)").matches;

interface Props {
  chat: string;
  busy: boolean;
  overrides: Overrides;
  onSent(): void;
}

export function Composer({ chat, busy, overrides, onSent }: Props) {
  const { client, user } = useGateway();
  const { key, effective } = overrides.session;
  const of = { user, chat };
  const draft = readDraft(of);
  const { text, files, unsent } = draft;
  const setText = (next: string) => editDraft(of, () => ({ text: next }));
  const box = useRef<HTMLTextAreaElement>(null);
  const chooser = useRef<HTMLInputElement>(null);
  const stopping = useAction();
  const menu = useCall("menu.list", { key });
  const completion = useCompletion(menu.data?.items ?? [], text, setText);

  useDraftChanges();
  useDroppedFiles((dropped) => attachToDraft(of, dropped));
  useEffect(menu.reload, [effective.model]);
  useEffect(() => void (hasKeyboard && box.current?.focus()), []);

  const refusal = refusalOf(draft);
  const canSend = !refusal && (text.trim() !== "" || files.length > 0);
  const stop = () => stopping.run(() => client.call("chat.abort", { chat }));

  const send = () => sendDraft(client, of, overrides.settle()).then(onSent);

  function onKeyDown(event: KeyboardEvent) {
    if (event.isComposing) return;
    if (completion.takeKey(event)) event.preventDefault();
    else if (event.key === "Escape" && busy) void stop();
    else if (event.key === "Enter" && !event.shiftKey && hasKeyboard) {
      event.preventDefault();
      if (canSend) void send();
    }
  }

  /** Text that comes with a picture, as from a document, is pasted as usual. */
  function onPaste(event: ClipboardEvent) {
    if (!event.clipboardData?.files.length) return;
    if (!event.clipboardData.getData("text/plain")) event.preventDefault();
    attachToDraft(of, event.clipboardData.files);
  }

  return (
    <div class="composer column">
      {unsent.map((message) => (
        <div key={message.id} class="unsent muted">
          <span>{t.chat.sending}</span>
          <Directed as="bdi" class="clipped" text={message.text || message.files.map(({ name }) => name).join(", ")} />
        </div>
      ))}
      <Fault error={[draft.error, overrides.error, stopping.error, refusal].filter(Boolean).join(" ")} />
      <div class="box" aria-busy={unsent.length > 0}>
        <Suggestions {...completion} />
        <Attached
          files={files}
          onRemove={({ id }) => editDraft(of, () => ({ files: files.filter((file) => file.id !== id) }))}
        />
        <IconButton icon="plus" label={t.chat.attach} onClick={() => chooser.current?.click()} />
        <input
          type="file"
          multiple
          hidden
          ref={chooser}
          onChange={(event) => {
            attachToDraft(of, event.currentTarget.files ?? []);
            event.currentTarget.value = "";
          }}
        />
        <textarea
          ref={box}
          dir={directionOfBox(text)}
          rows={text.split("\n", MAX_ROWS).length}
          value={text}
          placeholder={t.chat.placeholder}
          aria-label={t.chat.message}
          aria-autocomplete="list"
          aria-controls={completion.activeId && "suggestions"}
          aria-activedescendant={completion.activeId}
          onInput={(event) => setText(event.currentTarget.value)}
          onKeyDown={onKeyDown}
          onPaste={onPaste}
        />
        {busy && <IconButton icon="stop" look="plain" label={t.chat.stop} onClick={stop} />}
        <IconButton icon="send" look="primary" label={t.chat.send} disabled={!canSend} onClick={send} />
      </div>
      <Pickers names={PICKERS} overrides={overrides} />
    </div>
  );
}
