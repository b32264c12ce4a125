/** What a service manager is to run. Every path is absolute. */
export interface Service {
  name: string;
  folder: string;
  command: readonly [program: string, ...args: string[]];
  env: Readonly<Record<string, string>>;
  /** How long the bot may take to stop before it is killed. */
  stopSeconds: number;
  /** Set for a service of the whole machine. Otherwise it is one user's own. */
  runAs: string | undefined;
}

/** One service manager's file, and how to use it. */
export interface Manager {
  /** Where this manager looks for the file. */
  fileOf(service: Service): string;
  render(service: Service): string;
  /** What to type once the file is in its place, each command with what it is for. */
  nextSteps(service: Service): [command: string, purpose: string][];
}
