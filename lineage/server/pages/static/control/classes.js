// The editors for labels that are made of classes: one, a set of them, or a ranking.
import { make } from "../common.js";
import { classFinder } from "./finder.js";
import { ROW_KEYS, isNumbered } from "./keys.js";
import { LISTED, button, done, hasMajority, offered, redraw, votes } from "./parts.js";

const named = (label) => (label ? JSON.parse(label).flat() : []);
const finderFor = ({ task, keys }, title, choose) =>
  task.takesNew || task.classes.some((name) => !keys.has(name)) ? [classFinder(task, title, choose)] : [];

export function choice(context) {
  const { task, row, given, give, keys } = context;
  const isScale = task.classes.length <= LISTED && task.classes.every(isNumbered);
  const listed = task.classes.filter((name) => isScale || keys.has(name));
  const buttons = listed.map((name) => {
    const each = button(task.words[task.classes.indexOf(name)], keys.get(name), () => give(name), { ariaPressed: name === given });
    each.append(votes(row.offers.find(({ label }) => label === name)?.votes));
    return each;
  });
  const offers = row.offers.filter(({ label }) => !listed.includes(label));
  if (given && given !== task.abstain && ![...listed, ...offers.map(({ label }) => label)].includes(given)) {
    offers.push({ label: given, words: given });
  }
  const finder = classFinder(task, listed.length || offers.length ? "Another label" : "Label", give);
  if (task.classes.some(isNumbered)) finder.querySelector("input").dataset.digits = "";
  finder.hidden = !task.takesNew && task.classes.every((name) => keys.has(name) && !name.startsWith("-"));
  return [...(listed.length ? [make("div.buttons", ...buttons)] : []), ...offered(offers, context), finder];
}

// The classes to list: those that have keys, then those that the row has, and the rest if they are few.
function inView({ task, row, draft, keys }) {
  const own = [draft, ...row.offers.map(({ label }) => label)].flatMap(named);
  return new Set([...task.classes.filter((name) => keys.has(name)), ...own, ...(task.classes.length <= LISTED ? task.classes : [])]);
}

export function set(context) {
  const { row, draft, give, keys } = context;
  const [listed, list] = [inView(context), make("div.buttons")];
  const support = (name) => row.offers.reduce((sum, offer) => sum + (named(offer.label).includes(name) ? offer.votes : 0), 0);
  const chosen = new Set(draft ? named(draft) : [...listed].filter((name) => hasMajority(support(name), row.offers)));
  const keyless = [...listed].filter((name) => !keys.has(name) && row.offers.some(({ label }) => named(label).includes(name)));

  function toggle(name, isOn = !chosen.has(name)) {
    listed.add(name);
    if (isOn) chosen.add(name);
    else chosen.delete(name);
    draw();
  }

  function draw() {
    redraw(list, [...listed].map((name) => {
      const each = button(name, keys.get(name) ?? ROW_KEYS[keyless.indexOf(name)], () => toggle(name), { className: "toggle", ariaPressed: chosen.has(name) });
      each.append(votes(support(name)));
      return each;
    }));
  }

  draw();
  const finish = done(() => give(JSON.stringify([...chosen].sort())));
  return [list, make("div.line", ...finderFor(context, "Add a label", (name) => toggle(name, true)), finish)];
}

export function ranking(context) {
  const { task, row, given, give, keys } = context;
  const [listed, list, order] = [inView(context), make("div.buttons"), make("output.text")];
  // Each place holds the items that are level there.
  let places = given && given !== task.abstain ? JSON.parse(given).map((place) => [place].flat()) : [];
  const level = button("Level with the one before", "=", () => change([...places.slice(0, -2), places.slice(-2).flat()]));
  const finish = done(() => give(JSON.stringify(places.map((place) => (place.length > 1 ? place.toSorted() : place[0])))));

  function toggle(name) {
    const others = places.map((place) => place.filter((each) => each !== name)).filter((place) => place.length);
    listed.add(name);
    change(places.flat().includes(name) ? others : [...places, [name]]);
  }

  function change(to) {
    places = to;
    redraw(list, [...listed].map((name) =>
      button(name, keys.get(name), () => toggle(name), { className: "toggle", ariaPressed: places.flat().includes(name) }),
    ));
    order.value = places.map((place) => place.join(" = ")).join(" > ") || "Choose the items in order, the best first.";
    [level.disabled, finish.disabled] = [places.length < 2, !places.length];
  }

  change(places);
  return [...offered(row.offers, context), list, order, make("div.line", ...finderFor(context, "Add an item", toggle), level, finish)];
}
