// Decisions that are not committed yet. The browser keeps ids, labels and reasons, and no text.
import { ask } from "./common.js";

export class Batch {
  #key;
  #queue;
  // id -> {label, reason, seen, outdated}. `seen` is the commit at which the row was looked at.
  decisions = new Map();
  isKept = true;

  constructor(queue, onChange) {
    this.#queue = queue;
    this.#key = `lineage-review:${JSON.stringify(queue.batch)}`;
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

  decide(id, label, reason) {
    this.put(id, { label, reason, seen: this.#queue.commit });
  }

  put(id, decision) {
    if (decision) this.decisions.set(id, decision);
    else this.decisions.delete(id);
    this.#save();
  }

  clear() {
    this.decisions.clear();
    this.#save();
  }

  // Asks which decisions from an earlier visit are on rows that have changed since.
  async check(options = {}) {
    const earlier = this.ready.filter(([, { seen }]) => seen !== this.#queue.commit);
    for (const [seen, group] of Map.groupBy(earlier, ([, decision]) => decision.seen)) {
      try {
        await this.#send(group, seen, { ...options, dry_run: true });
      } catch (problem) {
        if (problem.error !== "outdated") throw problem;
      }
      for (const [, decision] of group) decision.seen = this.#queue.commit;
      this.#save();
    }
  }

  async commit(options) {
    await this.check(options);
    if (this.outdated.length) throw Object.assign(new Error("some rows have changed"), { error: "outdated" });
    const sent = this.ready;
    const result = await this.#send(sent, this.#queue.commit, options);
    for (const [id] of sent) this.decisions.delete(id);
    this.#save();
    return { ...result, decisions: sent.length };
  }

  async #send(decisions, seen, options) {
    const labels = decisions.map(([id, { label, reason }]) => ({ id, label, reason: reason || options.reason || null }));
    try {
      return await ask("/decisions", { json: { ...options, labels, task: this.#queue.task, unchanged_since: seen } });
    } catch (problem) {
      for (const id of problem.ids ?? []) if (this.decisions.has(id)) this.decisions.get(id).outdated = true;
      this.#save();
      throw problem;
    }
  }

  #load() {
    try {
      this.decisions = new Map(JSON.parse(localStorage.getItem(this.#key)));
    } catch {
      this.isKept = false;
    }
  }

  #save() {
    try {
      if (this.decisions.size) localStorage.setItem(this.#key, JSON.stringify([...this.decisions]));
      else localStorage.removeItem(this.#key);
      this.isKept = true;
    } catch {
      this.isKept = false;
    }
  }
}
