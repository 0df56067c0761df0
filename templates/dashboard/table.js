// The address holds the search (q), the filters (show, failed), the order (sort) and the number of
// rows, so that Back and reload keep them.
const section = document.getElementById("students");
const body = section.querySelector("tbody");
const scroller = section.querySelector(".scroll");
const search = section.querySelector("input");
const headings = [...section.querySelectorAll("thead th")];
const [filter, shown, more] = ["filter", "shown", "more"].map((id) => document.getElementById(id));
const page = Number(section.dataset.page);
const collator = new Intl.Collator([], { numeric: true });

const folded = (text) => text.normalize("NFKD").toLowerCase().replace(/[\p{M}'’ʼ]/gu, "")
  .replace(/[^ -~]/g, (letter) => plainLetters[letter] ?? letter);

const rows = Array.from(body.rows, (element) => {
  const remarks = Array.from(element.querySelectorAll(".tag"), (tag) => tag.textContent);
  const link = element.querySelector("a");
  return {
    element,
    remarks,
    link,
    address: link.getAttribute("href"),
    words: folded([element.dataset.search, ...remarks].join(" ")),
    // "knn.3" is the third check of knn; "knn.off_by_one=3" is a mistake that it shows.
    failed: new Map(element.dataset.failed.split(" ").map((entry) => {
      const [name, check = name.split(".").pop()] = entry.split("=");
      return [name, `#check-${name.split(".")[0]}-${check}`];
    })),
  };
});

const remarkButtons = [...new Set(rows.flatMap((row) => row.remarks))].sort().map((remark) => {
  const button = document.createElement("button");
  const name = remark === "nothing handed in" ? "absent" : remark;
  button.value = remark;
  button.textContent = `${name} (${rows.filter((row) => row.remarks.includes(remark)).length})`;
  button.addEventListener("click", () => change({ show: state().get("show") === remark ? "" : remark }));
  return button;
});
document.getElementById("remarks").append(...remarkButtons);

function state() {
  return new URLSearchParams(location.search);
}

function change(changes) {
  const address = new URL(location);
  for (const [name, value] of Object.entries({ rows: "", ...changes })) {
    if (value) address.searchParams.set(name, value);
    else address.searchParams.delete(name);
  }
  history.replaceState(null, "", address);
  draw();
}

function matching({ q = "", show, failed }) {
  // Punctuation parts words, as in "Nguyen, Ana" or a pasted "Ana <mailto:ana@example.org>".
  const wanted = folded(q).replaceAll("mailto:", " ").split(/[\s,;<>()"“”]+/);
  const kept = rows.filter((row) => (!show || row.remarks.includes(show)) && (!failed || row.failed.has(failed)));
  const having = (words) => kept.filter((row) => words.every((word) => row.words.includes(word)));
  // A mail program may spell the name another way than the roster, so the address decides.
  const addresses = wanted.filter((word) => /.@./.test(word));
  return having(addresses.length ? addresses : wanted);
}

function sorted(some, order) {
  const direction = order.startsWith("-") ? -1 : 1;
  const heading = headings.find((one) => one.dataset.name === order.replace(/^-/, "")) ?? headings[0];
  for (const one of headings) one.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
  const numbers = "numbers" in heading.dataset;
  const compare = numbers ? (a, b) => a - b : collator.compare;
  for (const row of some) {
    const text = row.element.cells[heading.cellIndex].textContent.trim();
    row.key = numbers ? parseFloat(text) : text;
    row.blank = row.key === "" || Number.isNaN(row.key);
  }
  // Cells with nothing in them go last in both directions: not graded is not the lowest score.
  return some.sort((a, b) => (a.blank || b.blank ? a.blank - b.blank : direction * compare(a.key, b.key)));
}

function draw() {
  const now = Object.fromEntries(state());
  const found = sorted(matching(now), now.sort ?? "student");
  const visible = found.slice(0, Number(now.rows) || page);
  for (const row of visible) {
    row.element.hidden = false;
    row.link.setAttribute("href", row.address + (row.failed.get(now.failed) ?? ""));
  }
  body.replaceChildren(...visible.map((row) => row.element));
  shown.textContent = `Showing ${visible.length} of ${found.length}`;
  more.hidden = found.length === visible.length;
  if (search.value !== (now.q ?? "")) search.value = now.q ?? "";
  for (const button of remarkButtons) button.setAttribute("aria-pressed", button.value === now.show);
  const source = filterLinks.find((link) => new URL(link.href).searchParams.get("failed") === now.failed);
  filter.hidden = !now.failed;
  filter.textContent = `${source?.dataset.label ?? now.failed} ×`;
}

const filterLinks = [...document.querySelectorAll("a[href^='?']")];
for (const link of filterLinks) {
  link.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    history.pushState(null, "", link.href);
    draw();
    section.scrollIntoView();
    scroller.focus({ preventScroll: true });
  });
}
for (const heading of headings) {
  heading.addEventListener("click", () =>
    change({ sort: (heading.getAttribute("aria-sort") === "ascending" ? "-" : "") + heading.dataset.name }));
}
filter.addEventListener("click", () => {
  change({ failed: "" });
  search.focus();
});
search.addEventListener("input", () => change({ q: search.value }));
more.addEventListener("click", () => change({ rows: 3 * body.rows.length }));
body.addEventListener("click", () => history.replaceState({ scrolled: scroller.scrollTop }, ""));
addEventListener("popstate", draw);
draw();
scroller.scrollTop = history.state?.scrolled ?? 0;

// `grader review` serves this page beside its own, where work is marked and settled.
if (location.protocol.startsWith("http")) {
  for (const element of document.querySelectorAll(".served, .on-disk")) element.hidden = !element.hidden;
}
