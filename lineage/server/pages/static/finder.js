// Choosing one of many labels by typing part of it.
import { byId, inWords, make } from "./common.js";

const SHOWN = 8;
const plain = (text) => text.normalize("NFKC").toLowerCase().replace(/[\s_-]+/g, " ").trim();
const HINTS = { number: "Type a number", set: "Classes, with commas between", spans: "Spans, as JSON" };

// The equal one first, then those that begin so, and then the shortest.
function matching(labels, typed) {
  const sought = plain(typed);
  const rank = (label) => (label === typed ? 0 : plain(label) === sought ? 1 : plain(label).startsWith(sought) ? 2 : 3);
  return labels
    .filter((label) => sought.split(" ").every((word) => plain(label).includes(word)))
    .sort((a, b) => rank(a) - rank(b) || (sought ? a.length - b.length : 0));
}

function offers({ kind, labels, declared }, typed) {
  if (kind === "number") return typed && Number.isFinite(Number(typed)) ? [{ value: typed }] : [];
  if (kind === "spans") return typed ? [{ value: typed }] : [];
  if (kind === "set") {
    const members = typed.split(",").map((part) => part.trim()).filter(Boolean);
    const last = members.pop();
    const before = members.map((part) => offers({ labels, declared }, part)[0]);
    if (before.includes(undefined)) return [];
    const set = (...values) => JSON.stringify([...new Set(values)].sort());
    if (last === undefined) return [{ value: set() }];
    return offers({ labels, declared }, last)
      .map((offer) => [...before, offer])
      .map((all) => ({ value: set(...all.map((each) => each.value)), isNew: all.some((each) => each.isNew) }));
  }
  const found = matching(labels, typed).slice(0, SHOWN).map((value) => ({ value }));
  return typed && !declared && !labels.includes(typed) ? [...found, { value: typed, isNew: true }] : found;
}

export function finder(queue, choose) {
  const [input, list] = [byId("find"), byId("found")];
  let found = [];
  let active = 0;

  function draw() {
    const options = found.map(({ value, isNew }, place) =>
      make(
        "li",
        { id: `found-${place}`, role: "option", ariaSelected: place === active, onclick: () => choose(value) },
        isNew ? "A new label: " : null,
        make("bdi", inWords(value)),
      ),
    );
    list.replaceChildren(...options);
    if (!found.length) list.append(make("li.quiet", input.value ? "No label is like that" : input.placeholder));
    list.hidden = false;
    list.scrollIntoView({ block: "nearest" });
    input.ariaExpanded = true;
    input.setAttribute("aria-activedescendant", options[active]?.id ?? "");
  }

  input.placeholder = HINTS[queue.kind] ?? "Type part of its name";
  input.onfocus = input.oninput = () => {
    found = offers(queue, input.value.trim());
    // A slip of the finger must not make a label: a new one takes an arrow key to reach.
    active = found[0]?.isNew || !input.value.trim() ? -1 : 0;
    draw();
  };
  input.onblur = () => {
    input.value = "";
    list.hidden = true;
    input.ariaExpanded = false;
  };
  list.onmousedown = (event) => event.preventDefault();
  input.onkeydown = (event) => {
    if (event.isComposing) return;
    if (event.key === "Enter" && found[active]) choose(found[active].value);
    const step = { ArrowDown: 1, ArrowUp: active < 0 ? 0 : -1 }[event.key];
    if (step === undefined || !found.length) return;
    event.preventDefault();
    active = (active + step + found.length) % found.length;
    draw();
  };
}
