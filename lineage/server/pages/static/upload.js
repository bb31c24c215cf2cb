import { ask, byId, committed, counted, make, notice, table } from "./common.js";
import { followTask, forgetAnswers, form, give, request, tasks } from "./upload_options.js";
import { question } from "./upload_questions.js";
import { showReading } from "./upload_reading.js";

const CONFIRMED_AT_ONCE = 200;
const TONES = { same: "span", removed: "del", added: "ins", old: "del", new: "ins", quiet: "span.quiet" };
const [outcome, reading, preview, commit] = ["outcome", "reading", "preview", "commit"].map(byId);
// The request that the preview on show answers. Only that can be committed.
let previewed = null;
let latest = null;
// The name of the file that the answers so far are about.
let about = null;

function forget() {
  previewed = latest = null;
  preview.hidden = true;
}

// A browser will not send a file that was saved again after it was chosen.
async function send(path, body, parameters) {
  await body.slice(0, 1).arrayBuffer().catch(() => {
    form.elements.file.value = "";
    preview.hidden = reading.hidden = true;
    throw Object.assign(new Error("the file has changed or moved since you chose it"), { hint: "Choose it again." });
  });
  return ask(path, { body, parameters });
}

const again = () => look();

async function look(...said) {
  forget();
  const name = form.elements.file.files[0]?.name;
  if (!name) reading.hidden = true;
  if (!name) return outcome.replaceChildren();
  const isNew = name !== about;
  if (isNew) reading.hidden = true;
  if (isNew && about) forgetAnswers();
  about = name;
  const sent = (latest = request());
  outcome.replaceChildren(...said, make("p.quiet", "Reading the file…"));
  reading.ariaBusy = true;
  try {
    const most = Number(form.dataset.mostBytes);
    if (sent.body.size > most) {
      throw new Error(`this file is over the limit of ${most / 1e6} MB. Split it, or use \`lineage commit\`.`);
    }
    const trial = await send("/commit/trial", sent.body, sent.parameters);
    if (latest !== sent) return;
    // A kind that was chosen for a column must not be declared once that is no label.
    const strays = [...tasks.keys()].filter((task) => trial.result && !trial.tasks.some((each) => each.name === task));
    if (strays.filter((task) => tasks.delete(task)).length) return look(...said);
    const asked = (pieces) => question(pieces, trial.first_rows?.columns ?? [], again);
    outcome.replaceChildren(...said);
    showReading(trial, again);
    if (trial.result) {
      previewed = { ...sent, parent: trial.result.parent, author: trial.author };
      show(trial, asked);
      if (isNew) reading.scrollIntoView();
    } else {
      const refusal = trial.refusal.startsWith(name) ? trial.refusal : trial.refusal.replace(/^./, (first) => first.toUpperCase());
      outcome.append(make("p.notice.bad.text", refusal, asked(trial.question)));
      outcome.scrollIntoView({ block: "nearest" });
    }
  } catch (problem) {
    if (latest !== sent) return;
    outcome.replaceChildren(notice(problem));
    if (problem.status === 400) byId("more").open = true;
    outcome.scrollIntoView({ block: "nearest" });
  }
  reading.ariaBusy = false;
}

function show({ result, author, tasks: filled, notes, warnings, confirmed, marked }, asked) {
  const total = (rows, what) => make("div", make("b", rows.toLocaleString("en")), ` ${what}`);
  const counts = Object.entries({ ...result.counts, new_votes: result.votes }).filter(([, rows]) => rows);
  const names = filled.flatMap(({ name }, n) => [n ? ", " : "", make("b", make("bdi", name))]);
  preview.querySelector("h2").replaceChildren(
    make("bdi.short", about),
    result.version ? ` would make ${result.version}, with ${counted(result.rows, "row")}` : " holds nothing new",
  );
  byId("summary").replaceChildren(
    make("div.totals", ...counts.map(([kind, rows]) => total(rows, kind.replace("_", " ")))),
    make("p.text", `It has ${counted(result.read[0].records, "record")}, `, filled.length ? `with labels for the task${filled[1] ? "s" : ""} ` : "and no labels", ...names, "."),
    ...notes.map((note) => make("p.quiet.text", asked(note))),
    ...warnings.map((warning) => make("p.notice.text", asked(warning))),
  );
  const { changes = [], lines = 0 } = result.preview ?? {};
  const listed = table(["Row", "Column", "Change", "Value", "By", "Reason"], changes.map((change, n) => cells(change, marked[n])));
  if (lines > changes.length) listed.createCaption().append(`The first ${changes.length} of ${counted(lines, "change")}`);
  byId("lines").replaceChildren(listed);
  byId("lines").hidden = !lines;
  showConfirmed(confirmed, CONFIRMED_AT_ONCE);
  byId("signed").replaceChildren("as ", make("b", make("bdi", author)), ", on the branch ", make("bdi", result.branch));
  commit.parentElement.hidden = !result.version;
  preview.hidden = false;
}

