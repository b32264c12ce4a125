import { useState } from "preact/hooks";
import { newId, useGateway } from "../gateway.js";

interface Draft {
  text: string;
  /** Changes with the text, so a draft that was sent but never confirmed can be sent again and still arrive once. */
  id: string;
}

/** What is in a chat's box. It outlasts a reload and a visit to another page. */
export function useDraft(chat: string) {
  const key = `natter.draft.${useGateway().user}.${chat}`;
  const [draft, setDraft] = useState<Draft>(
    () => JSON.parse(sessionStorage.getItem(key) ?? "null") ?? { text: "", id: newId() },
  );

  function setText(text: string): void {
    const next = { text, id: newId() };
    sessionStorage.setItem(key, JSON.stringify(next));
    setDraft(next);
  }
  return { ...draft, setText };
}
