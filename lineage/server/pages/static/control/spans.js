// The editor for spans: accept or reject those that were given, and select words to make more.
// Offsets count code points, as the store's do, so a text is held as an array of them.
import { make } from "../common.js";
import { selectedWords } from "../selection.js";
import { classFinder, finder } from "./finder.js";
import { LISTED, button, done, hasMajority, redraw, votes } from "./parts.js";

const [CONTEXT, MOST_FOUND] = [20, 50];
const isLetter = (point) => /[\p{L}\p{N}]/u.test(point ?? "");
const isSpace = (point) => /\s/.test(point);

export function spans({ task, row, draft, give, keys }) {
  const texts = row.texts.map((each) => ({ ...each, points: [...each.text], view: make("p.text.marking", { dir: "auto" }) }));
  const passages = make("div", ...texts.flatMap(({ name, view }) => [texts.length > 1 ? make("small", make("bdi", name)) : null, view]));
  const [list, said] = [make("div.buttons"), make("small", { role: "status" })];
  // Every span in question: start, end, label, on, its text, its votes, and whether it `isKept`.
  const all = [];
  let selected = null;
  const hueOf = (name) => `hue${task.hues[task.classes.indexOf(name)] ?? 0}`;

  function selection() {
    const found = selectedWords(passages);
    return found && { ...found, text: texts.find(({ key }) => key === found.on) };
  }

  function entry({ start, end, label, on }) {
    const text = textOf({ start, end, on }, texts);
    const same = all.find((s) => s.start === start && s.end === end && s.label === label && (text ? s.text === text : s.on === on));
    return same ?? all[all.push({ start, end, label, on, text, votes: 0 }) - 1];
  }

  // It takes the place of any that it cuts across or retypes. One inside another of another type stays.
  function accept(span) {
    for (const other of all.filter(({ text, start, end }) => text === span.text && start < span.end && span.start < end)) {
      const [before, after] = [other.start - span.start, other.end - span.end];
      const isNested = before * after <= 0 && (before || after);
      if (!isNested || other.label === span.label) other.isKept = false;
    }
    span.isKept = true;
  }

  function mark(label) {
    const place = selection() ?? selected;
    if (!place) return said.replaceChildren("Select some words first.");
    const { start, end, text } = place;
    accept(entry({ start, end, label, on: texts.length > 1 ? text.key : undefined }));
    select(null);
  }

  function select(place) {
    selected = place;
    getSelection().removeAllRanges();
    draw();
  }

  function draw() {
    all.sort((a, b) => texts.indexOf(a.text) - texts.indexOf(b.text) || a.start - b.start || a.end - b.end);
    for (const text of texts) {
      const own = all.filter((span) => span.text === text);
      text.view.replaceChildren(...marked(text.points, own, selected?.text === text ? selected : null, hueOf));
    }
    redraw(list, all.map((span) => {
      const words = span.text?.points.slice(span.start, span.end).join("") ?? `${span.start}–${span.end}`;
      const toggle = () => {
        if (span.isKept) span.isKept = false;
        else accept(span);
        draw();
      };
      const each = button(words, null, toggle, { className: "toggle", ariaPressed: Boolean(span.isKept) });
      each.append(make("bdi.tag", span.label), votes(span.votes));
      each.onfocus = each.onblur = each.onpointerenter = each.onpointerleave = (event) => {
        for (const piece of span.pieces ?? []) piece.classList.toggle("pointed", ["focus", "pointerenter"].includes(event.type));
      };
      return each;
    }));
    said.replaceChildren(selected ? "Now choose its type." : "Select words, then choose their type. A click, or ↓ and Space, accepts or rejects a span.");
  }

  for (const offer of row.offers) for (const span of JSON.parse(offer.label)) entry(span).votes += offer.votes;
  for (const span of draft ? JSON.parse(draft).map(entry) : all.filter((each) => hasMajority(each.votes, row.offers))) span.isKept = true;
  draw();

  const types = task.classes.filter((name) => task.classes.length <= LISTED || keys.has(name));
  const typeButtons = make("div.buttons", ...types.map((name) => button(name, keys.get(name), () => mark(name))));
  const typeFinder = classFinder(task, "Another type", mark);
  typeFinder.hidden = !task.takesNew && task.classes.every((name) => keys.has(name));
  const wordFinder = finder({
    title: "Select by typing", key: "s", hint: "Words of the text", nothing: "The text does not have that",
    options: (typed) => (typed ? occurrences(texts, typed) : []), choose: select,
  });
  const finish = done(() => {
    if (selection() ?? selected) return said.replaceChildren("The selected words have no type yet. Choose one, or click the text.");
    give(JSON.stringify(all.filter((span) => span.isKept).map(({ end, label, on, start }) => ({ end, label, on, start }))));
  });
  // A click on a button or a field takes the browser's selection away, so the editor holds its own.
  const hold = () => {
    selected = selection();
    for (const piece of passages.querySelectorAll(".selected")) piece.classList.remove("selected");
  };
  passages.onpointerdown = () => addEventListener("pointerup", hold, { once: true });
  typeButtons.onmousedown = (event) => event.preventDefault();
  typeFinder.addEventListener("focusin", draw);
  for (const { view, key } of texts) view.dataset.text = key;
  return [passages, list, said, typeButtons, make("div.line", wordFinder, typeFinder, finish)];
}

