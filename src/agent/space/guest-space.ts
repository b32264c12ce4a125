import { lstatSync, readdirSync, readlinkSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { folded } from "./folded.js";
import { NOTES_FOLDER } from "./note-files.js";
import { FolderSpace, SHARED, type SpaceOptions } from "./space.js";
import { BOOTSTRAP_FILE, OWN_FILES } from "./workspace-files.js";

/** The files and folders of a space whose text reaches a prompt without anyone asking for it. */
const PROMPT_SOURCES = [...SHARED, ...OWN_FILES, BOOTSTRAP_FILE, NOTES_FOLDER];

/** The one folder in which a guest's sandboxed command can write. */
export const GUESTS_FOLDER = "guests";

function refuseGuest(path: string): never {
  throw new Error(
    `${path} is read-only for this sender. In a group, only members and owners change your memory, notes and instructions.`,
  );
}

/** A group's space in a guest's turn. Everyone there shares the prompt, so the guest may change none of its sources. */
export class GuestSpace extends FolderSpace {
  readonly #refuse: (path: string) => never;

  /** A member's turn that a guest may have steered has such a space too, with a refusal of its own. */
  constructor(options: SpaceOptions, refuse = refuseGuest) {
    super(options);
    this.#refuse = refuse;
  }

  override resolveForWriting(path: string): string {
    const real = super.resolveForWriting(path);
    return this.#isPromptSource(real) ? this.#refuse(path) : real;
  }

  /** Whether a member could write to this path, and would thereby change the prompt. */
  entersPrompt(path: string): boolean {
    try {
      return this.#isPromptSource(super.resolveForWriting(path));
    } catch {
      return false;
    }
  }

  #isPromptSource(real: string): boolean {
    const target = folded(real);
    return this.#promptSources().some((source) => target.startsWith(folded(source)));
  }

  /** Whether no source of the prompt lies in a folder, or holds it. */
  mayChangeAllIn(realFolder: string): boolean {
    const folder = folded(realFolder);
    return !this.#promptSources()
      .map(folded)
      .some((source) => source.startsWith(folder) || folder.startsWith(source));
  }

  /** Their real paths, and those of whatever links among them lead to, whether or not that exists yet. */
  #promptSources(): string[] {
    const root = this.resolveForReading(".");
    const sources = new Set(PROMPT_SOURCES.map((name) => join(root, name)));

    for (const source of sources) {
      const info = lstatSync(source, { throwIfNoEntry: false });
      if (info?.isSymbolicLink()) sources.add(this.#targetOf(source));
      if (!info?.isDirectory()) continue;
      for (const entry of readdirSync(source, { withFileTypes: true })) {
        if (!entry.isFile()) sources.add(join(source, entry.name));
      }
    }
    return [...sources];
  }

  /** A link that leads out of the space brings nothing into the prompt, so it stands for itself. */
  #targetOf(link: string): string {
    try {
      return this.resolveForReading(resolve(dirname(link), readlinkSync(link)));
    } catch {
      return link;
    }
  }
}
