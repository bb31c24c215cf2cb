// Labelling one's own sheet, a page of rows at a time. Answers are handed in together, so that
// the store does not get a version for each.
import { Answers } from "./answers.js";
import { byId, counted, make, notice } from "./common.js";
import { LabelControl, keyOf } from "./control/control.js";

const IDLE_MILLISECONDS = 5 * 60 * 1000;

function refuse(problem) {
  const kept = make("p.notice", "Your answers are not handed in yet. They are kept in this browser.");
  byId("refusal").replaceChildren(notice(problem), kept);
}

function start({ code, total, answered, offset, asked, task, rows }) {
  const answers = new Answers(code);
  const [articles, marks] = [document.querySelectorAll("article"), byId("rows").children];
  const control = new LabelControl(byId("control"), task, give);
  // Remarks on rows that have no answer yet, by line.
  const remarks = new Map();
  // `at` is past the last row while none is in view, so that a stray key changes no answer.
  let [at, idle, handing] = [-1, null, Promise.resolve()];

  const answerTo = (row, waiting = answers.waiting) => waiting.get(row.line) ?? row;
  const blanks = (waiting = answers.waiting) => rows.flatMap((row, n) => (answerTo(row, waiting).label === null ? [n] : []));
  const given = () => Math.min(total, answered + [...answers.waiting.values()].filter(({ isFirst }) => isFirst).length);
  const addressOf = (row) => `/label?${new URLSearchParams({ sheet: code, ...(row && { row }) })}`;

  function draw() {
    const [waiting, blank] = [answers.waiting, blanks()];
    document.querySelector("progress").value = given();
    const rest = waiting.size ? `, ${waiting.size.toLocaleString("en")} not handed in yet` : given() ? ", all handed in" : "";
    byId("count").textContent = `${given().toLocaleString("en")} of ${counted(total, "row")} answered${rest}`;
    byId("hand-in").disabled = !waiting.size;
    byId("previous").disabled = offset + at === 0;
    byId("next").disabled = offset + at + 1 >= total;
    byId("blank").disabled = given() === total;
    const isDone = given() === total && !waiting.size;
    byId("end").textContent = isDone ? "Every row is answered and handed in. You can still go back and correct one." : "Your answers are waiting to be handed in.";
    const locked = waiting.size - answers.untried;
    byId("locked").hidden = !locked;
    byId("locked").textContent = `Not handed in: ${counted(locked, "answer")} to locked rows, kept in this browser. Ask whoever leads the work to unlock them, and then hand in again.`;
    rows.forEach((_, n) => {
      marks[n].classList.toggle("answered", !blank.includes(n));
      marks[n].ariaCurrent = n === at || null;
    });
  }

  function show(place) {
    const row = rows[(at = place)];
    articles.forEach((article, n) => (article.hidden = n !== at));
    [byId("answering").hidden, byId("end").hidden] = [!row, Boolean(row)];
    history.replaceState(null, "", addressOf(row && offset + at + 1));
    if (row) {
      const { label, reason } = answerTo(row);
      byId("reason").value = remarks.get(row.line) ?? reason ?? "";
      control.show(row, label);
      control.focus();
      if (articles[at].getBoundingClientRect().top < 0) scrollTo(0, 0);
    }
    draw();
  }

  function keep(label) {
    const [row, reason] = [rows[at], byId("reason").value.trim() || null];
    remarks.delete(row.line);
    answers.keep({ line: row.line, label, reason, isFirst: row.label === null });
    clearTimeout(idle);
    idle = setTimeout(handIn, IDLE_MILLISECONDS);
  }

  function give(label) {
    if (!rows[at]) return;
    keep(label);
    toBlank();
  }

  // Says whether the answers arrived. One request goes at a time, so that they arrive in order.
  function handIn() {
    handing = handing.then(async () => {
      try {
        const { recorded, sheet } = await answers.handIn();
        for (const { line, label, reason } of recorded) Object.assign(rows.find((row) => row.line === line) ?? {}, { label, reason });
        if (sheet) [answered, total] = [sheet.answered, sheet.rows];
        byId("refusal").replaceChildren();
        return true;
      } catch (problem) {
        refuse(problem);
        return false;
      } finally {
        draw();
      }
    });
    return handing;
  }

  async function leave(go) {
    show(rows.length);
    if ((await handIn()) && at === rows.length) go();
  }

  function move(place) {
    if (place in rows) show(place);
    else if (offset + place >= 0 && offset + place < total) leave(() => location.assign(addressOf(offset + place + 1)));
  }

  // Rows that were passed over come again after the last.
  function toBlank() {
    const blank = blanks();
    const [later, isElsewhere] = [blank.find((n) => n > at), total - given() > blank.length];
    if (later !== undefined) show(later);
    else if (blank.length && !isElsewhere) show(blank[0]);
    else leave(() => given() < total && location.assign(`${addressOf()}&after=${offset + rows.length}`));
  }

  const acts = {
    c: handIn,
    n: toBlank,
    r: () => byId("reason").focus(),
    j: () => move(Math.min(at + 1, rows.length)),
    k: () => move(at - 1),
  };
  [acts.arrowright, acts.arrowleft] = [acts.j, acts.k];
  for (const [id, key] of Object.entries({ "hand-in": "c", blank: "n", next: "j", previous: "k" })) {
    byId(id).onclick = () => (acts[key](), rows[at] && control.focus());
  }
  rows.forEach((_, n) => (marks[n].onclick = () => show(n)));

  addEventListener("keydown", (event) => {
    if (rows[at] && control.takes(event)) return;
    const key = keyOf(event);
    if (!Object.hasOwn(acts, key)) return;
    event.preventDefault();
    acts[key]();
  });
  byId("reason").oninput = () => {
    const { label, line } = answerTo(rows[at]);
    if (label === null) remarks.set(line, byId("reason").value);
    else keep(label);
    draw();
  };
  byId("reason").onkeydown = (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    control.focus();
  };
  document.querySelector("header nav").onclick = (event) => {
    const link = event.target.closest("a");
    if (!link || !answers.untried) return;
    event.preventDefault();
    leave(() => location.assign(link.href));
  };
  document.querySelector(".who")?.addEventListener("submit", (event) => {
    if (!answers.untried) return;
    event.preventDefault();
    leave(() => event.target.submit());
  });
  addEventListener("storage", draw);
  addEventListener("beforeunload", (event) => answers.untried && event.preventDefault());

  // An answer may have arrived though its response did not.
  const waiting = answers.waiting;
  for (const { line, label } of rows) if (waiting.has(line)) answers.keep({ ...waiting.get(line), isFirst: label === null });
  if (answers.waiting.size) idle = setTimeout(handIn, IDLE_MILLISECONDS);
  if (asked) show(Math.min(asked - 1 - offset, rows.length - 1));
  else toBlank();
}

// A batch that was closed meanwhile still takes the answers that were waiting, as it takes a late sheet.
for (const code of document.querySelector(".site").dataset.closed.split(" ").filter(Boolean)) {
  new Answers(code).handIn().catch(refuse);
}
if (byId("label")) start(JSON.parse(byId("label").dataset.sheet));
