// The review desk: one row at a time, a key for each label.
import { Batch } from "./batch.js";
import { address, byId, committed, counted, inWords, label, make, notice, table } from "./common.js";
import { drawConflicts } from "./conflicts.js";
import { finder } from "./finder.js";

const [DIGITS, LETTERS] = ["1234567890", "asdfghqwet"];
const queue = JSON.parse(byId("review").dataset.queue);
const { rows } = queue;
const batch = new Batch(queue, draw);
const [desk, reason, finish, dialog, outcome] = ["desk", "reason", "finish", "committing", "outcome"].map(byId);
const cards = document.querySelectorAll("#desk article");
const entries = document.querySelectorAll("#queue button");
// With few classes each keeps its key on every row. Otherwise the keys go to the row's own labels.
const hasFixedKeys = ["class", "ordinal"].includes(queue.kind) && queue.labels.length <= DIGITS.length;
const undoable = [];
const reasons = new Map();
let place = Math.max(0, rows.findIndex(({ id }) => !batch.decisions.has(id)));

function choices() {
  if (hasFixedKeys) return queue.labels;
  const { id, votes, known } = rows[place];
  const labels = new Set([...votes, ...known, batch.decisions.get(id)?.label]);
  return [...labels].filter((each) => each && each !== queue.abstain);
}

// A digit never stands for another digit: the label 0 has the key 0, and then the rest get letters.
function keyed() {
  const isDigit = (value) => /^[0-9]$/.test(value);
  const labels = choices();
  const spare = [...(queue.labels.some(isDigit) || labels.some((each) => /^-?[0-9]/.test(each)) ? LETTERS : DIGITS)];
  return labels.map((value) => ({ value, key: isDigit(value) ? value : spare.shift() }));
}

function draw() {
  drawConflicts(batch, queue, draw);
  if (finish) {
    const size = batch.ready.length;
    finish.disabled = !size || batch.outdated.length > 0;
    finish.firstElementChild.textContent = size ? `Commit ${counted(size, "decision")}` : "Commit";
  }
  if (desk) drawDesk();
}

function drawDesk() {
  const { id, votes, isTallied } = rows[place];
  const mine = batch.decisions.get(id);
  rows.forEach((row, number) => {
    const decision = batch.decisions.get(row.id);
    cards[number].hidden = number !== place;
    entries[number].ariaCurrent = number === place ? "true" : null;
    entries[number].lastChild.replaceChildren(decision ? label(decision.label) : "");
  });
  byId("choices").replaceChildren(...keyed().map(({ value, key }) => {
    const backing = isTallied && votes.filter((vote) => vote === value).length;
    return make(
      "button",
      { ariaPressed: mine?.label === value, title: value, onclick: () => decide(value) },
      key && make("kbd", key.toUpperCase()),
      make("bdi.short", inWords(value)),
      backing ? make("small", counted(backing, "vote")) : null,
    );
  }));
  reason.value = reasons.get(id) ?? mine?.reason ?? "";
  byId("previous").disabled = place === 0;
  byId("next").disabled = place === rows.length - 1;
  if (queue.mayWrite) byId("undo").disabled = !undoable.length && !mine;
  byId("queue").scrollTop = entries[place].offsetTop - byId("queue").clientHeight / 2;
}

function go(to, ...words) {
  place = Math.min(Math.max(to, 0), rows.length - 1);
  draw();
  byId("said").replaceChildren(...words);
  desk.focus({ preventScroll: true });
  if (desk.getBoundingClientRect().top < 0) desk.scrollIntoView();
}

function decide(value) {
  if (!queue.mayWrite) return;
  const { id } = rows[place];
  undoable.push([place, batch.decisions.get(id)]);
  batch.decide(id, value, reason.value.trim());
  const open = [...rows.keys()].filter((number) => !batch.decisions.has(rows[number].id));
  const after = !batch.isKept ? ". This browser cannot keep it: commit before you leave." : open.length ? "" : ". That was the last one here: commit them.";
  go(open.find((number) => number > place) ?? open[0] ?? place, make("bdi.short", id), " is ", label(value), after);
}

