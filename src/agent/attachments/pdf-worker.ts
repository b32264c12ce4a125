import { parentPort, workerData } from "node:worker_threads";
import { getDocumentProxy } from "unpdf";

const { bytes, maxChars }: { bytes: Uint8Array; maxChars: number } = workerData;
const pdf = await getDocumentProxy(bytes, { verbosity: 0 });

let text = "";
for (let number = 1; number <= pdf.numPages && text.trim().length <= maxChars; number += 1) {
  const { items }: { items: { str?: string; hasEOL?: boolean }[] } = await (await pdf.getPage(number)).getTextContent();
  text += `${items.map(({ str = "", hasEOL }) => (hasEOL ? `${str}\n` : str)).join("")}\n\n`;
}
parentPort?.postMessage(text.trim());
