import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import { GatewayClient } from "../../src/server/api/client.js";
import { ActivityPage } from "../activity/page.js";
import { ChatPage } from "../chat/page.js";
import { type Gateway, GatewayContext, useGateway } from "../gateway.js";
import { Empty, Header } from "../parts/layout.js";
import { PeoplePage } from "../people/list.js";
import { PersonPage } from "../people/person.js";
import { SessionsPage } from "../sessions/list.js";
import { SessionPage } from "../sessions/session.js";
import { language, t } from "../texts/texts.js";
import { UsagePage } from "../usage/page.js";
import { remember, takeToken } from "./preferences.js";
import { type Route, readRoute } from "./route.js";
import { Sidebar } from "./sidebar.js";
import { SignIn } from "./sign-in.js";

const readAddress = () => ({ token: takeToken(), route: readRoute() });

export function App() {
  const [{ token, route }, setAddress] = useState(readAddress);
  const [wasRefused, setWasRefused] = useState(false);
  const [gateway, setGateway] = useState<Gateway>();
  const [isOffline, setIsOffline] = useState(false);

  function keepToken(next: string, isRefusal = false) {
    remember("token", next);
    setWasRefused(isRefusal);
    setAddress(readAddress());
  }

  useLayoutEffect(() => {
    // Storage changes when another tab signs in or out.
    for (const event of ["hashchange", "storage"]) addEventListener(event, () => setAddress(readAddress()));
  }, []);
  useEffect(() => {
    document.title = `${t.pages[route.page]} · Natter`;
  }, [route.page]);

  useEffect(() => {
    if (!token) return undefined;
    const { timeZone } = new Intl.DateTimeFormat().resolvedOptions();
    const client = new GatewayClient({ url: new URL(".", location.href).href, token, language, timeZone, WebSocket });
    const stopListening = client.on("connection", (now) => {
      setIsOffline(now.state === "reconnecting");
      if (now.state === "closed") keepToken("", true);
      if (now.state !== "open") return;
      const { user, scopes } = now.hello;
      setGateway({ client, user, may: (scope) => scopes.includes(scope) || scopes.includes("operator.admin") });
    });
    return () => {
      stopListening();
      client.close();
      setGateway(undefined);
    };
  }, [token]);

  if (!token) return <SignIn wasRefused={wasRefused} onToken={keepToken} />;
  return (
    <GatewayContext.Provider value={gateway}>
      {gateway && <Sidebar route={route} onSignOut={() => keepToken("")} />}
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
