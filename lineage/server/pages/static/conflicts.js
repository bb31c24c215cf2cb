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
  // What the row was is unknown where that version has gone with its branch.
  const nowAndBefore = (id, { seen }) => Promise.all([storyOf(id, desk.commit, desk), storyOf(id, seen, desk).catch(() => null)]);
  // Spans are offsets, which mark other words in another text.
  const hasSlipped = ({ label }, story, before) => desk.task.control === "spans" && label !== "[]" && before && news(story, before).some(({ kind }) => kind === "text_edited");
  // Any other conflict stays until its decision is dropped, or made anew.
  const canKeep = (mine, story, before) => isThere(story) && !hasSlipped(mine, story, before);
  async function keep([id, mine]) {
    if (canKeep(mine, ...(await nowAndBefore(id, mine).catch(() => [{}]))) && batch.decisions.has(id)) batch.keep(id);
  }

  panel.hidden = !outdated.length;
  panel.querySelector(".actions").replaceChildren(...(ids.length < 2 ? [] : [
    settle(`Drop all ${counted(ids.length, "decision")}`, () => ids.forEach(drop)),
    settle("Keep all", () => Promise.all(outdated.map(keep))),
  ]));
  panel.querySelector("ul").replaceChildren(...outdated.slice(0, SHOWN).map(([id, mine]) => {
    const [now, keeper] = [make("div"), settle("Keep my decision", () => keep([id, mine]))];
    const chosen = make("p", "You chose ", labelChip(mine.label, desk.task, desk.rows.find((row) => row.id === id)), ".");
    nowAndBefore(id, mine).then(
      ([story, before]) => {
        now.append(...described(story, before));
        keeper.disabled = !canKeep(mine, story, before);
        if (hasSlipped(mine, story, before)) chosen.replaceChildren("Your spans were on the earlier text. Open the row and decide it again, or drop them.");
      },
      (problem) => now.append(make("p", problem.message)),
    );
    return make(
      "li.card",
      make("a", { href: address("/row", { id }) }, make("bdi.short", id)),
      now,
      chosen,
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

// A pull may renumber versions, so entries are told by the rest.
function news(story, before) {
  const told = ({ time, kind, column, annotator }) => JSON.stringify([time, kind, column, annotator]);
  const known = new Set(before.history.map(told));
  return story.history.filter((entry) => !known.has(told(entry)));
}

// Who has done what to the row since.
function deeds(story, before) {
  // A relabelling only follows from the others, and credits people who may have voted long ago.
  const own = news(story, before).filter((entry) => entry.kind !== "relabelled");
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
