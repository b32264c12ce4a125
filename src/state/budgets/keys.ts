import { DAY_MS } from "../../base/time.js";
import { declareKind } from "../kinds.js";

/** What a payer has spent and reserved in one month, and which warnings the owner has had of it. */
export const meterKey = declareKind({
  pattern: "meter:{scope}:{id}:{month}",
  shape: "record",
  owner: "person",
  lifetime: "chosen_by_writer",
  erase: { never: "It holds only totals, and erasing it would refill a budget. `eraseSpend` has it expire." },
});

export const reservationKey = declareKind({
  pattern: "reservation:{id}",
  shape: "record",
  owner: "person",
  lifetime: "until_done",
  erase: { never: "Only settling it frees what it holds on the meters, and settling removes it." },
});

/** The ids of all reservations, the first to lapse first. */
export const reservationsKey = declareKind({
  pattern: "reservations",
  shape: "index",
  owner: "bot",
  lifetime: "until_done",
});

/** A reservation lapsed and was charged in full. Its worker can still correct that charge, once. */
export const lapsedKey = declareKind({
  pattern: "lapsed:{id}",
  shape: "record",
  owner: "bot",
  lifetime: { ttlMs: DAY_MS },
});
