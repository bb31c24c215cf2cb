// Where selected words stand in a row's text, as shown.html draws it.

/** `{on, start, end, words}` in code points, without spaces at the ends, or null. */
export function selectedWords(within = document) {
  const selection = getSelection();
  if (!selection.rangeCount) return null;
  const range = selection.getRangeAt(0);
  const found = [...within.querySelectorAll("[data-text]")]
    .filter((text) => text.checkVisibility() && range.intersectsNode(text))
    .map((text) => wordsIn(text, range))
    .filter((each) => each.words);
  return found.length === 1 ? found[0] : null;
}

function wordsIn(text, range) {
  const upTo = (node, offset) => {
    const before = new Range();
    before.selectNodeContents(text);
    // A drag or a triple click may begin or end outside the text.
    const side = before.comparePoint(node, offset);
    if (side === 0) before.setEnd(node, offset);
    return side < 0 ? "" : before.toString();
  };
  const before = upTo(range.startContainer, range.startOffset);
  const through = upTo(range.endContainer, range.endOffset).trimEnd();
  const words = through.slice(before.length).trimStart();
  const end = [...through].length;
  return { on: text.dataset.text, start: end - [...words].length, end, words };
}
