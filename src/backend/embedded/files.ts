import { join } from "node:path";

export const databaseFile = (stateDir: string) => join(stateDir, "natter.db");

export const lockFile = (stateDir: string) => join(stateDir, "natter.lock");
