import { useEffect, useState } from "preact/hooks";
import type { ChatMessage, ChatPreview, SessionRow } from "../../src/server/api/client.js";
import { useAction, useGateway } from "../gateway.js";

interface Chat {
  messages: ChatMessage[];
  /** As it was when the chat was opened. */
  session?: SessionRow;
  preview?: ChatPreview | null;
  hasEarlier?: boolean;
  busy?: boolean;
  /** Of the request for approval that is waiting. */
  approvalId?: string;
}

/** Follows a chat. After a dropped connection the client catches up, so each message arrives here once. */
export function useChat(chat: string) {
  const { client } = useGateway();
  const [state, setState] = useState<Chat>({ messages: [] });
  const [openings, setOpenings] = useState(0);
  const { error, run } = useAction();
  const update = (change: (now: Chat) => Partial<Chat>) => setState((now) => ({ ...now, ...change(now) }));

  useEffect(() => {
    const updateIf = (of: string, change: (now: Chat) => Partial<Chat>) => of === chat && update(change);
    const stops = [
      client.on("chat.message", ({ chat, message }) =>
        updateIf(chat, ({ messages, preview }) => ({
          messages: [...messages, message],
          preview: preview?.kind === message.kind ? null : preview,
        })),
      ),
      client.on("chat.rewound", (event) => event.chat === chat && setOpenings((count) => count + 1)),
      client.on("chat.preview", ({ chat, preview }) => updateIf(chat, () => ({ preview }))),
      client.on("chat.state", ({ chat, busy, approvalId }) =>
        updateIf(chat, ({ preview }) => ({ busy, approvalId, preview: busy ? preview : null })),
      ),
    ];
    void run(async () => {
      const { messages, session, hasMore } = await client.follow(chat);
      setState(({ approvalId }) => ({ messages, session, hasEarlier: hasMore, busy: session.busy, approvalId }));
    });
    return () => {
      for (const stop of stops) stop();
      client.unfollow(chat);
    };
  }, [client, chat, openings]);

  const first = state.messages[0]?.seq ?? 1;
  async function loadEarlier(): Promise<void> {
    const page = await client.call("chat.history", { chat, before: first });
    update(({ messages }) => ({ messages: [...page.messages, ...messages], hasEarlier: page.hasMore }));
  }
  return { ...state, error, loadEarlier };
}
