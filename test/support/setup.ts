import fc from "fast-check";
import { afterEach, expect } from "vitest";
import { refusedHosts } from "./loopback-only.mjs";

fc.configureGlobal({ seed: Number(process.env.SEED ?? 20270102), numRuns: Number(process.env.RUNS ?? 500) });

// The code under test may catch the refusal, so it is checked here as well.
afterEach(() => expect(refusedHosts.splice(0)).toEqual([]));
