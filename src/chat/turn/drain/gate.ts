/** Lets one turn through at a time, in the order of their coming. */
export class Gate {
  #free: Promise<void> = Promise.resolve();

  /** `leave` also gives up a place in the line, and may be called more than once. */
  join(): { entered: Promise<void>; leave(): void } {
    const entered = this.#free;
    let leave = () => {};
    const left = new Promise<void>((resolve) => {
      leave = resolve;
    });
    this.#free = entered.then(() => left);
    return { entered, leave };
  }
}
