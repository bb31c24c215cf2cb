// Building elements, and calling the API. Values only ever become text nodes, never markup.

export const byId = (id) => document.getElementById(id);
export const counted = (number, noun) =>
  `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

// make("td.number", {title: "..."}, child, ...): the properties are optional.
export function make(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  if (children[0]?.constructor === Object) Object.assign(element, children.shift());
  element.append(...children.filter((child) => child !== null && child !== undefined));
  return element;
}

export function table(heads, lines) {
  const cell = (value) => make("td", make("div.text.excerpt", { dir: "auto" }, value));
  return make(
    "table.list",
    make("thead", make("tr", ...heads.map((head) => make("th", make("bdi.short", head))))),
    make("tbody", ...lines.map((line) => make("tr", ...line.map(cell)))),
  );
}

// An address on the branch in view and, unless it is the API's, on its task.
// The branch is always named, because `lineage switch` may have moved the store on since.
export function address(path, parameters = {}) {
  const { branch } = document.querySelector(".site").dataset;
  const task = path.startsWith("/api/") ? null : new URLSearchParams(location.search).get("task");
  const given = Object.entries({ branch, task, ...parameters })
    .flatMap(([name, values]) => [values].flat().map((value) => [name, value]));
  return `${path}?${new URLSearchParams(given.filter(([, value]) => value))}`;
}

// Throws the API's problem: an Error with its status, error, hint and ids.
export async function call(path, { parameters, json, body, signal } = {}) {
  const request = json
    ? { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(json) }
    : body && { method: "POST", body };
  const response = await fetch(address(`/api/v1${path}`, parameters), { ...request, signal }).catch(() => {
    throw Object.assign(new Error("the service did not answer"), { hint: "Check that it is running." });
  });
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({ message: `the service answered ${response.status}` }));
  throw Object.assign(new Error(), problem);
}

export const ask = async (path, request) => (await call(path, request)).json();

export function notice(problem) {
  if (problem.status === 401) {
    const href = address("/login", { next: location.pathname + location.search });
    return make("p.notice.bad", "You are signed out. ", make("a", { href }, "Sign in again"));
  }
  const message = problem.message.replace(/^./, (first) => first.toUpperCase());
  return make("p.notice.bad.text", message, problem.hint && make("small", problem.hint));
}

// The link holds the commit, because a pull may give its number to a colleague's.
export function committed({ version, commit, branch }, what) {
  const link = make("a", { href: address("/diff", { branch, new: commit.slice(0, 12) }) }, "See what changed");
  return make("p.notice.good", `Committed ${what} as ${version}. `, link);
}