// After a reload there is nothing to retrace, so it takes back the decision in view.
function undo() {
  const [at, before] = undoable.pop() ?? [place];
  batch.put(rows[at].id, before);
  go(at, "Undone");
}

function drawBatch() {
  const remover = (id) => make("button.small", { type: "button", onclick: () => leaveOut(id) }, "Leave out");
  const lines = batch.ready.map(([id, decision]) => [id, label(decision.label), decision.reason, remover(id)]);
  byId("batch").replaceChildren(table(["Row", "Decision", "Reason", ""], lines));
}

function leaveOut(id) {
  batch.put(id, undefined);
  draw();
  drawBatch();
  if (!batch.ready.length) dialog.close();
}

function openDialog() {
  drawBatch();
  byId("refusal").replaceChildren();
  dialog.showModal();
}

function reload(news) {
  history.replaceState(news, "", address("/review", Object.fromEntries(new URLSearchParams(location.search))));
  location.reload();
}

async function commit(event) {
  event.preventDefault();
  const buttons = dialog.querySelectorAll("button");
  for (const button of buttons) button.disabled = true;
  try {
    const options = Object.fromEntries([...new FormData(event.target)].filter(([, value]) => value));
    reload(await batch.commit(options));
  } catch (problem) {
    // The new page shows those rows as they are now.
    if (problem.error === "outdated") return reload(null);
    if (problem.status === 423) {
      byId("unlock").hidden = false;
      problem.hint = "Nothing was committed. Leave those rows out, or give a reason to change them.";
    }
    byId("refusal").replaceChildren(notice(problem));
    for (const button of buttons) button.disabled = false;
  }
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || dialog.open) return;
  if (event.target.matches("input")) {
    if (event.key === "Escape" || (event.key === "Enter" && event.target === reason)) desk.focus();
    return;
  }
  // On a keyboard for another script, the keys go by their places.
  const key = (/^[ -~]+$/.test(event.key) ? event.key : event.code.replace(/^(Key|Digit)/, "")).toLowerCase();
  const step = { arrowleft: -1, k: -1, arrowright: 1, j: 1 }[key];
  const control = byId({ c: "finish", u: "undo", r: "reason", "/": "find" }[key]);
  const chosen = desk && keyed().find((each) => each.key === key);
  if (desk && step) go(place + step);
  else if (event.repeat) return;
  else if (chosen) decide(chosen.value);
  else if (control) control.matches("input") ? control.focus() : control.click();
  else return;
  event.preventDefault();
}

if (desk) {
  finder(queue, decide);
  byId("finder").hidden = hasFixedKeys && queue.declared;
  byId("previous").onclick = () => go(place - 1);
  byId("next").onclick = () => go(place + 1);
  entries.forEach((entry, number) => (entry.onclick = () => go(number)));
  if (queue.mayWrite) byId("undo").onclick = undo;
  reason.oninput = () => {
    const { id } = rows[place];
    reasons.set(id, reason.value);
    if (batch.decisions.has(id)) batch.put(id, { ...batch.decisions.get(id), reason: reason.value.trim() });
  };
}
if (finish) finish.onclick = openDialog;
dialog.querySelector("form").onsubmit = commit;
byId("cancel").onclick = () => dialog.close();
byId("discard").onclick = () => {
  if (!confirm(`Discard ${counted(batch.decisions.size, "decision")}?`)) return;
  batch.clear();
  undoable.length = 0;
  dialog.close();
  draw();
};
addEventListener("keydown", onKey);
draw();

if (history.state) {
  const { version, decisions, warnings } = history.state;
  outcome.append(
    version ? committed(history.state, counted(decisions, "decision")) : make("p.notice", "Those rows were already decided so."),
    ...warnings.map((warning) => make("p.notice.text", warning)),
  );
  history.replaceState(null, "");
}
// Any other refusal is met again, and explained, when the batch is committed.
if (queue.mayWrite) batch.check().then(draw, draw);
