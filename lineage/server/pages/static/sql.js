import { byId, call, counted, make, notice, table } from "./common.js";

const form = byId("console");
const { query, at, format, download } = form.elements;
const [outcome, result] = [byId("outcome"), byId("result")];
let isRunning = false;

// A 19-digit number is shown as it was sent, not as the nearest float.
const exactly = (_, value, sent) =>
  Number.isInteger(value) && !Number.isSafeInteger(value) && sent ? sent.source : value;

function shown(cell) {
  if (cell === null) return make("i.quiet", "null");
  return typeof cell === "object" ? JSON.stringify(cell) : String(cell);
}

async function run(json) {
  result.hidden = true;
  const answer = await call("/sql", { json });
  const { columns, rows, truncated } = JSON.parse(await answer.text(), exactly);
  result.replaceChildren(table(columns.map((each) => each.name), rows.map((row) => row.map(shown))));
  result.hidden = false;
  const count = counted(rows.length, "row");
  return truncated ? `The first ${count}. Download gives them all.` : count;
}

async function save(json) {
  const answer = await call("/sql/download", { json: { ...json, format: format.value } });
  const href = URL.createObjectURL(await answer.blob());
  make("a", { href, download: `query.${format.value}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  return `Downloaded query.${format.value}`;
}

form.onsubmit = async (event) => {
  event.preventDefault();
  if (isRunning) return;
  isRunning = true;
  outcome.replaceChildren(make("p.quiet", "Running…"));
  const action = event.submitter === download ? save : run;
  const said = action({ query: query.value, at: at.value }).then((words) => make("p.quiet", words));
  outcome.replaceChildren(await said.catch(notice));
  isRunning = false;
};

query.onkeydown = (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
};

for (const example of document.querySelectorAll("[data-query]")) {
  example.onclick = () => {
    query.value = example.dataset.query;
    form.requestSubmit();
  };
}
