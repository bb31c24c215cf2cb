// The pieces that the editors are built from. An element's `data-key` is the key that works it.
import { counted, make } from "../common.js";
import { ROW_KEYS } from "./keys.js";

// More classes than this are found by typing, and not listed.
export const LISTED = 30;

export const kbd = (key) => make("kbd", key.replace(/^./, (first) => first.toUpperCase()));

export function button(words, key, onclick, properties = {}) {
  const element = make("button", { type: "button", title: words, onclick, ...properties }, make("bdi", words));
  if (key) {
    element.prepend(kbd(key));
    element.dataset.key = element.ariaKeyShortcuts = key;
  }
  return element;
}

export const votes = (number) => (number ? make("small", counted(number, "vote")) : "");

// A tied row has no label to start from, so an editor starts from the parts that most votes have.
export const hasMajority = (support, offers) => 2 * support > offers.reduce((sum, offer) => sum + offer.votes, 0);

// The whole labels that the row was given, each of which is taken with one key.
export function offered(offers, { given, give }) {
  const buttons = offers.map((offer, place) => {
    const each = button(offer.words, ROW_KEYS[place], () => give(offer.label), { ariaPressed: offer.label === given });
    each.append(votes(offer.votes));
    return each;
  });
  return buttons.length ? [make("div.buttons.offers", ...buttons)] : [];
}

export const done = (onclick) => button("Done", "enter", onclick, { className: "primary" });

// Draws a list of toggles again, and keeps the keyboard's place in it.
export function redraw(list, toggles) {
  const at = [...list.children].indexOf(document.activeElement);
  list.replaceChildren(...toggles);
  if (at >= 0) (toggles[at] ?? list.closest(".control")).focus({ preventScroll: true });
}
