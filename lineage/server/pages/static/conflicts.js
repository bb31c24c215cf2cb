// Decisions on rows that a colleague has changed meanwhile, each beside what the row is now.
import { address, ask, byId, label, make } from "./common.js";

const SHOWN = 20;
const stories = new Map();

export function drawConflicts(batch, queue, onChange) {
  const panel = byId("conflicts");
  const outdated = batch.outdated;
  panel.hidden = !outdated.length;
  panel.querySelector("ul").replaceChildren(...outdated.slice(0, SHOWN).map(([id, mine]) => {
    const settle = (words, action) => make("button", { onclick: () => { action(); onChange(); } }, words);
    const keep = settle("Keep my decision", () => batch.decide(id, mine.label, mine.reason));
    const now = make("div");
    keep.disabled = true;
    storyOf(id, queue).then(
      (story) => {
        now.append(...described(story));
        keep.disabled = !story.present || story.erased;
      },
      (problem) => now.append(make("p", problem.message)),
    );
    return make(
      "li.card",
      make("a", { href: address("/row", { id }) }, make("bdi.short", id)),
      now,
      make("p", "You chose ", label(mine.label), "."),
      make("p.actions", settle("Drop my decision", () => batch.put(id, undefined)), keep),
    );
  }));
}

function storyOf(id, { commit, task }) {
  if (!stories.has(id)) stories.set(id, ask("/blame", { parameters: { id, at: commit, task } }));
  return stories.get(id);
}

function described({ present, erased, cells, labels: [state], history }) {
  if (!present || erased) return [make("p", `This row has been ${erased ? "erased" : "removed"}.`)];
  const news = history.filter((entry) => entry.version === history.at(-1).version);
  const names = [...new Set(news.map((entry) => entry.annotator).filter(Boolean))];
  const reason = news.find((entry) => entry.reason)?.reason;
  const isEdited = news.some((entry) => entry.kind === "text_edited");
  return [
    make("p.text.excerpt", { dir: "auto" }, Object.values(cells)[0]),
    make(
      "p",
      make("bdi.short", names.join(", ") || "Somebody"),
      ` ${isEdited ? "edited its text" : "changed it"} in ${news[0].version}. It now has `,
      label(state.label),
      ` (${state.status}).`,
    ),
    ...(reason ? [make("p.text.reason", { dir: "auto" }, reason)] : []),
  ];
}
