// Decisions that are not committed yet. The browser keeps ids, labels and reasons, and no text.
import { ask } from "./common.js";

const [DECISIONS, FIELDS] = ["lineage-review:", "lineage-review-fields:"];

export class Batch {
  #desk;
  #owner;
  // id -> {label, reason, seen, turn, before, outdated}. `seen` is the commit at which the row was
  // looked at. `turn` orders the decisions, and `before` is the one that an undo brings back.
  decisions = new Map();
  // What was typed into the commit dialog.
  fields = {};
  isKept = true;

  constructor(desk, onChange) {
    this.#desk = desk;
    this.#owner = JSON.stringify([desk.store, desk.branch, desk.task.name, desk.name]);
    this.#load();
    addEventListener("storage", () => {
      this.#load();
      onChange();
    });
    addEventListener("beforeunload", (event) => {
      if (!this.isKept && this.decisions.size) event.preventDefault();
    });
  }

  get ready() {
    return [...this.decisions].filter(([, decision]) => !decision.outdated);
  }

  get outdated() {
    return [...this.decisions].filter(([, decision]) => decision.outdated);
  }

  // The other batches that this browser holds for the store.
  get others() {
    const keys = this.isKept ? Object.keys(localStorage) : [];
    return keys.filter((key) => key.startsWith(DECISIONS)).sort().flatMap((key) => {
      const owner = key.slice(DECISIONS.length);
      const [store, branch, task, name] = JSON.parse(owner);
      const isOther = store === this.#desk.store && owner !== this.#owner;
      return isOther ? [{ owner, branch, task, name, decisions: stored(key) ?? [] }] : [];
    });
  }

  decide(id, label, reason) {
    const turn = (this.#last()?.[1].turn ?? 0) + 1;
    this.put(id, { label, reason, seen: this.#desk.commit, turn, before: this.decisions.get(id) });
  }

  // Takes the last decision back, and gives its row's id.
  undo() {
    const [id, { before }] = this.#last();
    this.put(id, before);
    return id;
  }

  // Its row has been looked at again, as it is on this page.
  keep(id) {
    this.put(id, { ...this.decisions.get(id), seen: this.#desk.commit, outdated: false });
  }

  put(id, decision) {
    if (decision) this.decisions.set(id, decision);
    else this.decisions.delete(id);
    this.#save();
  }

  fill(name, value) {
    this.fields[name] = value;
    this.#save();
  }

  clear() {
    this.decisions.clear();
    this.#save();
  }

  // Where both batches decide a row, this one's decision stands.
  takeOver(other) {
    this.decisions = new Map([...other.decisions, ...this.decisions]);
    this.fields = { ...stored(FIELDS + other.owner), ...this.fields };
    this.#save();
    if (this.isKept) this.discard(other);
  }

  discard({ owner }) {
    for (const prefix of [DECISIONS, FIELDS]) localStorage.removeItem(prefix + owner);
  }

  // Marks the decisions from earlier visits whose rows have changed. If the store has them all
  // already, as after a commit whose answer was lost, it drops them and says how many.
  async check() {
    const earlier = this.ready.filter(([, { seen }]) => seen !== this.#desk.commit);
    if (!earlier.length || (await this.#send(earlier, { dry_run: true })).version) return 0;
    this.#forget(earlier);
    return earlier.length;
  }

  // Throws if the store would refuse this row's decision.
  tryOut(id) {
    return this.#send([[id, this.decisions.get(id)]], { dry_run: true });
  }

  // `listed` are the decisions that the person was shown. Another tab may have added some since.
  async commit(listed, options) {
    const result = await this.#send(listed, options);
    this.fields = {};
    this.#forget(listed);
    return { ...result, decisions: listed.length };
  }

  async #send(decisions, options) {
    const { task, name, commit } = this.#desk;
    const labels = decisions.map(([id, { label, reason, seen }]) => ({ id, label, reason: reason || options.reason || null, unchanged_since: seen }));
    try {
      return await ask("/decisions", { json: { ...options, labels, task: task.name, unchanged_since: commit, signed_in_as: name ?? "" } });
    } catch (problem) {
      const outdated = new Set(problem.ids);
      for (const [id] of this.#standing(decisions)) if (outdated.has(id)) this.decisions.get(id).outdated = true;
      this.#save();
      throw problem;
    }
  }

  // Those that have not been decided anew while a request was under way.
  #standing(sent) {
    return sent.filter(([id, { label, seen }]) => this.decisions.get(id)?.label === label && this.decisions.get(id).seen === seen);
  }

  #forget(sent) {
    for (const [id] of this.#standing(sent)) this.decisions.delete(id);
    this.#save();
  }

  #last() {
    return [...this.decisions].sort(([, a], [, b]) => (a.turn ?? 0) - (b.turn ?? 0)).at(-1);
  }

  #load() {
    try {
      this.decisions = new Map(stored(DECISIONS + this.#owner));
      this.fields = stored(FIELDS + this.#owner) ?? {};
    } catch {
      this.isKept = false;
    }
  }

  #save() {
    if (!this.decisions.size) this.fields = {};
    try {
      if (this.decisions.size) {
        localStorage.setItem(DECISIONS + this.#owner, JSON.stringify([...this.decisions]));
        localStorage.setItem(FIELDS + this.#owner, JSON.stringify(this.fields));
      } else this.discard({ owner: this.#owner });
      this.isKept = true;
    } catch {
      this.isKept = false;
    }
  }
}

const stored = (key) => JSON.parse(localStorage.getItem(key));
