/**
 * Where a text that is not empty occurs in another, overlaps included, up to `limit` times. This is Knuth-Morris-Pratt, which takes linear
 * time: `indexOf` can take the product of the two lengths, which is minutes for a crafted pair.
 */
export function occurrencesOf(sought: string, text: string, limit: number): number[] {
  /** For each start of `sought`, the length of the longest shorter start that it ends with. */
  const borders = new Int32Array(sought.length + 1);
  const extend = (matched: number, unit: number) => {
    let length = matched;
    while (length > 0 && (length === sought.length || sought.charCodeAt(length) !== unit))
      length = borders[length] ?? 0;
    return sought.charCodeAt(length) === unit ? length + 1 : 0;
  };
  for (let i = 1; i < sought.length; i += 1) borders[i + 1] = extend(borders[i] ?? 0, sought.charCodeAt(i));

  const found: number[] = [];
  for (let i = 0, matched = 0; i < text.length && found.length < limit; i += 1) {
    matched = extend(matched, text.charCodeAt(i));
    if (matched === sought.length) found.push(i + 1 - matched);
  }
  return found;
}