// The text that a span is on. One that does not say is on the one that it fits, as in span_words.py.
export function textOf({ start, end, on }, texts) {
  let fitting = texts.filter(({ key, points }) => end <= points.length && (!on || on === key));
  if (fitting.length > 1) fitting = fitting.filter(({ points }) => isWhole(points, start, end));
  return fitting.length === 1 ? fitting[0] : undefined;
}

function isWhole(points, start, end) {
  const cuts = (at) => isLetter(points[at - 1]) && isLetter(points[at]);
  return !(isSpace(points[start]) || isSpace(points[end - 1]) || cuts(start) || cuts(end));
}

// A text cut at every span's ends, in the markup of shown.html, whose types count in no offset.
function marked(points, spans, selected, hueOf) {
  const ends = [...spans, selected].flatMap((span) => (span ? [span.start, span.end] : []));
  const cuts = [...new Set([0, ...ends, points.length])].sort((a, b) => a - b);
  for (const span of spans) span.pieces = [];
  return cuts.slice(1).flatMap((end, place) => {
    const covers = (span) => span && span.start < end && end <= span.end;
    const over = spans.filter(covers);
    const kept = over.filter((span) => span.isKept);
    const piece = make(kept.length ? `mark.span.${hueOf(kept.at(-1).label)}` : "span", points.slice(cuts[place], end).join(""));
    piece.classList.toggle("nested", kept.length > 1);
    piece.classList.toggle("rejected", over.length > 0 && !kept.length);
    piece.classList.toggle("selected", Boolean(covers(selected)));
    for (const span of over) span.pieces.push(piece);
    return [piece, ...kept.filter((span) => span.end === end).map(({ label }) => {
      const type = make(`span.type.${hueOf(label)}`);
      type.dataset.label = label;
      return type;
    })];
  });
}

// Where typed words stand, in any case and spacing, with whole words first.
function occurrences(texts, typed) {
  const pattern = new RegExp(typed.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/\s+/g, "\\s+"), "giu");
  const found = texts.flatMap((text) => {
    let [unit, point] = [0, 0];
    return [...text.text.matchAll(pattern)].map((match) => {
      [unit, point] = [match.index, point + [...text.text.slice(unit, match.index)].length];
      return { text, start: point, end: point + [...match[0]].length };
    });
  });
  const rank = ({ text, start, end }) => Number(!isWhole(text.points, start, end));
  return found.sort((a, b) => rank(a) - rank(b)).slice(0, MOST_FOUND).map((value) => {
    const part = (from, to) => value.text.points.slice(Math.max(from, 0), to).join("");
    const { start, end } = value;
    return { value, words: `${part(start - CONTEXT, start)}[${part(start, end)}]${part(end, end + CONTEXT)}` };
  });
}
