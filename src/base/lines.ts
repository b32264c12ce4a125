/**
 * Splits a stream into lines. Node's `readline` reads ahead without limit, and in some versions also breaks lines at
 * U+2028.
 */
export async function* linesOf(chunks: AsyncIterable<string>): AsyncGenerator<string, void> {
  let open = "";
  for await (const chunk of chunks) {
    const [first, ...others] = chunk.split("\n");
    const lines = [open + first, ...others];
    open = lines.pop() ?? "";
    yield* lines;
  }
  if (open) yield open;
}

const [LF, CR] = [0x0a, 0x0d];

/**
 * Turns each CRLF into LF, and with `loneCr` each other CR too. On a file of nothing but line ends, `replace` takes
 * seconds and many times its size in memory.
 */
export function withLf(text: string, { loneCr = false } = {}): string {
  if (!text.includes("\r")) return text;
  const bytes = Buffer.from(text);
  let length = 0;
  for (let i = 0; i < bytes.length; i += 1) {
    const byte = bytes[i] ?? 0;
    if (byte === CR && bytes[i + 1] === LF) continue;
    bytes[length] = byte === CR && loneCr ? LF : byte;
    length += 1;
  }
  return bytes.toString("utf8", 0, length);
}
