import { SimpleShardingStrategy, WebSocketShardStatus } from "discord.js";
import type { SessionRation } from "./sessions.js";

type Manager = ConstructorParameters<typeof SimpleShardingStrategy>[0];

/** For holding up the SDK for good. What waits on it is collected as garbage. */
export const never = () => new Promise<never>(() => {});

/** The SDK's way of running shards, made to start only when sessions can be spared, and to stop safely at any moment. */
export class Strategy extends SimpleShardingStrategy {
  readonly #manager: Manager;
  readonly #ration: SessionRation;
  /** The shards whose socket has finished opening. */
  readonly #greeted = new Set<number>();
  #onChange = () => {};

  constructor(manager: Manager, ration: SessionRation, ended: AbortSignal) {
    super(manager);
    this.#manager = manager;
    this.#ration = ration;

    // A shard that is destroyed between two attempts connects again all the same. It asks for this first.
    const { retrieveSessionInfo } = manager.options;
    manager.options.retrieveSessionInfo = (shardId) => (ended.aborted ? never() : retrieveSessionInfo(shardId));

    manager.on("hello", ({ shardId }: { shardId: number }) => {
      this.#greeted.add(shardId);
      setImmediate(this.#onChange);
    });
    manager.on("closed", ({ shardId }: { shardId: number }) => {
      this.#greeted.delete(shardId);
      setImmediate(this.#onChange);
    });
  }

  override async spawn(shardIds: number[]): Promise<void> {
    this.#ration.checkStart((await this.#manager.fetchGatewayInformation()).session_start_limit);
    return super.spawn(shardIds);
  }

  /** The SDK abandons a socket that is still opening, and an error on it would then end the process. */
  override async destroy(options?: Parameters<SimpleShardingStrategy["destroy"]>[0]): Promise<void> {
    const isOpening = (status: WebSocketShardStatus, shardId: number) =>
      status === WebSocketShardStatus.Connecting && !this.#greeted.has(shardId);
    while ((await this.fetchStatus()).some(isOpening)) {
      await new Promise<void>((resolve) => {
        this.#onChange = resolve;
      });
    }
    return super.destroy(options);
  }
}
