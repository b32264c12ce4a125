import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { JobRow } from "../../src/server/api/client.js";
import { useAction, useGateway } from "../gateway.js";
import { directionOfBox } from "../parts/directed.js";
import { Fault } from "../parts/layout.js";
import { Select } from "../parts/select.js";
import { t } from "../texts/texts.js";

const EXAMPLES = { every: "1d", cron: "0 9 * * 1-5", at: "2030-01-31 09:00" };

type Draft = ReturnType<typeof draftOf>;

function draftOf(job: JobRow | undefined) {
  const { prompt = "", timing, timeZone = "", to = "", thread = "", account = "" } = job ?? {};
  return { prompt, kind: timing?.kind ?? "every", time: timing?.text ?? "", timeZone, to, thread, account };
}

/** What has not changed is left out, so that a new prompt neither moves the next run nor changes whose job it is. */
function requestFor(draft: Draft, before: Draft) {
  const differs = (...names: (keyof Draft)[]) => names.some((name) => draft[name] !== before[name]);
  const given = (name: keyof Draft) => draft[name].trim() || undefined;
  return {
    prompt: draft.prompt,
    timeZone: given("timeZone"),
    ...(differs("kind", "time") && { [draft.kind]: draft.time.trim() }),
    ...(differs("to", "thread", "account") && { to: given("to"), thread: given("thread"), account: given("account") }),
  };
}

/** Adds a job, or edits the one given. */
export function JobForm({ job, onSaved, onClose }: { job?: JobRow; onSaved(): void; onClose(): void }) {
  const { client } = useGateway();
  const { isRunning, error, run } = useAction();
  const [draft, setDraft] = useState(draftOf(job));
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);

  async function save(): Promise<void> {
    const request = requestFor(draft, draftOf(job));
    await (job ? client.call("cron.edit", { id: job.id, ...request }) : client.call("cron.add", request));
    onSaved();
    dialog.current?.close();
  }
  const bound = (name: keyof Draft) => ({
    value: draft[name],
    onInput: ({ currentTarget: { value } }: { currentTarget: { value: string } }) =>
      setDraft((old) => ({ ...old, [name]: value })),
  });
  const field = (name: "time" | "timeZone" | "to" | "thread" | "account", placeholder?: string) => (
    <label>
      {t.job[name]}
      <input
        dir="ltr"
        required={name === "time" || (job && name === "to")}
        placeholder={placeholder}
        {...bound(name)}
      />
    </label>
  );

  const title = job ? t.job.edit : t.job.add;
  return (
    <dialog ref={dialog} aria-label={title} onClose={onClose}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          if (!isRunning) void run(save);
        }}
      >
        <h2>{title}</h2>
        <label class="wide">
          {t.job.prompt}
          <textarea dir={directionOfBox(draft.prompt)} rows={4} required {...bound("prompt")} />
        </label>
        <Select
          label={t.job.kind}
          value={draft.kind}
          options={Object.entries(t.job.kinds).map(([id, label]) => ({ id, label }))}
          onChoose={(id) => setDraft({ ...draft, kind: id === "at" || id === "cron" ? id : "every", time: "" })}
        />
        {field("time", EXAMPLES[draft.kind])}
        {field("timeZone", "Europe/Berlin")}
        {field("to", "telegram:123")}
        {field("thread")}
        {field("account", "default")}
        {!job && <small class="wide muted">{t.job.help}</small>}
        <Fault error={error} />
        <div class="wide buttons">
          <button type="submit" class="primary" aria-disabled={isRunning}>
            {t.job.save}
          </button>
          <button type="button" onClick={() => dialog.current?.close()}>
            {t.job.cancel}
          </button>
        </div>
      </form>
    </dialog>
  );
}
