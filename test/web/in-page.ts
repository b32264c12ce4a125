// These run in the page, in any browser.

/** The characters of `word` within `element`, as they stand on the screen from left to right. */
export function asDrawn(element, word) {
  const texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  while (texts.nextNode() && !texts.currentNode.data.includes(word));
  const node = texts.currentNode;
  const leftOf = (i) => {
    const range = new Range();
    range.setStart(node, node.data.indexOf(word) + i);
    range.setEnd(node, range.startOffset + 1);
    return range.getBoundingClientRect().left;
  };
  return [...word]
    .map((char, i) => ({ char, left: leftOf(i) }))
    .sort((a, b) => a.left - b.left)
    .map(({ char }) => char)
    .join("");
}

export async function countDraftFiles() {
  const result = (request) =>
    new Promise((resolve) => request.addEventListener("success", () => resolve(request.result)));
  const database = await result(indexedDB.open("natter"));
  return result(database.transaction("draft-files").objectStore("draft-files").count());
}
