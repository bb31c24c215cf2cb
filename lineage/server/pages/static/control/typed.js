// The editors for labels that are typed: a number, and a written answer.
import { make } from "../common.js";
import { done, kbd, offered } from "./parts.js";

const NUMBER = /^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]{1,2})?$/i;
const NOWHERE = -1;

// `read` gives the label that the field says, or throws why it says none.
function typedInto(field, title, read, give) {
  const refusal = make("p.notice.bad", { role: "alert", hidden: true });

  function submit() {
    let label;
    try {
      label = read(field.value.trim());
    } catch (problem) {
      Object.assign(refusal, { textContent: problem.message, hidden: false });
      return field.focus();
    }
    give(label);
  }

  field.dataset.key = "/";
  field.oninput = () => (refusal.hidden = true);
  field.onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    if (!event.repeat && field.value.trim()) submit();
  };
  return [make("div.line", make("label", make("span", `${title} `, kbd("/")), field), done(submit)), refusal];
}

export function number(context) {
  const { task, row, given, give } = context;
  const field = make("input", { autocomplete: "off", placeholder: "Just start typing", value: given === task.abstain ? "" : (given ?? "") });
  field.dataset.digits = "";
  field.onfocus = () => field.select();

  function read(typed) {
    // A comma before three digits may part thousands, and is refused.
    const digits = typed.normalize("NFKC").replace("−", "-").replace(/,(?![0-9]{3}$)/, ".");
    if (!NUMBER.test(digits)) throw new Error("Type a number, with a decimal point and no thousands separator.");
    if (Math.abs(Number(digits)) >= task.below) throw new Error(`Type a number below ${task.below.toLocaleString("en")}.`);
    return digits;
  }

  return [...offered(row.offers, context), ...typedInto(field, "A number", read, give)];
}

// An answer takes the shape that the task's others have, so that exports keep their type.
export function text(context) {
  const { task, row, given, give } = context;
  const isPlain = !["listed", "located"].includes(task.shape);
  const passage = row.texts[0]?.text ?? "";
  const own = given === task.abstain ? null : given;
  const field = make("textarea", { rows: 3, dir: "auto", value: isPlain ? (own ?? "") : answersIn(own).join("\n") });
  field.placeholder = `Shift+Enter starts ${isPlain ? "a new line" : "another answer"}. Esc leaves the field.`;

  function read(typed) {
    if (!typed) throw new Error("Write an answer.");
    if (isPlain) return typed;
    const answers = typed.split("\n").map((line) => line.trim()).filter(Boolean);
    if (task.shape === "listed") return JSON.stringify(answers);
    return JSON.stringify({ answer_start: answers.map((answer) => startOf(answer, passage)), text: answers });
  }

  const none = JSON.stringify(task.shape === "listed" ? [] : { answer_start: [], text: [] });
  const offers = isPlain || row.offers.some(({ label }) => label === none) ? row.offers : [...row.offers, { label: none, words: "(no answer)" }];
  return [...offered(offers, context), ...typedInto(field, "Your answer", read, give)];
}

export function answersIn(label) {
  try {
    const answers = JSON.parse(label);
    return [...(answers.text ?? answers)];
  } catch {
    return label ? [label] : [];
  }
}

// In code points. Where the words stand by themselves, they are not looked for inside others.
function startOf(answer, passage) {
  const escaped = answer.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const whole = passage.search(new RegExp(`(?<![\\p{L}\\p{N}])${escaped}(?![\\p{L}\\p{N}])`, "u"));
  const at = whole < 0 ? passage.indexOf(answer) : whole;
  return at < 0 ? NOWHERE : [...passage.slice(0, at)].length;
}
