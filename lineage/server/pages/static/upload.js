import { ask, byId, committed, counted, make, notice, table } from "./common.js";

const form = byId("upload");
const [outcome, preview, commit] = ["outcome", "preview", "commit"].map(byId);
// The request that the preview on show answers. Only that can be committed.
let previewed = null;
let latest = null;

function request() {
  const { file, holds, ...options } = Object.fromEntries(new FormData(form));
  return { body: file, parameters: { ...options, name: file.name, ...(holds && { [holds]: true }) } };
}

function forget() {
  previewed = latest = null;
  preview.hidden = true;
  outcome.replaceChildren();
}

// A browser will not send a file that was saved again after it was chosen.
async function send(body, parameters) {
  await body.slice(0, 1).arrayBuffer().catch(() => {
    form.elements.file.value = "";
    preview.hidden = true;
    throw Object.assign(new Error("the file has changed or moved since you chose it"), { hint: "Choose it again." });
  });
  return ask("/commit", { body, parameters });
}

async function look(...said) {
  forget();
  const sent = (latest = request());
  if (!sent.body.name) return;
  outcome.replaceChildren(...said, make("p.quiet", "Reading the file…"));
  try {
    const most = Number(form.dataset.mostBytes);
    if (sent.body.size > most) {
      throw new Error(`this file is over the limit of ${most / 1e6} MB. Split it, or use \`lineage commit\`.`);
    }
    const result = await send(sent.body, { ...sent.parameters, dry_run: true });
    if (latest !== sent) return;
    previewed = { ...sent, parent: result.parent };
    outcome.replaceChildren(...said);
    show(result, sent.body.name);
  } catch (problem) {
    if (latest !== sent) return;
    outcome.replaceChildren(notice(problem));
    if ([400, 409, 423].includes(problem.status)) byId("more").open = true;
    outcome.scrollIntoView({ block: "nearest" });
  }
}

function show(result, name) {
  const total = (rows, what) => make("div", make("b", rows.toLocaleString("en")), ` ${what}`);
  const counts = Object.entries({ ...result.counts, new_votes: result.votes }).filter(([, rows]) => rows);
  const roles = (read) => Object.entries(read.columns).map(([role, names]) => `${role}: ${names.join(", ")}`);
  preview.querySelector("h2").replaceChildren(
    make("bdi.short", name),
    result.version ? ` would make ${result.version}, with ${counted(result.rows, "row")}` : " holds nothing new",
  );
  byId("summary").replaceChildren(
    make("div.totals", ...counts.map(([kind, rows]) => total(rows, kind.replace("_", " ")))),
    ...result.read.map((read) => make("p.quiet.text", `${counted(read.records, "record")}, read as ${roles(read).join("; ")}.`)),
    ...result.notes.map((note) => make("p.quiet.text", note)),
    ...result.warnings.map((warning) => make("p.notice.text", warning)),
  );
  const { changes = [], lines = 0 } = result.preview ?? {};
  const listed = table(["Row", "Change", "Value", "By", "Reason"], changes.map(cells));
  if (lines > changes.length) listed.createCaption().append(`The first ${changes.length} of ${counted(lines, "change")}`);
  byId("lines").replaceChildren(listed);
  byId("lines").hidden = !lines;
  commit.hidden = !result.version;
  preview.hidden = false;
}

function cells({ id, change, in_words: words, annotator, reason }) {
  return [id, change.replace("_", " "), words, annotator, reason];
}

async function save() {
  const { body, parameters, parent } = previewed;
  const message = form.elements.message.value;
  commit.disabled = true;
  try {
    // A preview of the first version has no parent to hold the commit to.
    if (!parent && (await ask("/log")).total) throw { error: "outdated", ids: [] };
    const result = await send(body, { ...parameters, message, unchanged_since: parent });
    form.reset();
    forget();
    outcome.append(result.version ? committed(result, body.name) : make("p.notice", "Nothing in it was new."));
  } catch (problem) {
    const what = problem.ids?.length ? `${counted(problem.ids.length, "row")} of these` : "the dataset";
    if (problem.error !== "outdated") outcome.replaceChildren(notice(problem));
    else await look(make("p.notice", `Somebody changed ${what} after your preview, so nothing was saved. Here it is again.`));
  }
  commit.disabled = false;
  outcome.scrollIntoView({ block: "nearest" });
}

if (form) {
  const drop = form.querySelector(".drop");
  const affectsPreview = (event) => event.target.name !== "message";
  form.oninput = (event) => affectsPreview(event) && forget();
  form.onchange = (event) => affectsPreview(event) && look();
  form.onsubmit = async (event) => {
    event.preventDefault();
    await look();
    preview.scrollIntoView({ block: "nearest" });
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
