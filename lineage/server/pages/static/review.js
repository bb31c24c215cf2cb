// The desk at which rows are decided, one at a time: those of the queue, or a row on its own page.
import { Batch } from "./batch.js";
import { alreadyIn, commitDialog, drawOutcome } from "./committing.js";
import { byId, counted, make, notice } from "./common.js";
import { drawConflicts } from "./conflicts.js";
import { LabelControl, keyOf, labelChip } from "./control/control.js";
import { drawOtherBatches } from "./other_batches.js";

const desk = JSON.parse(byId("review").dataset.desk);
const { rows, task } = desk;
const batch = new Batch(desk, draw);
const [card, reason, finish] = ["desk", "reason", "finish"].map(byId);
const articles = document.querySelectorAll("#desk article");
const entries = document.querySelectorAll("#queue button");
const control = byId("choices") && new LabelControl(byId("choices"), task, decide);
const reasons = new Map();
let place = Math.max(0, rows.findIndex(({ id }) => !batch.decisions.has(id)));

function draw() {
  if (desk.mayWrite) {
    const size = batch.ready.length;
    finish.disabled = !size || batch.outdated.length > 0;
    finish.firstElementChild.textContent = size ? `Commit ${counted(size, "decision")}` : "Commit";
    drawConflicts(batch, desk, draw);
  }
  drawOtherBatches(batch, desk, check);
  if (entries.length) drawQueue();
  if (control) {
    const mine = batch.decisions.get(rows[place].id);
    control.show(rows[place], mine?.outdated ? undefined : mine?.label);
    if (document.activeElement !== reason) reason.value = reasons.get(rows[place].id) ?? mine?.reason ?? "";
    byId("undo").disabled = !batch.decisions.size;
  }
}

function drawQueue() {
  rows.forEach((row, number) => {
    const decision = batch.decisions.get(row.id);
    articles[number].hidden = number !== place;
    entries[number].ariaCurrent = number === place ? "true" : null;
    entries[number].lastChild.replaceChildren(decision?.outdated ? "changed" : decision ? labelChip(decision.label, task, row) : "");
  });
  byId("previous").disabled = place === 0;
  byId("next").disabled = place === rows.length - 1;
  byId("queue").scrollTop = entries[place].offsetTop - byId("queue").clientHeight / 2;
}

function go(to, ...words) {
  place = Math.min(Math.max(to, 0), rows.length - 1);
  card.focus({ preventScroll: true });
  draw();
  byId("said").replaceChildren(...words);
  if (!batch.decisions.has(rows[place].id)) control?.focus();
  if (card.getBoundingClientRect().top < 0) card.scrollIntoView();
}

function decide(label) {
  const row = rows[place];
  batch.decide(row.id, label, reason.value.trim());
  const isOffered = task.classes.includes(label) || row.offers.some((offer) => offer.label === label);
  if (!isOffered && ["choice", "text"].includes(task.control)) tryOut(row.id, label);
  const open = [...rows.keys()].filter((number) => !batch.decisions.has(rows[number].id));
  const after = !batch.isKept ? ". This browser cannot keep it: commit before you leave." : open.length ? "" : ". That was the last one here: commit to save.";
  go(open.find((number) => number > place) ?? open[0] ?? place, make("bdi.short", row.id), " is ", labelChip(label, task, row), after);
}

// Only the store knows every rule for freely typed words. What it refuses must not fail the batch.
async function tryOut(id, label) {
  try {
    await batch.tryOut(id);
  } catch (problem) {
    const mine = batch.decisions.get(id);
    if (problem.status !== 400 || mine?.label !== label) return;
    batch.put(id, mine.before);
    byId("outcome").replaceChildren(notice({ message: problem.message, hint: "That decision was not taken. The others are safe." }));
    draw();
  }
}

function undo() {
  const id = batch.undo();
  const at = rows.findIndex((row) => row.id === id);
  go(at < 0 ? place : at, "Undone: ", make("bdi.short", id));
}

// Any refusal but a conflict is met again, and explained, when the batch is committed.
async function check() {
  draw();
  const arrived = desk.mayWrite && (await batch.check().catch(() => 0));
  if (arrived) byId("outcome").append(alreadyIn(arrived));
  draw();
}

function onKey(event) {
  if (event.target === reason && event.key === "Enter" && !event.isComposing) {
    control.focus();
    return event.preventDefault();
  }
  if (control && byId("choices").checkVisibility() && control.takes(event)) return;
  const key = keyOf(event);
  const step = entries.length && { arrowleft: -1, k: -1, arrowright: 1, j: 1 }[key];
  const target = byId({ c: "finish", u: "undo", r: "reason" }[key]);
  if (step) go(place + step);
  else if (!target?.checkVisibility()) return;
  else if (!event.repeat) target === reason ? reason.focus() : target.click();
  event.preventDefault();
}

if (entries.length) {
  byId("previous").onclick = () => go(place - 1);
  byId("next").onclick = () => go(place + 1);
  entries.forEach((entry, number) => (entry.onclick = () => go(number)));
}
if (control) {
  byId("undo").onclick = undo;
  reason.oninput = () => {
    const { id } = rows[place];
    reasons.set(id, reason.value);
    if (batch.decisions.has(id)) batch.put(id, { ...batch.decisions.get(id), reason: reason.value.trim() });
  };
}
if (desk.mayWrite) finish.onclick = commitDialog(batch, desk, draw);
addEventListener("keydown", onKey);
drawOutcome();
check();
// The first letters of a written answer must not be taken for keys.
if (control && entries.length && !batch.decisions.has(rows[place].id)) control.focus();
