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
