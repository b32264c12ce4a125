const MAX_SIZE = 5000;

/** A map that forgets what was set longest ago, for what is nice to know and cheap to lose. */
export class Recent<Value> extends Map<string, Value> {
  override set(key: string, value: Value): this {
    this.delete(key);
    const [oldest] = this.size >= MAX_SIZE ? this.keys() : [];
    if (oldest !== undefined) this.delete(oldest);
    return super.set(key, value);
  }
}
