// What every page does: its full address, local times, the parts that come later, and reports' styles.
import { make } from "./common.js";

const times = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

function finish(part) {
  for (const time of part.querySelectorAll("time")) {
    time.title = time.textContent;
    time.textContent = times.format(new Date(time.dateTime));
  }
  const report = part.matches(".report") ? part : part.querySelector(".report");
  if (report) style(report);
  for (const placeholder of part.querySelectorAll("[data-later]")) load(placeholder);
}

// Nested in .report, its rules reach nothing else on the page.
function style(report) {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(`.report { ${report.dataset.rules} }`);
  document.adoptedStyleSheets = [sheet];
  for (const each of report.querySelectorAll("[data-style]")) each.style.cssText = each.dataset.style;
}

async function load(placeholder) {
  const html = await fetch(placeholder.dataset.later).then((answer) => answer.text(), () => "");
  const page = new DOMParser().parseFromString(html, "text/html");
  const part = page.getElementById(placeholder.id) ?? page.getElementById("problem");
  if (!part) return placeholder.replaceChildren(make("p", "This could not be loaded. Try reloading the page."));
  placeholder.replaceWith(part);
  finish(part);
}

// The address as the server understood it: with the branch, and with commits for versions.
const understood = document.querySelector(".site")?.dataset.address;
if (understood) history.replaceState(history.state, "", understood + location.hash);

// A name may be cut short, but its title is whole.
addEventListener("input", ({ target }) => {
  if (!target.matches(".narrowing")) return;
  const folded = (text) => text.normalize("NFKC").toLowerCase();
  const words = folded(target.value).split(/\s+/);
  for (const line of target.nextElementSibling.querySelectorAll("tr")) {
    const names = folded([...line.querySelectorAll("[title]")].map((name) => name.title).join(" "));
    line.hidden = !words.every((word) => names.includes(word));
  }
});

finish(document.body);
for (const button of document.querySelectorAll("[data-back]")) {
  button.hidden = history.length < 2;
  button.onclick = () => history.back();
}
