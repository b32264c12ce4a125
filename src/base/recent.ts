/**
 * A map that forgets what was set longest ago, for what is nice to know and cheap to lose.
 *
 * @example
 * const names = new Recent<string>(1000);
 * names.set(user.id, user.name);
 */
export class Recent<Value> extends Map<string, Value> {
  readonly #maxSize: number;

  constructor(maxSize = 5000) {
    super();
    this.#maxSize = maxSize;
  }

  override set(key: string, value: Value): this {
    this.delete(key);
    const [oldest] = this.size >= this.#maxSize ? this.keys() : [];
    if (oldest !== undefined) this.delete(oldest);
    return super.set(key, value);
  }
}
