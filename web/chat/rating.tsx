import { useState } from "preact/hooks";
import type { ChatMessage } from "../../src/server/api/client.js";
import { useAction, useGateway } from "../gateway.js";
import { IconButton } from "../parts/icon.js";
import { Fault } from "../parts/layout.js";
import { t } from "../texts/texts.js";

const RATINGS = ["up", "down"] as const;

/** The thumbs under an answer. A press on the one that is chosen takes the rating back. */
export function Rating({ chat, message }: { chat: string; message: ChatMessage }) {
  const { client } = useGateway();
  const { error, run } = useAction();
  const [chosen, setChosen] = useState(message.rating ?? null);
  async function rate(rating: typeof chosen): Promise<void> {
    await client.call("chat.rate", { chat, seq: message.seq, rating });
    setChosen(rating);
  }

  return (
    <>
      {RATINGS.map((rating) => (
        <IconButton
          key={rating}
          icon={rating}
          label={t.chat.rate[rating]}
          aria-pressed={rating === chosen}
          onClick={() => run(() => rate(rating === chosen ? null : rating))}
        />
      ))}
      <Fault error={error} />
    </>
  );
}
