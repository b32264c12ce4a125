// The GGUF file format, version 3, as far as the tiny model needs it.

export type Value = boolean | number | string | { float: number } | string[] | Int32Array;

export interface Tensor {
  /** From the innermost dimension to the outermost. */
  shape: number[];
  values: Float32Array;
}

const TYPE = { uint32: 4, int32: 5, float32: 6, bool: 7, string: 8, array: 9 };
const TENSOR_OF_FLOATS = 0;
const ALIGNMENT = 32;

const bytesOf = ({ buffer }: ArrayBufferView) => Buffer.from(buffer);
const uint32 = (value: number) => bytesOf(Uint32Array.of(value));
const uint64 = (value: number) => bytesOf(BigUint64Array.of(BigInt(value)));
const string = (text: string) => Buffer.concat([uint64(Buffer.byteLength(text)), Buffer.from(text)]);
const aligned = (bytes: Buffer) => Buffer.concat([bytes], Math.ceil(bytes.length / ALIGNMENT) * ALIGNMENT);

function typed(value: Value): Buffer[] {
  if (typeof value === "boolean") return [uint32(TYPE.bool), Buffer.of(Number(value))];
  if (typeof value === "number") return [uint32(TYPE.uint32), uint32(value)];
  if (typeof value === "string") return [uint32(TYPE.string), string(value)];
  if ("float" in value) return [uint32(TYPE.float32), bytesOf(Float32Array.of(value.float))];
  const [type, items] = Array.isArray(value) ? [TYPE.string, value.map(string)] : [TYPE.int32, [bytesOf(value)]];
  return [uint32(TYPE.array), uint32(type), uint64(value.length), ...items];
}

export function encodeGguf(metadata: Record<string, Value>, tensors: Record<string, Tensor>): Buffer {
  const counts = [tensors, metadata].map((table) => uint64(Object.keys(table).length));
  const header = [Buffer.from("GGUF"), uint32(3), ...counts];
  for (const [key, value] of Object.entries(metadata)) header.push(string(key), ...typed(value));

  const data: Buffer[] = [];
  for (const [name, { shape, values }] of Object.entries(tensors)) {
    const offset = data.reduce((sum, { length }) => sum + length, 0);
    header.push(string(name), uint32(shape.length), ...shape.map(uint64), uint32(TENSOR_OF_FLOATS), uint64(offset));
    data.push(aligned(bytesOf(values)));
  }
  return Buffer.concat([aligned(Buffer.concat(header)), ...data]);
}
