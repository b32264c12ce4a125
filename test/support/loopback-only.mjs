// Refuses every connection that would leave this machine. Child processes load it with --import.
import { Socket } from "node:net";

export const refusedHosts = [];

const connect = Socket.prototype.connect;

Socket.prototype.connect = function (...args) {
  const [first, second] = args.flat();
  const host = (typeof first === "object" ? first.host : typeof second === "string" && second) || "localhost";
  if (/^(localhost|127\.[\d.]+|::1)$/.test(host)) return connect.apply(this, args);
  refusedHosts.push(host);
  throw new Error(`Tests may connect only to loopback, not to ${host}.`);
};
