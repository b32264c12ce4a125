/** Keeps text that may read the other way from reordering the words around it. */
export const isolated = (text: string | number) => `\u2068${text}\u2069`;

export const joined = (...facts: (string | number | undefined)[]) =>
  facts.flatMap((fact) => (fact ? isolated(fact) : [])).join(" · ");
