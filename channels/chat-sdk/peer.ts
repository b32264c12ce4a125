import { codeOf, messageOf, NatterError } from "natter/plugin-sdk";

/**
 * Loads a package that is not installed with Natter. If it is missing, the error has the command that installs it.
 *
 * @example await importPeer("@chat-adapter/teams", () => import("@chat-adapter/teams"));
 */
export async function importPeer<Module>(name: string, load: () => Promise<Module>): Promise<Module> {
  try {
    return await load();
  } catch (cause) {
    if (codeOf(cause) !== "ERR_MODULE_NOT_FOUND" || !messageOf(cause).includes(`'${name}'`)) throw cause;
    const message = `This channel needs a package that is missing. Where Natter is installed, run \`npm install ${name}\`.`;
    throw new NatterError(message, { code: "missing_package", cause });
  }
}
