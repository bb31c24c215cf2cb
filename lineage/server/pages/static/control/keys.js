// Which key gives which class. A key that has meant one class never comes to mean another.

const [DIGITS, LETTERS] = ["1234567890", "qwetyiopzx"];
// These go to the labels that the row in view was given, and so differ from row to row.
export const ROW_KEYS = "asdfgh";
const FEW = 10;

// A key's name in lower case, or null where the key is being typed into a field or is a shortcut.
export function keyOf(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return null;
  const leavesField = event.target.matches("textarea:placeholder-shown") && ["ArrowLeft", "ArrowRight"].includes(event.key);
  if ((event.target.matches("input, textarea, select") && !leavesField) || event.target.closest("dialog")) return null;
  // On a keyboard for another script, the keys go by their places.
  return (/^[ -~]+$/.test(event.key) ? event.key : event.code.replace(/^(Key|Digit)/, "")).toLowerCase();
}

export const isNumbered = (name) => /^[-+]?\.?[0-9]/.test(name);

// A Map from each class that has a key to that key.
export function classKeys({ scope, name, classes, formerNames }) {
  const place = `lineage-keys:${JSON.stringify([scope, name])}`;
  const renamed = new Map(Object.entries(formerNames));
  const held = remembered(place).map(([each, key]) => [classes.includes(each) ? each : (renamed.get(each) ?? each), key]);
  const keys = new Map(held.toReversed());
  const numbered = classes.filter(isNumbered);
  const spare = [...(numbered.length ? LETTERS : DIGITS + LETTERS)];
  // A digit stands for itself, unless it could be the start of a longer number, such as 10 or 2.5.
  const areDigits = !numbered.some((each) => /^[0-9][.,]?[0-9]/.test(each));
  for (const each of classes.length <= FEW ? classes : []) {
    const digit = areDigits && /^[0-9]/.test(each) ? [each[0]] : [];
    const key = [...digit, ...spare].find((one) => !held.some(([, taken]) => taken === one));
    if (keys.has(each) || !key || (!areDigits && /^[0-9]/.test(each))) continue;
    held.push([each, key]);
    keys.set(each, key);
  }
  remember(place, held);
  return new Map([...keys].filter(([each, key]) => classes.includes(each) && (areDigits || !DIGITS.includes(key))));
}

function remembered(place) {
  try {
    return JSON.parse(localStorage.getItem(place)) ?? [];
  } catch {
    return [];
  }
}

function remember(place, held) {
  try {
    if (held.length) localStorage.setItem(place, JSON.stringify(held));
  } catch {
    // The keys then follow the order of the classes.
  }
}
