// The client's side of SOCKS5 (RFC 1928), with its login by name and password (RFC 1929).

import { once } from "node:events";
import { isIP, type Socket } from "node:net";

const VERSION = 5;
const [NO_LOGIN, BY_PASSWORD] = [0, 2];
const CONNECT = 1;
const [IPV4, NAME, IPV6] = [1, 3, 4];

export interface SocksTarget {
  host: string;
  port: number;
  login?: { name: string; password: string };
}

/** Resolves with 0 once `socket` leads to the target, and otherwise with why not. The proxy looks a name up. */
export async function askSocksProxy(socket: Socket, { host, port, login }: SocksTarget): Promise<number | "login"> {
  const ask = (length: number, ...request: number[]) => {
    socket.write(Uint8Array.from(request));
    return read(socket, length);
  };

  const [version, method] = await ask(2, VERSION, ...counted(login ? [NO_LOGIN, BY_PASSWORD] : [NO_LOGIN]));
  if (version !== VERSION) throw new Error("it does not speak SOCKS5");
  if (method !== NO_LOGIN) {
    if (method !== BY_PASSWORD || !login) return "login";
    const [, status] = await ask(2, 1, ...counted(Buffer.from(login.name)), ...counted(Buffer.from(login.password)));
    if (status !== 0) return "login";
  }

  const [, reply = 1, , kind] = await ask(4, VERSION, CONNECT, 0, ...addressOf(host), port >> 8, port & 255);
  if (reply !== 0) return reply;
  // The reply ends in the proxy's own address and port.
  const [length = 0] = kind === NAME ? await read(socket, 1) : [kind === IPV6 ? 16 : 4];
  await read(socket, length + 2);
  return 0;
}

/** Proxies take an IPv6 address as a name too. */
const addressOf = (host: string) =>
  isIP(host) === 4 ? [IPV4, ...host.split(".").map(Number)] : [NAME, ...counted(Buffer.from(host))];

function counted(bytes: readonly number[] | Buffer): number[] {
  if (bytes.length > 255) throw new Error("SOCKS5 takes no name or password of more than 255 bytes");
  return [bytes.length, ...bytes];
}

async function read(socket: Socket, length: number): Promise<Buffer> {
  for (;;) {
    const bytes: Buffer | null = socket.read(length);
    if (bytes?.length === length) return bytes;
    if (bytes || socket.destroyed) throw new Error("it hung up");
    const waiting = new AbortController();
    await Promise.race(["readable", "close"].map((event) => once(socket, event, waiting))).finally(() =>
      waiting.abort(),
    );
  }
}
