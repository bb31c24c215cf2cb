// A field in which one of many things is chosen by typing part of it.
import { make } from "../common.js";
import { kbd } from "./parts.js";

const SHOWN = 8;
const plain = (text) => text.normalize("NFKC").toLowerCase().replace(/[\s_-]+/g, " ").trim();
let made = 0;

// The equal one first, then those that begin so, and then the shortest.
function matching(names, typed) {
  const sought = plain(typed);
  const rank = (name) => (name === typed ? 0 : plain(name) === sought ? 1 : plain(name).startsWith(sought) ? 2 : 3);
  return names
    .filter((name) => sought.split(" ").every((word) => plain(name).includes(word)))
    .sort((a, b) => rank(a) - rank(b) || (sought ? a.length - b.length : 0));
}

export function classFinder({ classes, takesNew }, title, choose) {
  const options = (typed) => {
    // Part of a number is another number: 1 must not give 10.
    const isNumber = typed !== "" && Number.isFinite(Number(typed));
    const isMeant = (name) => !isNumber || parseFloat(name) === Number(typed);
    const found = matching(classes, typed).map((name) => ({ value: name, words: name, isGuess: !isMeant(name) }));
    const isKnown = classes.some((name) => name.toLowerCase() === typed.toLowerCase());
    const fresh = typed && takesNew && !isKnown ? [{ value: typed, words: `A new label: ${typed} (↓, then Enter)`, isGuess: true }] : [];
    return [...found.slice(0, SHOWN), ...fresh];
  };
  return finder({ title, key: "/", hint: "Type part of its name", nothing: "No label is like that", options, choose });
}

// `options(typed)` gives each one's value and words. A slip of the finger must not choose one that
// `isGuess`, which takes an arrow key to reach.
export function finder({ title, key, hint, nothing, options, choose }) {
  const list = make("ul", { id: `found-${++made}`, role: "listbox", ariaLabel: title, hidden: true });
  const input = make("input", { role: "combobox", ariaExpanded: false, ariaAutoComplete: "list", autocomplete: "off", dir: "auto", placeholder: hint });
  let [found, active] = [[], -1];

  function take(value) {
    input.closest(".control").focus({ preventScroll: true });
    choose(value);
  }

  function draw() {
    const lines = found.map(({ value, words }, place) =>
      make("li", { id: `${list.id}-${place}`, role: "option", ariaSelected: place === active, onclick: () => take(value) }, make("bdi", words)),
    );
    list.replaceChildren(...(lines.length ? lines : [make("li.quiet", input.value ? nothing : hint)]));
    list.hidden = false;
    (lines[active] ?? list).scrollIntoView({ block: "nearest" });
    input.ariaExpanded = true;
    input.setAttribute("aria-activedescendant", lines[active]?.id ?? "");
  }

  input.dataset.key = key;
  input.setAttribute("aria-controls", list.id);
  input.onfocus = input.oninput = () => {
    found = options(input.value.trim());
    active = found[0]?.isGuess || !input.value.trim() ? -1 : 0;
    draw();
  };
  input.onblur = () => {
    input.value = "";
    list.hidden = true;
    input.ariaExpanded = false;
  };
  list.onmousedown = (event) => event.preventDefault();
  input.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: active < 0 ? 0 : -1 }[event.key];
    if (event.isComposing || !found.length || (step === undefined && event.key !== "Enter")) return;
    event.preventDefault();
    if (step === undefined) return found[active] && take(found[active].value);
    active = (active + step + found.length) % found.length;
    draw();
  };
  return make("div.finder", make("label", make("span", `${title} `, kbd(key)), input), list);
}
