// The control that takes one label of any kind, from the keyboard or a pointer.
// label_control.py describes the task and the rows to it, and each kind has an editor beside this file.
import { make } from "../common.js";
import { choice, ranking, set } from "./classes.js";
import { classKeys, keyOf } from "./keys.js";
import { button } from "./parts.js";
import { spans } from "./spans.js";
import { number, text } from "./typed.js";

export { keyOf };
export { labelChip } from "./words.js";

const EDITORS = { choice, number, set, spans, ranking, text };
// Two clicks or taps this close, in milliseconds and in pixels, are one gesture.
const [DOUBLE_TIME, DOUBLE_REACH] = [500, 40];

export class LabelControl {
  #element;
  #task;
  #keys;
  #onLabel;
  #drafts = new Map();
  #click = null;
  #givingClick = null;

  // `onLabel` is given the label as text, as the API takes it.
  constructor(element, task, onLabel) {
    [this.#element, this.#task, this.#onLabel] = [element, task, onLabel];
    this.#keys = classKeys(task);
    Object.assign(element, { tabIndex: -1, role: "group" }).classList.add("control", `for-${task.control}`);
    addEventListener("click", (event) => this.#onClick(event), true);
    addEventListener("keydown", () => (this.#click = null), true);
  }

  // `given` is the label that this person has given the row already. Half-made labels are kept.
  show(row, given = null) {
    const key = JSON.stringify([row.id, given]);
    if (!this.#drafts.has(key)) this.#drafts.set(key, this.#editor(row, given));
    const editor = this.#drafts.get(key);
    if (this.#element.firstChild !== editor) this.#element.replaceChildren(editor);
  }

  focus() {
    (this.#element.querySelector("textarea") ?? this.#element).focus({ preventScroll: true });
  }

  // Acts on a keydown, and says whether it was the control's. The letters c, j, k, n, r and u never are.
  takes(event) {
    if (event.defaultPrevented) return true;
    const isInside = this.#element.contains(event.target);
    if (event.key === "Escape" && event.target.matches("input, textarea") && !event.isComposing) {
      this.#element.focus({ preventScroll: true });
      return true;
    }
    const key = keyOf(event);
    if (key === null) return false;
    if (key === "enter" && event.target.matches("a, summary, button") && !(isInside && event.target.matches(".toggle"))) {
      if (event.repeat) event.preventDefault();
      return false;
    }
    const target = [...this.#element.querySelectorAll("[data-key]")].find((each) => each.dataset.key === key);
    if (target) {
      event.preventDefault();
      if (!event.repeat) target.matches("button") ? target.click() : target.focus();
      return true;
    }
    if (isInside && ["arrowup", "arrowdown"].includes(key)) return this.#step(event, key === "arrowup" ? -1 : 1);
    // The key then lands in the field, so that a number is typed whole.
    const field = /^[-+.0-9]$/.test(key) && this.#element.querySelector("[data-digits]");
    if (field && event.repeat) event.preventDefault();
    else if (field) field.focus();
    return Boolean(field);
  }

  #step(event, step) {
    const toggles = [...this.#element.querySelectorAll(".toggle")];
    if (!toggles.length) return false;
    const at = toggles.indexOf(event.target);
    toggles.at(at < 0 ? Math.min(step, 0) : (at + step) % toggles.length).focus();
    event.preventDefault();
    return true;
  }

  #editor(row, given) {
    const task = this.#task;
    const give = (label) => {
      this.#givingClick = this.#click;
      this.#drafts.delete(JSON.stringify([row.id, given]));
      this.#onLabel(label);
    };
    const draft = (given === task.abstain ? null : given) ?? row.draft;
    const parts = EDITORS[task.control]({ task, row, given, draft, give, keys: this.#keys });
    if (task.abstain) {
      const abstain = button(task.abstain, "?", () => give(task.abstain), { ariaPressed: given === task.abstain });
      parts.push(make("div.buttons", abstain));
    }
    return make("div.stack", ...parts);
  }

  // The second half of a double click would land on the next row, which nobody has seen yet.
  #onClick(event) {
    if (!event.isTrusted || !event.detail) return;
    const first = this.#givingClick;
    const isNear = first && Math.hypot(event.clientX - first.clientX, event.clientY - first.clientY) < DOUBLE_REACH;
    if (isNear && (event.detail > 1 || event.timeStamp - first.timeStamp < DOUBLE_TIME)) {
      event.preventDefault();
      event.stopPropagation();
    } else [this.#click, this.#givingClick] = [event, null];
  }
}
