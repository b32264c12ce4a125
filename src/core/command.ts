/** How a command is written, and who may use it. The parser, /help and the platforms' menus all work from this. */
export interface CommandSpec {
  /** One word, or two for a command that shares its first with a directive. */
  name: string;
  aliases?: readonly string[];
  /** What may follow the name: any text, or one of some words. With anything else, the message is not this command. */
  takes?: "text" | readonly string[];
  /** Who may use it besides authorized senders. */
  openTo?: "everyone" | "own direct chat";
  /** Every owner may use it. `run` must refuse anyone else, and /help does not list it for them. */
  ownerOnly?: boolean;
}
