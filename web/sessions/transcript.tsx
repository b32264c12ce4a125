import { useState } from "preact/hooks";
import { formatTokens, formatUsd } from "../../src/models/usage/format.js";
import type { Result, TranscriptRow } from "../../src/server/api/client.js";
import { Undelivered } from "../activity/undelivered.js";
import { Message } from "../chat/message.js";
import { useCall, useEvent, useGateway } from "../gateway.js";
import { ActionButton } from "../parts/action-button.js";
import { Directed } from "../parts/directed.js";
import { isolated, joined } from "../parts/isolated.js";
import { Empty, Fault, Scroller } from "../parts/layout.js";
import { formatMoment } from "../parts/time.js";
import { t } from "../texts/texts.js";
import { THUMBS } from "../usage/ratings.js";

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
      <Undelivered sessionKey={key} />
    </Scroller>
  );
}

const unquoted = (text: string) => text.replace(/^> ?/gm, "");

function Entry({ entry }: { entry: TranscriptRow }) {
  switch (entry.type) {
    case "user": {
      const images = Array.from({ length: entry.images }, () => ({ name: t.sessions.image }));
      const footer = joined(
        entry.source && t.sessions.sources[entry.source],
        entry.source === "heartbeat" ? "" : entry.person,
        entry.atMs && formatMoment(entry.atMs),
      );
      if (entry.source === "post") return <Message kind="answer" markdown={unquoted(entry.text)} footer={footer} />;
      if (entry.source) return <Message kind="notice" text={entry.text} footer={footer} />;
      return <Message kind="user" text={entry.text} attachments={images} footer={footer} />;
    }
    case "assistant": {
      const { reasoning, text, toolCalls, model, usage, ratings = [] } = entry;
      const footer = joined(
        model,
        usage ? t.tokens(isolated(formatTokens(usage.total))) : t.sessions.noUsage,
        usage?.cost && formatUsd(usage.cost.nanoUsd),
        ...ratings.map(({ person, rating }) => `${THUMBS[rating]} ${person}`),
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
    case "tool": {
      const { name, text, failed, verdicts = [] } = entry;
      const decided = verdicts.map(({ by = "", isApproved }) => t.sessions[isApproved ? "approvedBy" : "deniedBy"](by));
      const title = joined(t.sessions[failed ? "failed" : "returned"](name), ...decided);
      return failed ? <Failure title={title} cause={text} /> : <Message kind="tool" text={title} code={text} />;
    }
    case "failed": {
      const title = joined(t.sessions.notAnswered, entry.atMs && formatMoment(entry.atMs));
      return <Failure title={title} cause={entry.text} note={entry.isWithdrawn ? t.sessions.hiddenFromModel : ""} />;
    }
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

function Failure({ title, cause, note }: { title: string; cause: string; note?: string }) {
  return (
    <article class="message failure">
      <strong>{title}</strong>
      <Directed text={cause} />
      {note && <small>{note}</small>}
    </article>
  );
}
