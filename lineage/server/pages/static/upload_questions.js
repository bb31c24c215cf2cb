// A hint, with a control in the place of each option that it names.
import { make } from "./common.js";
import { fieldOf, give, isRole, joined, kinds, parted, titleOf } from "./upload_options.js";

const OF_TASK = { labels: "Classes", abstain: "No answer" };

// What a setting says, if the hint has settled it.
function inWords({ name, values, task }) {
  if (task) return name === "kind" ? kinds().find((kind) => kind.value === values[0]).text : null;
  if (isRole(name)) return values.length ? `${titleOf(name)}: ${values.join(", ")}` : null;
  const field = fieldOf(name);
  if (field.type === "radio") return field.checked ? `Not: ${titleOf(name)}` : titleOf(name);
  const choice = [...(field.options ?? [])].find((each) => each.value === values[0]);
  return choice ? (choice.selected ? `Not: ${choice.text}` : choice.text) : null;
}

// An option that is in force is named only so that it can be left out.
function turned(setting) {
  const field = !setting.task && fieldOf(setting.name);
  const isOn = field && (field.type === "radio" ? field.checked : field.value === setting.values[0]);
  return isOn ? { ...setting, values: [] } : setting;
}

function editor({ name, values, task }, columns) {
  const ariaLabel = task ? OF_TASK[name] : titleOf(name);
  const choices = isRole(name)
    ? columns.map((column) => new Option(column, column))
    : !task && fieldOf(name).options && [...fieldOf(name).options].slice(1).map(({ text, value }) => new Option(text, value));
  if (choices?.length) return make("select", { ariaLabel }, new Option(`${ariaLabel}…`, ""), ...choices);
  const offered = takesSeveral({ name, task }) ? joined(values) : values[0];
  return make("input", { ariaLabel, placeholder: ariaLabel, dir: "auto", value: offered || (!task && fieldOf(name)?.value) || "" });
}

const takesSeveral = ({ name, task }) => (task ? name === "labels" : !isRole(name) && "several" in fieldOf(name).dataset);

function control(answer, columns, then) {
  const words = answer.map(inWords);
  const editors = answer.map((setting, n) => (words[n] ? null : editor(setting, columns)));
  const typed = (setting, { value }) => ({ ...setting, values: takesSeveral(setting) ? parted(value) : [value].filter(Boolean) });
  function use() {
    give(answer.map((each, n) => (editors[n] ? typed(each, editors[n]) : answer.length > 1 ? each : turned(each))));
    then();
  }
  const said = answer.map(({ name, task }, n) => words[n] ?? `Set ${(task ? OF_TASK[name] : titleOf(name)).toLowerCase()}`);
  const button = make("button", { type: "button", onclick: use }, said.join(" + "));
  const whole = make("span.answer", ...editors, button);
  whole.onkeydown = (event) => {
    if (event.key === "Enter" && event.target !== button) use();
  };
  return whole;
}

// Nothing is passed or run on a page, and each way out begins a line.
function worded(text, leadsToAnswer) {
  const chosen = (verb) => (verb[0] === "P" ? "Choose " : "choose ");
  return (leadsToAnswer ? text.replace(/\b([Pp]ass|(first )?run) $/, chosen) : text).replace(/^\.( |$)/, "\n");
}

// `then` is called once an answer has been given.
export function question(pieces, columns, then) {
  const parts = pieces.map(({ text, answer }, n) => (answer.length ? control(answer, columns, then) : worded(text, pieces[n + 1]?.answer.length)));
  return make("span.question", ...parts);
}
