/** How far back a path may have begun. */
export const MAX_PATH_LENGTH = 200;

/** `C:`, `%APPDATA%`, `$HOME`, `..` or `~` */
const ROOT = String.raw`(?:\b[A-Za-z]:|%\w+%|\$[A-Z]+|\$env:\w+|\bnode_modules|(?<![\w.\\])(?:\.\.?|~))`;
/** A name may go on past a space with a capital, a digit or a bracket, as in `Program Files (x86)`. */
const PATH_SO_FAR = new RegExp(String.raw`${ROOT}$|(?:${ROOT}\\|\\[\p{L}\d])\S*(?: [\p{Lu}\d(]\S*){0,3}$`, "u");

/** Whether the backslash between two texts separates the parts of a path, as in `C:\Users\me\.ssh`, and escapes nothing. */
export function isPathSeparator(before: string, after: string): boolean {
  const startsShare = /^\\[\w?.]/.test(after);
  const leadsToMore = /\w$/.test(before) && /^[._$][\w.-]+\\[\p{L}\d]/u.test(after);
  const isHiddenInHome = /\\Users\\[\p{L} .'-]{1,40}$/iu.test(before) && /^\.\p{L}/u.test(after);
  return startsShare || leadsToMore || isHiddenInHome || PATH_SO_FAR.test(before);
}
