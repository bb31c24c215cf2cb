// What the person has said about the file: the form's fields, columns' roles, and tasks' kinds.
import { byId } from "./common.js";

export const form = byId("upload");
// [role, column], in the order given.
export let roles = [];
// By a task's name, the keywords of `init`.
export const tasks = new Map();

const roleNamed = (name) => [...byId("roles").options].find((each) => each.value === name);
const holding = (name) => [...form.elements.holds].find((each) => each.value === name);
export const kinds = () => [...byId("kinds").content.cloneNode(true).children];
export const isRole = (name) => Boolean(roleNamed(name));
export const fieldOf = (name) => holding(name) ?? form.elements[name];

export function titleOf(name) {
  const field = fieldOf(name);
  return roleNamed(name)?.text ?? field.dataset.title ?? field.labels[0].firstChild.data.trim();
}

// As `lineage init --labels` takes them: with commas, or as JSON if a name has one.
export const joined = (names) => (names.some((name) => /,|^\[/.test(name)) ? JSON.stringify(names) : names.join(", "));

export function parted(text) {
  try {
    if (text.startsWith("[")) return JSON.parse(text).map(String);
  } catch {
    // It is a name that begins with a bracket.
  }
  return text.split(",").map((name) => name.trim()).filter(Boolean);
}

export function dropRoles(...columns) {
  roles = roles.filter(([, column]) => !columns.includes(column));
}

export function declare(task, name, value) {
  const given = Object.entries({ ...tasks.get(task), [name]: value }).filter(([, each]) => each.length);
  if (given.length) tasks.set(task, Object.fromEntries(given));
  else tasks.delete(task);
}

// An answer is a list of {name, values, task}, as the API's questions have them.
export function give(answer) {
  dropRoles(...answer.filter(({ name }) => isRole(name)).flatMap(({ values }) => values));
  for (const { name, values, task } of answer) {
    if (task) declare(task, name, name === "labels" ? values : (values[0] ?? ""));
    else if (isRole(name)) {
      if (!("several" in roleNamed(name).dataset)) roles = roles.filter(([role]) => role !== name);
      roles.push(...values.map((column) => [name, column]));
    } else if (holding(name)) form.elements.holds.value = values.length ? name : "";
    else form.elements[name].value = "several" in fieldOf(name).dataset ? joined(values) : (values[0] ?? "");
    if (name === "task") followTask();
  }
}

// A kind was chosen for the file's labels, whichever task they go to.
export function followTask() {
  const [name, [only, another]] = [form.elements.task.value.trim(), tasks.values()];
  tasks.clear();
  if (name && only?.kind && !another) declare(name, "kind", only.kind);
}

// What was said of one file, such as who wins a conflict, must not decide for the next.
export function forgetAnswers() {
  roles = [];
  tasks.clear();
  for (const field of byId("more").querySelectorAll("[name]")) field.value = "";
}

export function request() {
  const { file, holds, message, ...fields } = Object.fromEntries(new FormData(form));
  const parameters = { ...fields, name: file.name, ...(holds && { [holds]: true }) };
  for (const { name, value } of form.querySelectorAll("[data-several]")) parameters[name] = parted(value);
  for (const [role, column] of roles) (parameters[role] ??= []).push(column);
  if (tasks.size) parameters.tasks = JSON.stringify(Object.fromEntries(tasks));
  return { body: file, parameters };
}
