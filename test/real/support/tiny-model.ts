// A model that real servers load, and whose answers are scripted.
//
// Its one layer is all zeros, so the next token depends on the last one alone, and the weights are a table of which
// follows which. A cue is one token: the end of a message, together with the template's opening of the answer. Each piece
// of an answer is one token too. All else is the server's own work: the template, the grammar, parsing and counting.

import { encodeGguf, type Tensor } from "./gguf.js";
import { JINJA_TEMPLATE, NO_THOUGHT, TURN_END } from "./templates.js";

export interface Script {
  /** How the person's message ends, or with `afterTool`, how the last tool's result does. */
  cue: string;
  afterTool?: boolean;
  /** Comes before the answer, unless thinking is switched off. */
  thought?: string;
  /** The pieces to stream. One that two scripts share must be followed by the same in both. */
  text?: string[];
  calls?: { name: string; input: object }[];
}

/** The answer to anything that no script has as its cue. */
export const GREETING = "Hello from the tiny model.";

const WIDTH = 64;
const KIND = { normal: 1, control: 3, userDefined: 4 };
/** So large that no temperature picks another token. */
const CERTAINTY = 10;

/** Byte-level BPE writes each byte as a printable character. */
const BYTES = (() => {
  let standIn = 256;
  const isPrintable = (byte: number) => (byte > 32 && byte < 127) || (byte > 160 && byte !== 173);
  return Array.from({ length: 256 }, (_, byte) => String.fromCodePoint(isPrintable(byte) ? byte : standIn++));
})();

const spelled = (text: string) => [...Buffer.from(text)].map((byte) => BYTES[byte]).join("");

/** Pairs of letters, with and without a space before them, make English about two characters a token. */
function letterMerges(): string[][] {
  const letters = [..."abcdefghijklmnopqrstuvwxyz"];
  const pairs = letters.flatMap((first) => letters.map((second) => [first, second]));
  return [...pairs, ...pairs.map((pair) => [spelled(" "), pair.join("")])];
}

function readScripts(scripts: Script[]) {
  const cues: string[] = [];
  const next = new Map<string, string>();
  const chain = (...tokens: string[]) => {
    for (const [i, token] of tokens.slice(0, -1).entries()) {
      if ((next.get(token) ?? tokens[i + 1]) !== tokens[i + 1]) throw new Error(`Two scripts part ways at "${token}".`);
      next.set(token, tokens[i + 1]);
    }
  };

  chain(spelled(GREETING), TURN_END);
  for (const { cue, afterTool, thought, text = [], calls = [] } of scripts) {
    const written = calls.map(({ name, input }, i) => {
      return `${i > 0 ? "\n" : ""}<tool_call>\n{"name": "${name}", "arguments": ${JSON.stringify(input)}}\n</tool_call>`;
    });
    const answer = [...[...text, ...written].map(spelled), TURN_END];
    const opening = `${cue}${afterTool ? "\n</tool_response>" : ""}${TURN_END}\n<|im_start|>assistant\n`;
    cues.push(opening + NO_THOUGHT, opening);
    chain(opening + NO_THOUGHT, ...answer);
    chain(opening, ...(thought ? [spelled(`<think>\n${thought}\n</think>\n\n`)] : []), ...answer);
  }
  return { cues, next };
}

/** The model, as a GGUF file. */
export function tinyModel(
  scripts: Script[],
  { window, template = JINJA_TEMPLATE }: { window: number; template?: string },
) {
  const { cues, next } = readScripts(scripts);
  if (next.size >= WIDTH) throw new Error(`The scripts have ${next.size} steps. Make the model wider.`);

  // Ollama looks for special tokens in the order of their ids, so a cue comes before those that it contains.
  const controls = [TURN_END, "<|im_start|>", "<|endoftext|>"];
  const merges = letterMerges();
  const tokens = [...new Set([...cues, ...controls, ...BYTES, ...merges.map((pair) => pair.join("")), ...next.keys()])];
  const kindOf = (token: string) => {
    if (cues.includes(token)) return KIND.userDefined;
    return controls.includes(token) ? KIND.control : KIND.normal;
  };

  // Each step of a script has a dimension of its own. Every other token has dimension 0, which leads to the greeting.
  const steps = [["", spelled(GREETING)], ...next];
  const embedding = tensor(WIDTH, tokens.length);
  const output = tensor(WIDTH, tokens.length);
  for (const [id, token] of tokens.entries()) {
    const dimension = steps.findIndex(([from]) => from === token);
    embedding.values[id * WIDTH + Math.max(0, dimension)] = 1;
  }
  for (const [dimension, [, to]] of steps.entries()) output.values[tokens.indexOf(to) * WIDTH + dimension] = CERTAINTY;

  const ones = { shape: [WIDTH], values: new Float32Array(WIDTH).fill(1) };
  const layer = (names: string, weights: Tensor) => names.split(" ").map((name) => [`blk.0.${name}.weight`, weights]);
  return encodeGguf(
    {
      "general.architecture": "qwen3",
      "general.name": "tiny",
      "general.file_type": 0,
      "qwen3.block_count": 1,
      "qwen3.context_length": window,
      "qwen3.embedding_length": WIDTH,
      "qwen3.feed_forward_length": WIDTH,
      "qwen3.attention.head_count": 1,
      "qwen3.attention.head_count_kv": 1,
      "qwen3.attention.key_length": WIDTH,
      "qwen3.attention.value_length": WIDTH,
      "qwen3.attention.layer_norm_rms_epsilon": { float: 1e-6 },
      "qwen3.rope.freq_base": { float: 1e6 },
      "tokenizer.ggml.model": "gpt2",
      "tokenizer.ggml.pre": "qwen2",
      "tokenizer.ggml.tokens": tokens,
      "tokenizer.ggml.token_type": Int32Array.from(tokens, kindOf),
      "tokenizer.ggml.merges": merges.map((pair) => pair.join(" ")),
      "tokenizer.ggml.bos_token_id": tokens.indexOf("<|endoftext|>"),
      "tokenizer.ggml.eos_token_id": tokens.indexOf(TURN_END),
      "tokenizer.ggml.add_bos_token": false,
      "tokenizer.chat_template": template,
    },
    {
      "token_embd.weight": embedding,
      "output_norm.weight": ones,
      "output.weight": output,
      ...Object.fromEntries([
        ...layer("attn_norm attn_q_norm attn_k_norm ffn_norm", ones),
        ...layer("attn_q attn_k attn_v attn_output ffn_gate ffn_up ffn_down", tensor(WIDTH, WIDTH)),
      ]),
    },
  );
}

const tensor = (columns: number, rows: number): Tensor => ({
  shape: [columns, rows],
  values: new Float32Array(columns * rows),
});
