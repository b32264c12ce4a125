import { createHash, randomUUID } from "node:crypto";
import { onTestFinished } from "vitest";
import { sendJson, serveOnLoopback } from "../../src/testing/http.js";

/**
 * An MCP server that is its own authorization server, and approves every login. A refresh token works once, and its
 * second use ends the login. The tool `whoami` gives the token, and `write` needs the scope of that name.
 */
export async function serveProtected() {
  const codes = new Map();
  const scopes = new Map();
  const refreshable = new Map();
  const server = {
    issued: [],
    refreshes: 0,
    isDown: false,
    expire: () => scopes.clear(),
    revoke() {
      scopes.clear();
      refreshable.clear();
    },
  };

  function scopeGrantedBy({ grant_type, code, code_verifier = "", refresh_token, assertion }, { authorization }) {
    if (grant_type.endsWith(":jwt-bearer")) return assertion === `grant for ${url}/mcp at ${url}` && "read";
    if (grant_type === "client_credentials") return authorization === `Basic ${btoa("desk:secret-of-desk")}` && "read";
    if (grant_type === "authorization_code") {
      const { code_challenge, scope } = codes.get(code);
      return code_challenge === createHash("sha256").update(code_verifier).digest("base64url") && scope;
    }
    server.refreshes += 1;
    const scope = refreshable.get(refresh_token);
    if (!refreshable.delete(refresh_token)) server.revoke();
    return scope;
  }

  /** As an identity provider, which takes only the ID token in `server.idToken`. */
  function exchange({ subject_token, resource, audience }, response) {
    if (subject_token !== server.idToken)
      return sendJson(response, 400, { error: "invalid_grant", error_description: `${subject_token} has expired` });
    const issued_token_type = "urn:ietf:params:oauth:token-type:id-jag";
    sendJson(response, 200, {
      access_token: `grant for ${resource} at ${audience}`,
      issued_token_type,
      token_type: "N_A",
    });
  }

  const routes = {
    "/about": ({ response }) => sendJson(response, 200, { resource: `${url}/mcp`, authorization_servers: [url] }),
    "/.well-known/oauth-authorization-server": ({ response }) =>
      sendJson(response, 200, {
        issuer: server.issuer ?? url,
        authorization_endpoint: `${url}/authorize`,
        token_endpoint: `${url}/token`,
        registration_endpoint: `${url}/register`,
        response_types_supported: ["code"],
        code_challenge_methods_supported: ["S256"],
      }),
    "/register": ({ response, body }) => sendJson(response, 201, { ...JSON.parse(body), client_id: randomUUID() }),
    "/authorize"({ response, query }) {
      const code = randomUUID();
      codes.set(code, query);
      response.writeHead(302, { location: `${query.redirect_uri}?code=${code}&state=${query.state}` }).end();
    },
    "/token"({ response, body, headers }) {
      if (server.isDown) return response.writeHead(503).end();
      const form = Object.fromEntries(new URLSearchParams(String(body)));
      if (form.grant_type.endsWith(":token-exchange")) return exchange(form, response);
      const scope = scopeGrantedBy(form, headers);
      if (!scope) return sendJson(response, 400, { error: "invalid_grant" });
      const [access_token, refresh_token] = [randomUUID(), randomUUID()];
      scopes.set(access_token, scope);
      refreshable.set(refresh_token, scope);
      server.issued.push(access_token, refresh_token);
      sendJson(response, 200, { access_token, refresh_token, token_type: "Bearer", scope });
    },
    "/mcp"({ response, body, headers }) {
      const token = headers.authorization?.replace("Bearer ", "");
      const refuse = (status, why) => response.writeHead(status, { "www-authenticate": `Bearer ${why}` }).end();
      if (!scopes.has(token)) return refuse(401, `resource_metadata="${url}/about", scope="read"`);
      if (body.length === 0) return response.writeHead(405).end();

      const { id, method, params } = JSON.parse(body);
      if (id === undefined) return response.writeHead(202).end();
      if (params?.name === "write" && !scopes.get(token).includes("write"))
        return refuse(403, 'error="insufficient_scope", scope="write"');
      const serverInfo = { name: "wiki", version: "1" };
      const result = {
        initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo },
        "tools/list": { tools: ["whoami", "write"].map((name) => ({ name, inputSchema: { type: "object" } })) },
        "tools/call": { content: [{ type: "text", text: `${scopes.get(token)} as ${token}` }] },
      }[method];
      return result ? sendJson(response, 200, { jsonrpc: "2.0", id, result }) : response.writeHead(400).end();
    },
  };

  const { url, close } = await serveOnLoopback((request, response, body) => {
    const { pathname, searchParams } = new URL(request.url, url);
    const route = routes[pathname] ?? (() => response.writeHead(404).end());
    return route({ response, body, headers: request.headers, query: Object.fromEntries(searchParams) });
  });
  onTestFinished(close);
  return Object.assign(server, { url: `${url}/mcp` });
}
