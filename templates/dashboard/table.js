// The table of students, in the dashboard and the gradebook. The address holds the search (q), the
// filters (section, show, failed), the order (sort) and the number of rows, so that Back and reload
// keep them.
const section = document.getElementById("students");
const body = section.querySelector("tbody");
const scroller = section.querySelector(".scroll");
const search = section.querySelector("input");
const headings = [...section.querySelectorAll("thead th[data-name]")];
const [filter, shown, more] = ["filter", "shown", "more"].map((id) => document.getElementById(id));
const page = Number(section.dataset.page);
const collator = new Intl.Collator([], { numeric: true });
const sectionChoices = document.querySelectorAll("select[name=section]");

// `grader review` serves this page beside its own, where work is marked and settled.
if (location.protocol.startsWith("http")) {
  for (const element of document.querySelectorAll(".served, .on-disk")) element.hidden = !element.hidden;
}

const folded = (text) => text.normalize("NFKD").toLowerCase().replace(/[\p{M}'’ʼ]/gu, "")
  .replace(/[^ -~]/g, (letter) => plainLetters[letter] ?? letter);

const rows = Array.from(body.rows, (element) => {
  const remarks = Array.from(element.querySelectorAll(".tag, .remark"), (tag) => tag.textContent);
  const link = element.querySelector("th a");
  return {
    element,
    remarks,
    link,
    address: link?.getAttribute("href"),
    words: folded(element.dataset.search),
    sections: JSON.parse(element.dataset.sections ?? "[]"),
    // "knn.3" is the third check of knn; "knn.off_by_one=3" is a mistake that it shows.
    failed: new Map((element.dataset.failed ?? "").split(" ").map((entry) => {
      const [name, check = name.split(".").pop()] = entry.split("=");
      return [name, `#check-${name.split(".")[0]}-${check}`];
    })),
  };
});

const labelOf = (remark) => (remark === "nothing handed in" ? "absent" : remark);
const remarkButtons = [...new Set(rows.flatMap((row) => row.remarks))].sort().map((remark) => {
  const button = document.createElement("button");
  button.value = remark;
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

function matching(some, { q = "", show, failed }) {
  // Punctuation parts words, as in "Nguyen, Ana" or a pasted "Ana <mailto:ana@example.org>".
  const wanted = folded(q).replaceAll("mailto:", " ").split(/[\s,;<>()"“”]+/);
  const kept = some.filter((row) => (!show || row.remarks.includes(show)) && (!failed || row.failed.has(failed)));
  // Only a whole remark is found, or "Mark" would find everyone who is unmarked.
  const typed = q.trim().toLowerCase();
  const isRemarked = (row) => row.remarks.some((remark) => remark === typed || labelOf(remark) === typed);
  const having = (words) => kept.filter((row) => isRemarked(row) || words.every((word) => row.words.includes(word)));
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
  const chosen = rows.some((row) => row.sections.includes(now.section)) ? now.section : "";
  const inSection = rows.filter((row) => !chosen || row.sections.includes(chosen));
  const found = sorted(matching(inSection, now), now.sort ?? "student");
  const target = found.findIndex(({ element }) => element.id && `#${element.id}` === location.hash);
  const visible = found.slice(0, Math.max(Number(now.rows) || page, target + 1));
  for (const row of visible) {
    row.element.hidden = false;
    row.link?.setAttribute("href", row.address + (row.failed.get(now.failed) ?? ""));
  }
  body.replaceChildren(...visible.map((row) => row.element));
  shown.textContent = `Showing ${visible.length} of ${found.length}`;
  more.hidden = found.length === visible.length;
  if (search.value !== (now.q ?? "")) search.value = now.q ?? "";
  for (const button of remarkButtons) {
    const many = inSection.filter((row) => row.remarks.includes(button.value)).length;
    button.textContent = `${labelOf(button.value)} (${many})`;
    button.setAttribute("aria-pressed", button.value === now.show);
  }
  for (const choice of sectionChoices) choice.value = chosen;
  for (const part of document.querySelectorAll("#summary > [data-section]")) part.hidden = part.dataset.section !== chosen;
  scroller.style.setProperty("--headings", `${headings[0].offsetHeight}px`);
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
    location.replace(link.hash);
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
for (const choice of sectionChoices) choice.addEventListener("change", () => change({ section: choice.value }));
search.addEventListener("input", () => change({ q: search.value }));
more.addEventListener("click", () => change({ rows: 3 * body.rows.length }));
body.addEventListener("click", () => history.replaceState({ scrolled: scroller.scrollTop }, ""));
addEventListener("popstate", draw);

// A report has no script, so its link back is a bare #students. That opens the view last left.
const viewKey = `view of ${location.pathname.replace(/index\.html$/, "")}`;
try {
  const left = JSON.parse(sessionStorage.getItem(viewKey));
  if (left && !location.search && location.hash === "#students") {
    history.replaceState({ scrolled: left.scrolled }, "", `${left.query}#students`);
  }
  addEventListener("pagehide", () =>
    sessionStorage.setItem(viewKey, JSON.stringify({ query: location.search, scrolled: scroller.scrollTop })));
} catch {
  // The browser refuses storage, so only Back keeps the view.
}
draw();
scroller.scrollTop = history.state?.scrolled ?? 0;
