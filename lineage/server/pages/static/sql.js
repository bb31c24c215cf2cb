import { byId, call, counted, make, notice, table } from "./common.js";

const form = byId("console");
const { query, at, format, download } = form.elements;
const [outcome, result, earlier] = ["outcome", "result", "earlier"].map(byId);
// The request that is awaited, and the query that `result` answers.
let running, asked;

// A 19-digit number is shown as it was sent, not as the nearest float.
const exactly = (_, value, sent) =>
  Number.isInteger(value) && !Number.isSafeInteger(value) && sent ? sent.source : value;

function shown(cell) {
  if (cell === null) return make("i.quiet", "null");
  return typeof cell === "object" ? JSON.stringify(cell) : String(cell);
}

async function run(json, signal) {
  const answer = await call("/sql", { json, signal });
  const { columns, rows, truncated } = JSON.parse(await answer.text(), exactly);
  result.replaceChildren(table(columns.map((each) => each.name), rows.map((row) => row.map(shown))));
  result.hidden = false;
  const count = counted(rows.length, "row");
  return truncated ? `The first ${count}. Download gives them all.` : count;
}

async function save(json, signal) {
  const answer = await call("/sql/download", { json: { ...json, format: format.value }, signal });
  // Without this mark, Excel reads text in the machine's own code page.
  const mark = /^text\/(csv|tab-separated-values)/.test(answer.headers.get("content-type")) ? "\ufeff" : "";
  const href = URL.createObjectURL(new Blob([mark, await answer.blob()]));
  make("a", { href, download: `query.${format.value}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  return `Downloaded query.${format.value}`;
}

// The query is in the address's fragment, which no server logs. With `run`, so is its result.
function remember(hasRun) {
  const here = new URL(location);
  here.searchParams.set("at", at.value);
  here.hash = `${hasRun ? "run&" : ""}${new URLSearchParams({ query: query.value })}`;
  history.replaceState(null, "", here);
}

function recall() {
  const kept = new URLSearchParams(location.hash.slice(1));
  if (!kept.has("query")) return;
  query.value = kept.get("query");
  if (kept.has("run")) form.requestSubmit();
  else markResult();
}

function markResult() {
  const isCurrent = asked?.query === query.value && asked.at === at.value;
  earlier.hidden = isCurrent || result.hidden;
  return isCurrent;
}

form.onsubmit = async (event) => {
  event.preventDefault();
  running?.abort();
  const { signal } = (running = new AbortController());
  const json = { query: query.value, at: at.value };
  const action = event.submitter === download ? save : run;
  if (action === run) [asked, result.hidden] = [json, true];
  remember(markResult());
  outcome.replaceChildren(make("p.quiet", "Running…"));
  const said = await action(json, signal).then((words) => make("p.quiet", words), notice);
  if (signal.aborted) return;
  outcome.replaceChildren(said);
  markResult();
};

query.oninput = at.onchange = () => remember(markResult());
addEventListener("hashchange", recall);
recall();

query.onkeydown = (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
};

for (const example of document.querySelectorAll("[data-query]")) {
  example.onclick = () => {
    query.value = example.dataset.query;
    form.requestSubmit();
  };
}
