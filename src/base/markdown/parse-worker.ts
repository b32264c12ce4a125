import { parentPort, workerData } from "node:worker_threads";
import { parseMarkdown } from "./parse.js";

parentPort?.postMessage(JSON.stringify(parseMarkdown(workerData)));
