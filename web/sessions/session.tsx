import type { SessionRow } from "../../src/server/api/client.js";
import { useCall, useGateway } from "../gateway.js";
import { IconButton } from "../parts/icon.js";
import { Fault, Header } from "../parts/layout.js";
import { ContextMeter, Pickers } from "../settings/pickers.js";
import { useOverrides } from "../settings/use-overrides.js";
import { linkTo } from "../shell/route.js";
import { t } from "../texts/texts.js";
import { Handover } from "./handover.js";
import { titleOf } from "./list.js";
import { Transcript } from "./transcript.js";

// On a phone the settings start folded, to leave room for the transcript.
const isWide = matchMedia("(min-width: 48rem)").matches;

export function SessionPage({ sessionKey }: { sessionKey: string }) {
  const { data, error } = useCall("sessions.get", { key: sessionKey }, { isLive: true });
  if (data) return <Session loaded={data} />;
  return (
    <>
      <Header title={t.pages.sessions} />
      <Fault error={error} />
    </>
  );
}

function Session({ loaded }: { loaded: SessionRow }) {
  const { user } = useGateway();
  const overrides = useOverrides(loaded);
  const { session } = overrides;
  const { person } = session;
  const ownChat = session.web?.user === user && session.web.chat;
  return (
    <>
      <Header title={titleOf(session)}>
        {ownChat && (
          <IconButton
            icon="chat"
            label={t.sessions.openChat}
            onClick={() => location.assign(linkTo("chat", ownChat))}
          />
        )}
        {person && (
          <IconButton
            icon="people"
            label={t.sessions.openPerson}
            onClick={() => location.assign(linkTo("people", person))}
          />
        )}
        <ContextMeter session={session} />
      </Header>
      <details class="overrides" open={isWide}>
        <summary>{t.sessions.settings}</summary>
        <Pickers names={Object.keys(session.options)} overrides={overrides} />
        <Fault error={overrides.error} />
      </details>
      <Transcript sessionKey={session.key} />
      <Handover session={session} />
    </>
  );
}
