// The file's first rows under each column's role, and its tasks' kinds. All can be changed.
import { byId, make, table } from "./common.js";
import { declare, dropRoles, fieldOf, give, joined, kinds, parted, roles, tasks, titleOf } from "./upload_options.js";

const FOUND = { attributes: "Attribute", ignored: "Left out" };
const capital = (word) => word[0].toUpperCase() + word.slice(1);

function roleOf(column, found, then) {
  const given = roles.find(([, name]) => name === column)?.[0];
  const [role] = Object.entries(found).find(([, names]) => names.includes(column)) ?? [];
  const others = make("optgroup", { label: "Read it as" }, ...byId("roles").cloneNode(true).children);
  const first = given ? "Found by itself" : role ? (FOUND[role] ?? capital(role)) : "Found by itself";
  const select = make("select", { id: `role ${column}`, ariaLabel: `Role of ${column}` }, new Option(first, ""), others);
  select.value = given ?? "";
  select.onchange = () => {
    if (select.value) give([{ name: select.value, values: [column] }]);
    else dropRoles(column);
    then();
  };
  return make("label", make("bdi.short", { title: column }, column), select);
}

function kindOf({ name, kind, labels }, then) {
  const given = tasks.get(name) ?? {};
  const select = make("select", { id: `kind ${name}` }, ...(kind && !given.kind ? [] : [new Option("Found by itself", "")]), ...kinds());
  select.value = given.kind ?? kind ?? "";
  const classes = make("input", { id: `classes ${name}`, value: joined(given.labels ?? labels), placeholder: "Any", dir: "auto" });
  select.onchange = () => then(declare(name, "kind", select.value));
  classes.onchange = () => then(declare(name, "labels", parted(classes.value)));
  const hasClasses = given.labels || "classes" in select.selectedOptions[0].dataset;
  return make(
    "div.filters",
    make("label", make("span", "The task ", make("bdi.short", name), " holds"), select),
    hasClasses ? make("label.grow", "The classes that it allows, in order", classes) : null,
  );
}

// Every answer is in view, and can be taken back, though the file no longer opens with it.
function givenSoFar(columns, filled, then) {
  const chip = (words, undo) => make("button.small", { onclick: () => then(undo()), title: "Take this back" }, `${words} ×`);
  const fields = [...byId("more").querySelectorAll("[name]")].filter((field) => field.value);
  return [
    ...fields.map(({ name, value, selectedOptions }) => chip(`${titleOf(name)}: ${selectedOptions?.[0].text ?? value}`, () => (fieldOf(name).value = ""))),
    ...roles.filter(([, column]) => !columns.includes(column)).map(([role, column]) => chip(`${titleOf(role)}: ${column}`, () => dropRoles(column))),
    ...[...tasks].filter(([name, given]) => given.abstain || !filled.some((task) => task.name === name))
      .map(([name, given]) => chip(`Task ${name}: ${Object.values(given).join("; ")}`, () => tasks.delete(name))),
  ];
}

// `then` is called after each change.
export function showReading({ first_rows: start, tasks: filled }, then) {
  const { columns = [], rows = [], roles: found = {} } = start ?? {};
  const [sheet, focused] = [byId("first-rows"), document.activeElement.id];
  const [listed, { scrollLeft }] = [table(columns, rows), sheet];
  listed.querySelectorAll("th").forEach((head, n) => head.replaceChildren(roleOf(columns[n], found, then)));
  sheet.replaceChildren(listed);
  byId("tasks").replaceChildren(...filled.map((task) => kindOf(task, then)));
  byId("given").replaceChildren(...givenSoFar(columns, filled, then));
  for (const id of ["tasks", "given"]) byId(id).hidden = !byId(id).firstChild;
  sheet.hidden = byId("inside").hidden = !start;
  byId("reading").hidden = !start && byId("given").hidden;
  sheet.scrollLeft = scrollLeft;
  byId(focused)?.focus({ preventScroll: true });
}
