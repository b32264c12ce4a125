import { useRef } from "preact/hooks";
import type { SessionRow } from "../../src/server/api/client.js";
import { newId, useAction, useGateway } from "../gateway.js";
import { ActionButton } from "../parts/action-button.js";
import { Empty, Fault, Header, Scroller } from "../parts/layout.js";
import { ContextMeter } from "../settings/pickers.js";
import { useOverrides } from "../settings/use-overrides.js";
import { t } from "../texts/texts.js";
import { Composer } from "./composer.js";
import { SentFiles } from "./files.js";
import { Buttons, Message } from "./message.js";
import { Rating } from "./rating.js";
import { useChat } from "./use-chat.js";

const STARTERS = ["/help", "/status"];

export function ChatPage({ chat }: { chat: string }) {
  const { session, error, ...state } = useChat(chat);
  if (session) return <Conversation chat={chat} session={session} {...state} />;
  return (
    <>
      <Header title={t.pages.chat} />
      <Fault error={error} />
    </>
  );
}

type Props = Omit<ReturnType<typeof useChat>, "error"> & { chat: string; session: SessionRow };

function Conversation({ chat, session, messages, preview, busy = false, approvalId, hasEarlier, loadEarlier }: Props) {
  const { client } = useGateway();
  const overrides = useOverrides(session);
  const end = useRef<HTMLDivElement>(null);

  const press = (command: string, idempotencyKey = newId()) =>
    client.call("chat.press", { chat, command, idempotencyKey });
  const answered = new Set(messages.map(({ causeId }) => causeId));
  const lastAnswer = messages.findLast(({ kind }) => kind === "answer");
  const retrying = useAction();
  // The key makes a double click one retry.
  const retry = () => retrying.run(() => press("/retry", `retry:${messages.at(-1)?.id}`));
  const canRetry = !busy && messages.findLast(({ kind }) => kind === "answer" || kind === "user") === lastAnswer;

  return (
    <>
      <Header title={t.pages.chat}>
        <ContextMeter session={overrides.session} />
      </Header>
      <Scroller title={t.chat.messages} fromEnd>
        {messages.length === 0 && (
          <Empty icon="chat" title={t.chat.empty}>
            <p>{t.chat.emptyHelp}</p>
            <div class="buttons" dir="ltr">
              {STARTERS.map((command) => (
                <ActionButton key={command} label={command} action={() => press(command)} />
              ))}
            </div>
          </Empty>
        )}
        {hasEarlier && <ActionButton label={t.earlier} action={loadEarlier} />}
        <div class="messages" role="log">
          {messages.map((message) => (
            <Message
              key={message.seq}
              {...message}
              thumbs={message.entry && <Rating chat={chat} message={message} />}
              onRetry={canRetry && message === lastAnswer ? retry : undefined}
            >
              <SentFiles chat={chat} message={message} />
              <Buttons
                message={message}
                answered={answered}
                approvalId={approvalId}
                isOutdated={message.seq < (lastAnswer?.seq ?? 0)}
                press={press}
              />
            </Message>
          ))}
        </div>
        <Fault error={retrying.error} />
        {preview && <Message {...preview} isLive />}
        <div ref={end}>{busy && <div class="working" role="img" aria-label={t.chat.working} />}</div>
      </Scroller>
      <Composer chat={chat} busy={busy} overrides={overrides} onSent={() => end.current?.scrollIntoView()} />
    </>
  );
}
