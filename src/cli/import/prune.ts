import { type ConfigFault, configError, formatPath } from "../../core/config/faults.js";
import { isObject, objectOr, updateAt, valueAt } from "../../core/config/tree.js";
import { type Destination, tryOut } from "../init/trial.js";
import { NO_SUCH_SETTING, type Note, type Path } from "./notes.js";

/** Without one of these keys more would be allowed, so a fault in it stops the import. */
const GUARDS =
  /^(commands\.allowFrom|channels\..*\.(dmPolicy|enabled)|channels\..*\Wgroups\W.*\.(allowFrom|tools)|agents\.list\[\d+\]\.id)$/;

/** Keys whose section would mean something else without them, and how many levels of the path name that section. */
const WHOLES: readonly [RegExp, number][] = [
  [/^bindings\[\d+\]\.(match|agentId|type)/, 2],
  [/^models\.providers\W.*\.(api|baseUrl)$/, 3],
  [/^hooks\W/, 2],
  [/^mcp\.servers\W.*\.toolFilter$/, 3],
];

/** Without one of these keys, a heartbeat that was meant for someone else would go to the owner. */
const HEARTBEAT_AIM = /\.heartbeat\.(target|to|accountId)$/;

/** Takes out whatever Natter would refuse, by its own checks. `needed` are the secrets that the user has yet to supply. */
export function prune(
  written: unknown,
  destination: Destination,
  note: Note,
): { settings: unknown; needed: ConfigFault[] } {
  let settings = written;
  for (;;) {
    const { unset, faults } = tryOut(compact(settings), destination);
    const waiting = new Set(unset.map(({ path }) => formatPath(path)));
    const fresh = faults.filter(({ path }) => !waiting.has(formatPath(path)));
    const isMcpUnread = faults.some(({ path }) => path[0] === "mcp");
    const refused = fresh.filter((fault) => !isMissingSecret(fault) && !(isMcpUnread && fault.path.includes("tools")));
    if (refused.length === 0)
      return { settings: compact(settings), needed: [...unset, ...fresh.filter(isMissingSecret)] };

    const before = settings;
    // A name may be unknown only because the section that defines it has a fault, so names are judged last.
    const ofShape = refused.filter(({ kind }) => kind !== "unknown_name");
    for (const fault of ofShape.length > 0 ? ofShape : refused) {
      if (GUARDS.test(formatPath(fault.path)))
        throw configError([fault], "Nothing was written. OpenClaw's configuration");
      const at = originalPath(before, fault.path);
      if (HEARTBEAT_AIM.test(formatPath(at))) {
        const heartbeat = at.slice(0, -1);
        note([...heartbeat, "target"], `now "none", so nobody is sent it, for ${String(at.at(-1))}: ${fault.message}`);
        settings = updateAt(settings, heartbeat, (old) => ({
          ...objectOr(old),
          target: "none",
          to: undefined,
          accountId: undefined,
        }));
        continue;
      }
      const depth = WHOLES.find(([pattern]) => pattern.test(formatPath(at)))?.[1];
      const path = nearestWritten(before, at.slice(0, depth));
      if (path.length === 0) throw configError([fault], "Nothing was written. The converted configuration");

      const reason = fault.kind === "unknown_key" ? NO_SUCH_SETTING : fault.message;
      note(
        path,
        path.length < at.length ? `left out whole, for ${formatPath(at.slice(path.length))}: ${reason}` : reason,
      );
      if (valueAt(settings, path) !== undefined) settings = updateAt(settings, path, () => undefined);
    }
  }
}

function isMissingSecret({ path, kind }: ConfigFault): boolean {
  return kind === "missing" && (path[0] === "channels" || path.at(-1) === "apiKey");
}

// An item that is taken out of a list leaves a gap, so that every note gives the position that the source has.

function compact(value: unknown): unknown {
  if (Array.isArray(value)) return value.filter((item) => item !== undefined).map(compact);
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, item]) => (item === undefined ? [] : [[key, compact(item)]])),
  );
}

function originalPath(settings: unknown, [key, ...rest]: Path): Path {
  if (key === undefined) return [];
  const kept = Array.isArray(settings) ? [...settings.keys()].filter((i) => settings[i] !== undefined) : [];
  const original = (typeof key === "number" ? kept[key] : undefined) ?? key;
  return [original, ...originalPath(valueAt(settings, [original]), rest)];
}

function nearestWritten(settings: unknown, path: Path): Path {
  return valueAt(settings, path) === undefined ? nearestWritten(settings, path.slice(0, -1)) : path;
}
