import { useState } from "preact/hooks";
import { t } from "../texts/texts.js";
import { IconButton } from "./icon.js";

const CONFIRM_MS = 1500;

export function Code({ text }: { text: string }) {
  return (
    <div class="code" dir="ltr">
      <pre>{text}</pre>
      <Copy text={text} />
    </div>
  );
}

/** Browsers offer the clipboard only on localhost and over TLS. */
export function Copy({ text }: { text: string }) {
  const [isCopied, setIsCopied] = useState(false);
  async function copy() {
    await navigator.clipboard.writeText(text);
    setIsCopied(true);
    setTimeout(() => setIsCopied(false), CONFIRM_MS);
  }
  return isSecureContext ? <IconButton icon={isCopied ? "done" : "copy"} label={t.copy} onClick={copy} /> : null;
}
