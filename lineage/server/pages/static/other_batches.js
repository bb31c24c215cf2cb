// The unsaved batches that this page would not commit, so that none of them is lost from sight.
import { address, byId, counted, make } from "./common.js";

export function drawOtherBatches(batch, desk, onChange) {
  byId("others").replaceChildren(...batch.others.map((other) => {
    const size = counted(other.decisions.length, "uncommitted decision");
    const act = (words, action) => make("button.small", { onclick: () => { action(); onChange(); } }, words);
    const notice = (words, ...actions) => make("p.notice.actions", make("span", `This browser holds ${size} `, ...words), ...actions);
    if (other.name && other.name !== desk.name) return notice(["by ", make("bdi", other.name), ", who can sign in to commit them."]);

    const hasBranch = desk.branches.includes(other.branch);
    const words = [
      "for the task ", make("bdi", other.task), hasBranch ? " on the branch " : " on the deleted branch ", make("bdi", other.branch),
      other.name === desk.name ? "." : ", made before this store had tokens.",
    ];
    const branch = hasBranch ? other.branch : desk.branch;
    if (branch !== desk.branch || other.task !== desk.task.name) {
      return notice(words, make("a", { href: address("/review", { branch, task: other.task }) }, "Go there"));
    }
    const discard = act("Discard them", () => confirm(`Discard ${size}?`) && batch.discard(other));
    return notice(words, ...(desk.mayWrite ? [act("Add them to my batch", () => batch.takeOver(other)), discard] : []));
  }));
}
