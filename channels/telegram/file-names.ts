// Telegram links whatever ends in a top-level domain, so `README.md` would lead to a stranger's site in Moldova.

/** The usual file extensions that are also top-level domains. */
const EXTENSIONS = "md|py|sh|rs|pl|pm|so|cc|ml|mk|ps|tf|am|ac|pub|zip|mov|java";
const FILE_NAME = new RegExp(
  String.raw`(?<![\p{L}\d_./~-])[\p{L}\d_./~-]{0,200}[\p{L}\d_]\.(?:${EXTENSIONS})(?![\p{L}\d_/-]|\.\w)`,
  "giu",
);
const HAS_EXTENSION = new RegExp(String.raw`\.(?:${EXTENSIONS})\b`, "i");
const ADDRESS = /:\/\/|@|\bwww\.|\w\.[a-z]{2,24}\//i;

export const mayHaveFileName = (text: string) => HAS_EXTENSION.test(text);

export function replaceFileNames(text: string, replace: (name: string) => string): string {
  if (!mayHaveFileName(text)) return text;
  return text.replace(/\S+/g, (word) => (ADDRESS.test(word) ? word : word.replace(FILE_NAME, replace)));
}
