import { useState } from "preact/hooks";
import { formatTokens, formatUsd } from "../../src/models/usage/format.js";
import type { Result, TranscriptRow } from "../../src/server/api/client.js";
import { Message } from "../chat/message.js";
import { useCall, useEvent, useGateway } from "../gateway.js";
import { ActionButton } from "../parts/action-button.js";
import { Empty, Fault, Scroller } from "../parts/layout.js";
import { formatMoment } from "../parts/time.js";
import { t } from "../texts/texts.js";

export function Transcript({ sessionKey: key }: { sessionKey: string }) {
  const { client } = useGateway();
  const latest = useCall("sessions.transcript", { key }, { isLive: true });
  useEvent("sessions.changed", ({ session }) => session.key === key && latest.reload());

  // It follows new entries until the reader goes back, as a moving last page would then leave a gap.
  const [extended, setExtended] = useState<Result<"sessions.transcript">>();
  const { entries, next } = extended ?? latest.data ?? {};

  async function loadEarlier() {
    const page = await client.call("sessions.transcript", { key, before: next });
    setExtended({ entries: [...page.entries, ...(entries ?? [])], next: page.next });
  }

  return (
    <Scroller title={t.sessions.transcript} fromEnd>
      <Fault error={latest.error} />
      {next !== undefined && <ActionButton label={t.earlier} action={loadEarlier} />}
      {entries?.length === 0 && next === undefined && <Empty icon="chat" title={t.sessions.nothingSaid} />}
      <div class="messages">
        {entries?.map((entry) => (
          <Entry key={entry.position} entry={entry} />
        ))}
      </div>
    </Scroller>
  );
}

/** Each fact is isolated, or one that reads from the right would reorder its neighbours. */
const joined = (...facts: (string | number | undefined)[]) =>
  facts.flatMap((fact) => (fact ? `\u2068${fact}\u2069` : [])).join(" · ");

function Entry({ entry }: { entry: TranscriptRow }) {
  switch (entry.type) {
    case "user": {
      const images = Array.from({ length: entry.images }, () => ({ name: t.sessions.image }));
      const footer = joined(entry.person, entry.atMs && formatMoment(entry.atMs));
      return <Message kind="user" text={entry.text} attachments={images} footer={footer} />;
    }
    case "assistant": {
      const { reasoning, text, toolCalls, model, usage } = entry;
      const footer = joined(
        model,
        usage && t.tokens(formatTokens(usage.total)),
        usage?.cost && formatUsd(usage.cost.nanoUsd),
      );
      return (
        <>
          {reasoning && <Message kind="thinking" markdown={reasoning} />}
          {text && <Message kind="answer" markdown={text} footer={footer} />}
          {toolCalls.map((call, i) => (
            <Message key={i} kind="tool" text={t.sessions.called(call.name)} code={call.arguments} />
          ))}
        </>
      );
    }
    case "tool":
      return (
        <Message kind="tool" text={t.sessions[entry.failed ? "failed" : "returned"](entry.name)} code={entry.text} />
      );
    case "compaction":
      return <Message kind="tool" text={t.sessions.marks.compaction} code={entry.summary} />;
    case "stopped":
      return (
        <>
          {entry.text && <Message kind="answer" markdown={entry.text} />}
          <p class="mark">{t.sessions.marks.stopped}</p>
        </>
      );
    default:
      return <p class="mark">{t.sessions.marks[entry.type]}</p>;
  }
}
