// The editors for labels that are typed: a number, and a written answer.
import { make } from "../common.js";
import { done, kbd, offered } from "./parts.js";

const NUMBER = /^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]{1,2})?$/i;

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

// Where a task's labels list several answers, each line is one. The store finds them in the passage.
export function text(context) {
  const { task, row, given, give } = context;
  const isPlain = !["listed", "located"].includes(task.shape);
  const own = given === task.abstain ? null : given;
  const field = make("textarea", { rows: 3, dir: "auto", value: isPlain ? (own ?? "") : answersIn(own).join("\n") });
  field.placeholder = `Shift+Enter starts ${isPlain ? "a new line" : "another answer"}. Esc leaves the field.`;

  function read(typed) {
    if (!typed) throw new Error("Write an answer.");
    return isPlain ? typed : JSON.stringify(typed.split("\n").map((line) => line.trim()).filter(Boolean));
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
