// The reference server listens on every interface, and does not say which port it got. This mends both.
import { Server } from "node:net";

const listen = Server.prototype.listen;

Server.prototype.listen = function (port, done) {
  this.once("listening", () => process.send(this.address().port));
  return listen.call(this, Number(port), "127.0.0.1", done);
};
