// An annotator's answers that are not handed in yet. Each is kept in the browser under a key of its
// own, so that a reload loses none and two tabs do not overwrite each other's.
import { ask } from "./common.js";

const MOST_AT_ONCE = 1000;

export class Answers {
  #code;
  #prefix;
  // For a browser that keeps nothing, or has no room left.
  #unkept = new Map();

  constructor(code) {
    [this.#code, this.#prefix] = [code, `lineage-answer:${code}:`];
  }

  // Each has its line, label and reason, and `isFirst` if the store has no answer to that line yet.
  // One that a lock has refused `isLocked`: it goes along with each hand-in, and holds nobody up.
  get waiting() {
    const all = new Map();
    attempt(() => {
      for (const key of Object.keys(localStorage).filter((each) => each.startsWith(this.#prefix))) {
        const answer = JSON.parse(localStorage.getItem(key));
        all.set(answer.line, answer);
      }
    });
    return new Map([...all, ...this.#unkept]);
  }

  get untried() {
    return [...this.waiting.values()].filter(({ isLocked }) => !isLocked).length;
  }

  keep(answer) {
    this.drop(answer.line);
    if (!attempt(() => localStorage.setItem(this.#prefix + answer.line, JSON.stringify(answer)))) {
      this.#unkept.set(answer.line, answer);
    }
  }

  drop(line) {
    this.#unkept.delete(line);
    attempt(() => localStorage.removeItem(this.#prefix + line));
  }

  // Gives the answers that were recorded, and the sheet's counts. Sending one again changes nothing.
  async handIn() {
    const sent = [...this.waiting.values()].sort((a, b) => Boolean(a.isLocked) - Boolean(b.isLocked)).slice(0, MOST_AT_ONCE);
    if (!sent.length) return { recorded: [] };
    const answers = sent.map(({ line, label, reason }) => ({ line, label, reason }));
    const sheet = await ask("/answers", { json: { code: this.#code, answers } }).catch((problem) => {
      if (problem.status !== 423) throw problem;
    });
    const [now, recorded] = [this.waiting, sent.filter(({ line }) => sheet && !sheet.locked.includes(line))];
    for (const answer of sent) {
      const later = now.get(answer.line);
      const isChanged = later && (later.label !== answer.label || later.reason !== answer.reason);
      if (!recorded.includes(answer)) later && this.keep({ ...later, isLocked: !isChanged });
      else if (isChanged) this.keep({ ...later, isFirst: false });
      else this.drop(answer.line);
    }
    return { recorded, sheet };
  }
}

function attempt(act) {
  try {
    act();
    return true;
  } catch {
    return false;
  }
}
