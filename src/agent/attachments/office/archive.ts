import { posix } from "node:path";
import { Parser } from "htmlparser2";
import { type Entry, fromBufferPromise, type ZipFile } from "yauzl";
import { NatterError } from "../../../base/errors.js";

const MAX_UNPACKED_MB = 300;
const MAX_ENTRIES = 10_000;

export type Attributes = Record<string, string | undefined>;

/** Elements are named without their prefix, which differs between programs. Attributes keep theirs. */
export interface Visitor {
  /** Returning `"skip"` passes over the element, with all that is in it and its `close`. */
  open(name: string, attributes: Attributes): "skip" | undefined;
  text?(text: string): void;
  close?(name: string): void;
}

export interface Relation {
  id: string | undefined;
  /** The last word of its type, such as `styles`. */
  type: string;
  part: string;
}

const withoutPrefix = (name: string) => name.slice(name.indexOf(":") + 1);

/** The id by which an element refers to another part. */
export const relationId = (attributes: Attributes) =>
  Object.entries(attributes).find(([name]) => name.endsWith(":id"))?.[1];

/**
 * The ZIP archive that an Office or OpenDocument file is. Its parts are streamed and never held whole, and reading one
 * fails if it holds more than it declares. So the declared sizes bound the work, and they are checked first.
 */
export class Archive {
  readonly #zip: ZipFile;
  readonly #entries: Map<string, Entry>;
  #unpackedBytes = 0;

  static async open(bytes: Uint8Array): Promise<Archive> {
    const zip = await fromBufferPromise(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length));
    if (zip.entryCount > MAX_ENTRIES) throw tooLarge();

    const entries = new Map<string, Entry>();
    let declaredBytes = 0;
    for await (const entry of zip.eachEntry()) {
      entries.set(entry.fileName.toLowerCase(), entry);
      declaredBytes += entry.uncompressedSize;
    }
    checkSize(declaredBytes);
    return new Archive(zip, entries);
  }

  private constructor(zip: ZipFile, entries: Map<string, Entry>) {
    this.#zip = zip;
    this.#entries = entries;
  }

  has(part: string): boolean {
    return this.#entries.has(part.toLowerCase());
  }

  /** Shows an XML part to the visitor, to its end or until `isDone`. No entity that a part declares is expanded. */
  async visit(part: string, visitor: Visitor, isDone = () => false): Promise<void> {
    const entry = this.#entries.get(part.toLowerCase());
    if (!entry) throw new Error("a part of the document is missing");
    // Any number of sheets or slides can name the same part.
    this.#unpackedBytes += entry.uncompressedSize;
    checkSize(this.#unpackedBytes);

    const parser = parserFor(visitor);
    for await (const chunk of (await this.#zip.openReadStreamPromise(entry)).setEncoding("utf8")) {
      parser.write(chunk);
      if (isDone()) return;
    }
    parser.end();
  }

  /** The parts that a part of an Office file refers to. Those of `""` are the file's main parts. */
  async relationsOf(source: string): Promise<Relation[]> {
    const folder = posix.dirname(source);
    const list = posix.join(folder, "_rels", `${posix.basename(source)}.rels`);
    const relations: Relation[] = [];
    if (!this.has(list)) return relations;

    await this.visit(list, {
      open(name, { Id: id, Type = "", Target = "" }) {
        if (name !== "Relationship") return;
        relations.push({ id, type: posix.basename(Type), part: posix.resolve("/", folder, Target).slice(1) });
      },
    });
    return relations;
  }
}

function parserFor(visitor: Visitor): Parser {
  let skippedDepth = 0;
  return new Parser(
    {
      onopentag(name, attributes) {
        if (skippedDepth > 0 || visitor.open(withoutPrefix(name), attributes) === "skip") skippedDepth += 1;
      },
      ontext(text) {
        if (skippedDepth === 0) visitor.text?.(text);
      },
      onclosetag(name) {
        if (skippedDepth > 0) skippedDepth -= 1;
        else visitor.close?.(withoutPrefix(name));
      },
    },
    { xmlMode: true },
  );
}

function checkSize(unpackedBytes: number): void {
  if (unpackedBytes > MAX_UNPACKED_MB * 2 ** 20) throw tooLarge();
}

const tooLarge = () =>
  new NatterError(`it unpacks to more than ${MAX_UNPACKED_MB} MB or ${MAX_ENTRIES} parts`, {
    code: "unpacks_too_large",
  });
