// The dialog that lists a batch and commits it, and what the page says afterwards.
import { address, byId, committed, counted, make, notice } from "./common.js";
import { labelChip } from "./control/control.js";

const KEPT = "Nothing was committed, and your batch is kept in this browser. ";

// Gives the function that opens it.
export function commitDialog(batch, desk, onChange) {
  const dialog = byId("committing");
  const form = dialog.querySelector("form");
  const rows = new Map(desk.rows.map((row) => [row.id, row]));
  let listed = [];

  function drawList() {
    listed = batch.ready;
    byId("batch").replaceChildren(...listed.map(([id, { label, reason }]) => make(
      "li",
      make("div", make("bdi.quiet", id), " ", labelChip(label, desk.task, rows.get(id)), reason ? make("p.text.reason", { dir: "auto" }, reason) : null),
      // The next line takes this one's place, under the second half of a double click.
      make("button.small", { type: "button", onclick: (event) => event.detail < 2 && leaveOut(id) }, "Leave out"),
    )));
  }

  function leaveOut(id) {
    batch.put(id, undefined);
    onChange();
    drawList();
    if (!listed.length) dialog.close();
  }

  form.oninput = ({ target }) => batch.fill(target.name, target.value);
  form.onkeydown = (event) => {
    if (event.repeat && event.key === "Enter") event.preventDefault();
  };
  form.onsubmit = async (event) => {
    event.preventDefault();
    const buttons = dialog.querySelectorAll("button");
    const fields = [...new FormData(form)].filter(([name, value]) => value && form.elements[name].checkVisibility());
    for (const button of buttons) button.disabled = true;
    try {
      reload(await batch.commit(listed, Object.fromEntries(fields)));
    } catch (problem) {
      // The new page shows those rows as they are now.
      if (problem.error === "outdated") return reload(null);
      if (problem.status === 423) byId("unlock").hidden = false;
      byId("refusal").replaceChildren(refusal(problem));
      for (const button of buttons) button.disabled = false;
      byId("refusal").scrollIntoView({ block: "nearest" });
    }
  };
  byId("cancel").onclick = () => dialog.close();
  byId("discard").onclick = () => {
    if (!confirm(`Discard ${counted(batch.decisions.size, "decision")}?`)) return;
    batch.clear();
    dialog.close();
    onChange();
  };

  return () => {
    form.reset();
    for (const [name, value] of Object.entries(batch.fields)) if (form.elements[name]) form.elements[name].value = value;
    drawList();
    byId("refusal").replaceChildren();
    dialog.showModal();
  };
}

function refusal(problem) {
  const link = (href, words) => make("a", { href }, words);
  const signIn = link(address("/login", { next: location.pathname + location.search }), "Sign in again");
  if (problem.status === 401) return make("p.notice.bad", "You are signed out, or your token was revoked. ", KEPT, signIn);
  // Without the service's own word, the commit may have been made.
  const isUnsure = !problem.error || problem.status >= 500;
  const hint = isUnsure
    ? "Your batch is kept. Commit it again: what has arrived already is not recorded twice."
    : KEPT + (problem.status === 423 ? "Leave those rows out, or give a reason to change them." : (problem.hint ?? ""));
  const said = notice({ message: problem.message, hint });
  if (problem.status === 404) said.append(link("/review", "Find it in Review"));
  return said;
}

function reload(result) {
  const parameters = Object.fromEntries(new URLSearchParams(location.search));
  history.replaceState(result, "", address(location.pathname, { ...parameters, at: null }));
  location.reload();
}

export function drawOutcome() {
  const result = history.state;
  if (!result) return;
  byId("outcome").append(
    result.version ? committed(result, counted(result.decisions, "decision")) : alreadyIn(result.decisions),
    ...result.warnings.map((warning) => make("p.notice.text", warning)),
  );
  history.replaceState(null, "");
}

export const alreadyIn = (number) => make("p.notice.good", `The store already has your ${counted(number, "decision")}.`);
