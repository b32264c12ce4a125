export interface NatterErrorOptions {
  /** A stable name for the kind of fault, such as `bad_token`. */
  code: string;
  /** Whether the same request may succeed later with nothing changed. */
  retryable?: boolean;
  /** How long the other side asked us to wait. */
  retryAfterMs?: number;
  cause?: unknown;
}

/** An expected fault. Its message says what to do, is shown without a stack trace, and never holds a secret. */
export class NatterError extends Error {
  override readonly name = "NatterError";
  readonly code: string;
  readonly retryable: boolean;
  readonly retryAfterMs: number | undefined;

  constructor(message: string, { code, retryable = false, retryAfterMs, cause }: NatterErrorOptions) {
    super(message, { cause });
    this.code = code;
    this.retryable = retryable;
    this.retryAfterMs = retryAfterMs;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system or library error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error && typeof error.code === "string" ? error.code : undefined;
}

/** The innermost cause, which is where HTTP clients keep the real reason for a failed request. */
export function rootCause(error: unknown): unknown {
  return error instanceof Error && error.cause ? rootCause(error.cause) : error;
}

/** `undefined` for a file that is not there, or that is removed while it is being read. */
export function unlessMissing<T>(work: Promise<T>): Promise<T | undefined> {
  return work.catch((error) => (codeOf(error) === "ENOENT" ? undefined : Promise.reject(error)));
}
