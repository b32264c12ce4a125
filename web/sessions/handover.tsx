import { useState } from "preact/hooks";
import type { SessionRow } from "../../src/server/api/client.js";
import { newId, useAction, useGateway } from "../gateway.js";
import { Actions } from "../parts/actions.js";
import { directionOfBox } from "../parts/directed.js";
import { Badge, Fault } from "../parts/layout.js";
import { formatMoment } from "../parts/time.js";
import { t } from "../texts/texts.js";

/** Lets an admin silence the bot in a conversation, and answer there in its place. */
export function Handover({ session: { key, pause } }: { session: SessionRow }) {
  const { client, may } = useGateway();
  const isAdmin = may("operator.admin");
  if (!isAdmin && !pause) return null;

  const toggle = {
    label: pause ? t.sessions.resume : t.sessions.pause,
    run: async () => void (await client.call(pause ? "sessions.resume" : "sessions.pause", { key })),
  };
  return (
    <div class="handover">
      <Actions actions={[toggle]} />
      <span role="status">
        {pause && (
          <Badge tone="warn">
            {pause.untilMs ? t.sessions.pausedUntil(formatMoment(pause.untilMs)) : t.sessions.paused}
          </Badge>
        )}
      </span>
      {isAdmin && <ReplyBox sessionKey={key} isPaused={pause !== undefined} />}
    </div>
  );
}

/** What has been typed outlasts the pause. The key changes with the text, so sending again after a fault posts it once. */
function ReplyBox({ sessionKey: key, isPaused }: { sessionKey: string; isPaused: boolean }) {
  const { client } = useGateway();
  const { isRunning, error, run } = useAction();
  const [draft, setDraft] = useState({ message: "", idempotencyKey: "" });
  if (!isPaused && draft.message === "") return null;

  async function send(): Promise<void> {
    await client.call("sessions.reply", { key, ...draft });
    setDraft({ message: "", idempotencyKey: "" });
  }
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        if (!isRunning) void run(send);
      }}
    >
      <textarea
        dir={directionOfBox(draft.message)}
        rows={2}
        required
        readOnly={isRunning}
        aria-label={t.sessions.reply}
        placeholder={t.sessions.reply}
        value={draft.message}
        onInput={(event) => setDraft({ message: event.currentTarget.value, idempotencyKey: newId() })}
      />
      <button type="submit" class="primary" aria-disabled={isRunning}>
        {t.chat.send}
      </button>
      <Fault error={error} />
    </form>
  );
}
