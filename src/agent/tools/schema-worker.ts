import { parentPort, workerData } from "node:worker_threads";
import { faultIn } from "./schema-check.js";

parentPort?.postMessage(JSON.stringify(faultIn(workerData)));
