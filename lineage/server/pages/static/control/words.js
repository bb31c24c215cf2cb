// A label that is not stored yet, as a person reads it. The kinds word the stored ones alike.
import { make } from "../common.js";
import { textOf } from "./spans.js";
import { answersIn } from "./typed.js";

const WORDINGS = {
  choice: (label, task) => task.words[task.classes.indexOf(label)] ?? label,
  number: (label) => label,
  set: (label) => JSON.parse(label).join(", ") || "(no labels)",
  ranking: (label) => JSON.parse(label).map((place) => [place].flat().join(" = ")).join(" > "),
  text: (label, task) => (["listed", "located"].includes(task.shape) ? answersIn(label).join(" | ") || "(no answer)" : label),
  spans(label, task, row) {
    const texts = (row?.texts ?? []).map((each) => ({ ...each, points: [...each.text] }));
    const quoted = (span) => {
      const words = textOf(span, texts)?.points.slice(span.start, span.end).join("");
      return `${words ? `"${words}"` : `${span.start}–${span.end}`} ${span.label}`;
    };
    return JSON.parse(label).map(quoted).join(", ") || "(no spans)";
  },
};

// Without its `row`, a span is told by its offsets.
export function labelChip(label, task, row) {
  let words = label;
  try {
    if (label !== task.abstain) words = WORDINGS[task.control](label, task, row);
  } catch {
    // It is from before the task had this kind.
  }
  return make("bdi.label.new", { title: words }, words);
}
