// MCP's own servers listen on every interface, and one does not say which port it got. This mends both.
import { Server } from "node:net";

// Given a host, `listen` would bind later, and the conformance suite asks for its port at once.
const bind = Server.prototype._listen2;

Server.prototype._listen2 = function (_address, port, _family, ...rest) {
  this.once("listening", () => process.send?.(this.address().port));
  return bind.call(this, "127.0.0.1", port, 4, ...rest);
};
