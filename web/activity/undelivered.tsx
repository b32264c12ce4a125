import { useCall, useGateway } from "../gateway.js";
import { Badge } from "../parts/layout.js";
import { Time } from "../parts/time.js";
import { t } from "../texts/texts.js";
import { Section } from "./section.js";

/** With `sessionKey`, only that conversation's, and nothing at all if it has had none. */
export function Undelivered({ sessionKey: key }: { sessionKey?: string }) {
  const { client } = useGateway();
  const loaded = useCall("undelivered.list", { key }, { isLive: true });
  const items = loaded.data?.replies.map(({ id, text, account, chat, reason, atMs, piecesSent }) => ({
    // A reply that is refused again gets a new row, with buttons that work.
    id: `${id} ${atMs}`,
    name: text,
    facts: (
      <>
        <bdi dir="ltr">{`${account} · ${chat}`}</bdi>
        <Time atMs={atMs} />
        {piecesSent > 0 && <span>{t.activity.partlySent(piecesSent)}</span>}
        <Badge tone="bad">
          <bdi>{reason}</bdi>
        </Badge>
      </>
    ),
    actions: (["retry", "dismiss"] as const).map((action) => ({
      label: t.activity[action],
      isFinal: true,
      run: () => client.call(`undelivered.${action}`, { id }).then(() => t.activity.done[action]),
    })),
  }));
  return <Section words={t.activity.undelivered} loaded={loaded} items={items} hidesIfEmpty={key !== undefined} />;
}
