// Decisions on rows that a colleague has changed meanwhile, each beside what the row is now.
import { address, ask, byId, counted, make } from "./common.js";
import { labelChip } from "./control/control.js";

const SHOWN = 20;
const DEEDS = { vote: "voted on it", text_edited: "edited its text", attributes_edited: "edited an attribute", adjudication: "decided it" };
const stories = new Map();

export function drawConflicts(batch, desk, onChange) {
  const panel = byId("conflicts");
  const outdated = batch.outdated;
  const ids = outdated.map(([id]) => id);
  const drop = (id) => batch.put(id, undefined);
  const settle = (words, action) => make("button", { onclick: async () => { await action(); onChange(); } }, words);
  // A row that has gone cannot be decided, so its conflict stays until the decision is dropped.
  async function keep(id) {
    if (isThere(await storyOf(id, desk.commit, desk).catch(() => ({}))) && batch.decisions.has(id)) batch.keep(id);
  }

  panel.hidden = !outdated.length;
  panel.querySelector(".actions").replaceChildren(...(ids.length < 2 ? [] : [
    settle(`Drop all ${counted(ids.length, "decision")}`, () => ids.forEach(drop)),
    settle("Keep all", () => Promise.all(ids.map(keep))),
  ]));
  panel.querySelector("ul").replaceChildren(...outdated.slice(0, SHOWN).map(([id, mine]) => {
    const [now, keeper] = [make("div"), settle("Keep my decision", () => keep(id))];
    // What the row was is unknown where that version has gone with its branch.
    Promise.all([storyOf(id, desk.commit, desk), storyOf(id, mine.seen, desk).catch(() => null)]).then(
      ([story, before]) => {
        now.append(...described(story, before));
        keeper.disabled = !isThere(story);
      },
      (problem) => now.append(make("p", problem.message)),
    );
    return make(
      "li.card",
      make("a", { href: address("/row", { id }) }, make("bdi.short", id)),
      now,
      make("p", "You chose ", labelChip(mine.label, desk.task, desk.rows.find((row) => row.id === id)), "."),
      make("p.actions", settle("Drop my decision", () => drop(id)), keeper),
    );
  }));
}

const isThere = ({ present, erased }) => present && !erased;

function storyOf(id, at, { task }) {
  const key = JSON.stringify([id, at]);
  if (!stories.has(key)) {
    const story = ask("/blame", { parameters: { id, at, task: task.name } });
    story.catch(() => stories.delete(key));
    stories.set(key, story);
  }
  return stories.get(key);
}

function described(story, before) {
  if (!isThere(story)) return [make("p", `This row has been ${story.erased ? "erased" : "removed"}.`)];
  const [state] = story.labels;
  const now = state?.in_words ? make("bdi.label.new", state.in_words) : make("span.label.none", "no label");
  return [
    make("p.text.excerpt", { dir: "auto" }, Object.values(story.cells)[0]),
    ...(before ? deeds(story, before) : []),
    make("p", "It now has ", now, state ? ` (${state.status}).` : "."),
  ];
}

// Who has done what to the row since. A pull may renumber versions, so entries are told by the rest.
function deeds(story, before) {
  const told = ({ time, kind, column, annotator }) => JSON.stringify([time, kind, column, annotator]);
  const known = new Set(before.history.map(told));
  const news = story.history.filter((entry) => !known.has(told(entry)));
  // A relabelling only follows from the others, and credits people who may have voted long ago.
  const own = news.filter((entry) => entry.kind !== "relabelled");
  return [...Map.groupBy(own, ({ version, kind }) => `${version} ${kind}`).values()].flatMap((entries) => {
    const names = [...new Set(entries.map((entry) => entry.annotator).filter(Boolean))];
    const [{ kind, version }] = entries;
    const reason = entries.find((entry) => entry.reason)?.reason;
    // The names on these are of those whose labels were touched.
    const who = ["retract", "restore", "remap"].includes(kind) ? "" : names.join(", ");
    return [
      make("p", make("bdi", who || "Somebody"), ` ${DEEDS[kind] ?? "changed it"} in ${version}.`),
      ...(reason ? [make("p.text.reason", { dir: "auto" }, reason)] : []),
    ];
  });
}