function cells({ id, text, change, column, annotator, reason }, phrases) {
  const mark = ([tone, words]) => make(TONES[tone], ["old", "new"].includes(tone) ? make("bdi", words) : words);
  const words = make("span", ...phrases.flatMap((phrase, n) => [n ? "\n" : "", ...phrase.map(mark)]));
  return [text ?? id, column, change.replace("_", " "), words, annotator, reason];
}

// A confirmation changes no label, but it says that somebody has checked the row.
function showConfirmed(rows, most) {
  const { scrollTop = 0 } = byId("confirmed").querySelector(".sheet") ?? {};
  const lines = rows.slice(0, most).map(({ id, text, task, label }) => [text ?? id, task, label]);
  const sheet = make("div.sheet", { tabIndex: 0, role: "region", ariaLabel: "The confirmed rows" }, table(["Row", "Task", "Label"], lines));
  const more = make("button", { onclick: () => showConfirmed(rows, most * 5) }, `Show more of the ${rows.length.toLocaleString("en")}`);
  byId("confirmed").replaceChildren(make("h3", `${counted(rows.length, "label")} would stay, and be recorded as confirmed`), sheet);
  if (rows.length > most) byId("confirmed").append(make("p", more));
  byId("confirmed").hidden = !rows.length;
  sheet.scrollTop = most > CONFIRMED_AT_ONCE ? scrollTop : 0;
}

async function save() {
  const { body, parameters, parent, author } = previewed;
  const message = form.elements.message.value;
  commit.disabled = true;
  try {
    // Another tab may have signed in as somebody else.
    if (((await ask("/me")).name ?? author) !== author) throw { error: "signed" };
    // A preview of the first version has no parent to hold the commit to.
    if (!parent && (await ask("/commit/trial", { body, parameters })).parent) throw { error: "outdated", ids: [] };
    const result = await send("/commit", body, { ...parameters, message, unchanged_since: parent });
    form.reset();
    forget();
    forgetAnswers();
    about = null;
    reading.hidden = true;
    outcome.replaceChildren(result.version ? committed(result, body.name) : make("p.notice", "Nothing in it was new."));
  } catch (problem) {
    const what = problem.ids?.length ? `${counted(problem.ids.length, "row")} of these` : "the dataset";
    const why = { outdated: `Somebody changed ${what}`, signed: "Somebody else signed in" }[problem.error];
    if (why) await look(make("p.notice", `${why} after your preview, so nothing was saved. Here it is again.`));
    else outcome.replaceChildren(notice(problem));
  }
  commit.disabled = false;
  outcome.scrollIntoView({ block: "nearest" });
}

if (form) {
  const drop = form.querySelector(".drop");
  const affectsPreview = (event) => event.target.name !== "message";
  form.oninput = reading.oninput = (event) => affectsPreview(event) && event.target.form?.id !== "path" && forget();
  form.onchange = (event) => {
    if (latest) return; // a field that only loses the focus must not take a question from under the pointer
    if (event.target.name === "task") followTask();
    if (affectsPreview(event)) look();
  };
  form.onsubmit = async (event) => {
    event.preventDefault();
    await look();
    preview.scrollIntoView({ block: "nearest" });
  };
  byId("path").onsubmit = (event) => {
    event.preventDefault();
    const { role, column } = event.target.elements;
    give([{ name: role.value, values: [column.value] }]);
    event.target.reset();
    look();
  };
  commit.onclick = save;
  drop.ondragover = drop.ondragleave = drop.ondrop = (event) => {
    event.preventDefault();
    drop.classList.toggle("over", event.type === "dragover");
    if (event.type !== "drop") return;
    const { files } = event.dataTransfer;
    if (files.length !== 1) return outcome.replaceChildren(make("p.notice", "Drop one file at a time."));
    form.elements.file.files = files;
    look();
  };
}
