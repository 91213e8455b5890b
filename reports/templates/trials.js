// Lists the trials that the address names, as in #trials&agent=a&figure=hint_rate. All text goes in as text.
const AT_ONCE = 50;
const data = JSON.parse(document.getElementById("listing").textContent);
const section = document.getElementById("trials");
let waiting = [];

function add(parent, tag, text) {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text ?? "";
  return element;
}

function addRow(body, titles, [trial, isMarked]) {
  const [task, agent, attempt, result, reason, cost, time] = data.cells.map(column => column[trial]);
  const row = add(body, "tr");
  const name = add(add(row, "th", isMarked ? "● " : ""), data.pages[trial] ? "a" : "bdi", task);
  if (data.pages[trial]) name.href = data.pages[trial];
  [agent, attempt, result, cost, time].forEach((text, at) => (add(row, "td", text).dataset.title = titles[at + 1]));
  add(row.cells[3], "small", reason);
}

function showMore() {
  const titles = [...section.querySelectorAll("thead th")].map(heading => heading.textContent);
  for (const each of waiting.splice(0, AT_ONCE)) addRow(section.querySelector("tbody"), titles, each);
  section.querySelector("button").hidden = !waiting.length;
}

function list(address) {
  const wanted = new URLSearchParams(address);
  const facets = [...wanted].filter(([name]) => Object.hasOwn(data.facets, name));
  const trials = [...data.pages.keys()].filter(trial =>
    facets.every(([name, word]) => data.facets[name].values[data.facets[name].of[trial]].includes(word)));
  const [figure, steps] = [wanted.get("figure"), wanted.get("steps")];
  const marks = Object.hasOwn(data.marks, figure) && data.marks[figure];
  const isMarked = trial => marks && marks[trial] === "1" && (steps === null || data.steps[trial] <= Number(steps));
  const marked = trials.filter(isMarked);
  waiting = [...marked.map(trial => [trial, true]), ...trials.filter(it => !isMarked(it)).map(trial => [trial, false])];

  const isSample = data.pages.length < data.total;
  const among = facets.map(([name, word]) => `${name.replace("_", " ")} ${word || "(none)"}`).join(", ");
  const about = document.getElementById("about");
  about.textContent = `${trials.length.toLocaleString("en")} ${isSample ? "sampled " : ""}trial${trials.length === 1 ? "" : "s"}`;
  about.append(among ? ` of ${among}. ` : ". ");
  const within = steps === null ? "" : ` within ${steps} steps`;
  if (marks) about.append(`● marks the ${marked.length.toLocaleString("en")} counted in “${data.titles[figure]}”${within}. `);
  if (among) add(about, "a", "Show all.").href = "#trials";
  const sample = document.getElementById("sample");
  sample.hidden = !isSample;
  sample.querySelector("a").hash = address;
  section.querySelector("tbody").replaceChildren();
  showMore();
}

function follow() {
  if (!location.hash.startsWith("#trials")) return;
  list(location.hash.slice(1));
  section.scrollIntoView();
}

if (section) {
  section.querySelector("button").addEventListener("click", showMore);
  addEventListener("hashchange", follow);
  // A link to the address that is already showing changes nothing, but should still lead here.
  addEventListener("click", event => event.target.hash === location.hash && follow());
  list("trials");
  follow();
}
