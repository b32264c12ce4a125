import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { deskAt } from "./desk.ts";

test("speaks to the desk's API, and fails if that refuses", async () => {
  const ticket = { id: 7, status: "open", subject: "Printer" };
  const requests: string[] = [];
  const server = createServer(async (request, response) => {
    const { method, url, headers } = request;
    requests.push(`${method} ${url} ${await text(request)}`.trim());
    response.writeHead(headers.authorization === "Bearer right" ? 200 : 401);
    response.end(JSON.stringify(method === "GET" ? [ticket] : ticket));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());

  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const [desk, person, { signal }] = [deskAt(url, "right"), "slack:U1", new AbortController()];
  expect(await desk.openTicket({ person, subject: "Printer", key: "k" }, signal)).toBe(7);
  expect(await desk.listTickets(person, signal)).toEqual([ticket]);
  expect(requests).toEqual([
    'POST /tickets {"person":"slack:U1","subject":"Printer","key":"k"}',
    "GET /tickets?person=slack%3AU1",
  ]);
  await expect(deskAt(url, "wrong").resetPassword({ person, system: "vpn" }, signal)).rejects.toThrow("HTTP 401");
});
