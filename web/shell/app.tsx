import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import { GatewayClient } from "../../src/server/api/client.js";
import { ActivityPage } from "../activity/page.js";
import { discardAllDrafts } from "../chat/drafts.js";
import { ChatPage } from "../chat/page.js";
import { type Gateway, GatewayContext, useGateway } from "../gateway.js";
import { Empty, Header } from "../parts/layout.js";
import { PeoplePage } from "../people/list.js";
import { PersonPage } from "../people/person.js";
import { SessionsPage } from "../sessions/list.js";
import { SessionPage } from "../sessions/session.js";
import { language, t } from "../texts/texts.js";
import { UsagePage } from "../usage/page.js";
import { recall, remember, takeToken } from "./preferences.js";
import { linkTo, type Route, readRoute } from "./route.js";
import { Sidebar } from "./sidebar.js";
import { SignIn } from "./sign-in.js";

export function App() {
  // A token from a link or the form replaces the stored one only once the gateway has accepted it.
  const [offered, setOffered] = useState(takeToken);
  const [stored, setStored] = useState(recall("token"));
  const [route, setRoute] = useState(readRoute);
  const [wasRefused, setWasRefused] = useState(false);
  const [gateway, setGateway] = useState<Gateway>();
  const [isOffline, setIsOffline] = useState(false);
  const token = offered ?? stored;

  function keepToken(next: string) {
    remember("token", next);
    setStored(next);
    setOffered(null);
  }
  function signOut() {
    discardAllDrafts();
    setWasRefused(false);
    keepToken("");
  }

  useLayoutEffect(() => {
    addEventListener("hashchange", () => {
      const linked = takeToken();
      if (linked) setOffered(linked);
      setRoute(readRoute());
    });
    // Storage changes when another tab signs in or out.
    addEventListener("storage", () => setStored(recall("token")));
  }, []);
  useLayoutEffect(() => {
    const canOnlyRead = gateway?.may("operator.read") && !gateway.may("operator.write");
    if (canOnlyRead && route.page === "chat") location.replace(linkTo("sessions"));
  }, [gateway, route]);
  useEffect(() => {
    document.title = `${t.pages[route.page]} · Natter`;
  }, [route.page]);

  useEffect(() => {
    if (!token) return undefined;
    const { timeZone } = new Intl.DateTimeFormat().resolvedOptions();
    const client = new GatewayClient({ url: new URL(".", location.href).href, token, language, timeZone, WebSocket });
    let isKept = false;
    const stopListening = client.on("connection", (now) => {
      setIsOffline(now.state === "reconnecting");
      if (now.state === "closed") {
        setWasRefused(true);
        keepToken(recall("token") === token ? "" : recall("token"));
      }
      if (now.state !== "open") return;
      if (offered && !isKept) keepToken(token);
      isKept = true;
      const { user, scopes } = now.hello;
      setGateway({ client, user, may: (scope) => scopes.includes(scope) || scopes.includes("operator.admin") });
    });
    return () => {
      stopListening();
      client.close();
      setGateway(undefined);
    };
  }, [token]);

  if (!token) return <SignIn wasRefused={wasRefused} onToken={setOffered} />;
  return (
    <GatewayContext.Provider value={gateway}>
      {gateway && <Sidebar route={route} onSignOut={signOut} />}
      <main>
        <div role="status">{isOffline && <p class="offline">{t.reconnecting}</p>}</div>
        {gateway && <Page key={`${route.page} ${route.id}`} {...route} />}
      </main>
    </GatewayContext.Provider>
  );
}

function Page({ page, id }: Route) {
  const scope = page === "chat" ? "operator.write" : "operator.read";
  if (!useGateway().may(scope)) {
    return (
      <>
        <Header title={t.pages[page]} />
        <Empty icon={page} title={t.needsScope(scope)} />
      </>
    );
  }
  if (page === "people") return id === undefined ? <PeoplePage /> : <PersonPage person={id} />;
  if (page === "usage") return <UsagePage />;
  if (page === "activity") return <ActivityPage />;
  if (id === undefined) return <SessionsPage />;
  return page === "chat" ? <ChatPage chat={id} /> : <SessionPage sessionKey={id} />;
}
