const section = document.getElementById("students");
const body = section.querySelector("tbody");
const search = section.querySelector("input");
const [filter, shown, more] = ["filter", "shown", "more"].map((id) => document.getElementById(id));
const page = Number(section.dataset.page);
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const rows = Array.from(body.rows, (element) => {
  const words = Array.from(element.querySelectorAll("th, .words"), (cell) => cell.textContent);
  return { element, words: folded([...words, element.dataset.email].join(" ")) };
});
let limit = page;
let mistake = null;

function draw(howMany = page) {
  limit = howMany;
  const wanted = folded(search.value).split(/\s+/);
  const matching = rows.filter(({ element, words }) =>
    wanted.every((word) => words.includes(word)) &&
    (!mistake || element.dataset.mistakes.split(" ").includes(mistake)));
  const visible = document.createDocumentFragment();
  for (const { element } of matching.slice(0, limit)) {
    element.hidden = false;
    visible.append(element);
  }
  shown.textContent = `Showing ${visible.childElementCount} of ${matching.length}`;
  body.replaceChildren(visible);
  more.hidden = matching.length <= limit;
  filter.hidden = !mistake;
}

function sortBy(heading) {
  const direction = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  section.querySelector("[aria-sort]").removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
  const numbers = "numbers" in heading.dataset;
  const compare = numbers ? (a, b) => a - b : new Intl.Collator([], { numeric: true }).compare;
  for (const row of rows) {
    const text = row.element.cells[heading.cellIndex].textContent.trim();
    row.key = numbers ? parseFloat(text) : text;
    row.blank = row.key === "" || Number.isNaN(row.key);
  }
  // Cells with nothing in them go last in both directions: not graded is not the lowest score.
  rows.sort((a, b) => (a.blank || b.blank ? a.blank - b.blank : direction * compare(a.key, b.key)));
  draw();
}

for (const heading of section.querySelectorAll("thead th")) {
  heading.addEventListener("click", () => sortBy(heading));
}
for (const button of document.querySelectorAll("[data-mistake]")) {
  button.addEventListener("click", () => {
    mistake = button.dataset.mistake;
    filter.textContent = `${button.dataset.label} ×`;
    search.value = "";
    draw();
    section.scrollIntoView();
  });
}
filter.addEventListener("click", () => {
  mistake = null;
  draw();
});
search.addEventListener("input", () => draw());
more.addEventListener("click", () => draw(limit * 3));
draw();
