import { parentPort, workerData } from "node:worker_threads";
import { parseAnswer } from "../../base/http.js";
import type { CatalogId } from "../../core/provider/prices.js";
import { CATALOG_READERS, type FindPrices } from "./catalogs.js";

export interface CatalogJob {
  catalog: CatalogId;
  bytes: Uint8Array;
  models: Parameters<FindPrices>[0][];
}

const { catalog, bytes, models }: CatalogJob = workerData;
const find = CATALOG_READERS[catalog](parseAnswer(bytes));
if (!find) throw new Error("the answer holds no prices");
parentPort?.postMessage(JSON.stringify(models.map(find)));
