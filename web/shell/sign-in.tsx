import { useState } from "preact/hooks";
import { Fault } from "../parts/layout.js";
import { t } from "../texts/texts.js";
import { tokenInLink } from "./preferences.js";

export function SignIn({ wasRefused, onToken }: { wasRefused: boolean; onToken(token: string): void }) {
  const [token, setToken] = useState("");
  return (
    <main>
      <form
        class="sign-in"
        onSubmit={(event) => {
          event.preventDefault();
          onToken(tokenInLink(token) ?? token.trim());
        }}
      >
        <img src="icon.svg" alt="" width="48" height="48" />
        <h1>{t.signIn.title}</h1>
        <p class="muted">{t.signIn.help}</p>
        <label>
          {t.signIn.token}
          <input
            type="password"
            dir="ltr"
            required
            value={token}
            onInput={(event) => setToken(event.currentTarget.value)}
          />
        </label>
        <Fault error={wasRefused ? t.signIn.refused : undefined} />
        <button type="submit" class="primary">
          {t.signIn.submit}
        </button>
      </form>
    </main>
  );
}
