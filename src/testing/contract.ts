/** One test of a contract. Hand it to any runner: `test(name, run)`. */
export interface ContractCase {
  name: string;
  run(): Promise<void>;
}

export interface ContractOptions {
  /** How long to wait for each thing that should happen. Defaults to 30 seconds. */
  timeoutMs?: number;
}

/** Text that escaping, encoding or trimming would damage. */
export const AWKWARD_TEXT = 'a < b && c > "d", snake_case_name, سلام 你好 👩‍💻';

/** Gives each check a stage of its own, and clears it away whatever the outcome. */
export function casesOf<Stage>(
  checks: Record<string, (stage: Stage) => Promise<void>>,
  withStage: (check: (stage: Stage) => Promise<void>) => Promise<void>,
): ContractCase[] {
  return Object.entries(checks).map(([name, check]) => ({ name, run: () => withStage(check) }));
}
