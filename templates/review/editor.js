const pointsField = byId("points");
const limit = state.most ?? state.lost;

function change() {
  pointsField.setCustomValidity("");
  draw();
  save();
}

function give(other) {
  const { points, ticked, adjustment, comment } = other;
  mark = { points, ticked, adjustment, comment, lines: { ...mark.lines, ...other.lines } };
  followRubric();
  change();
}

function giveOnly(points) {
  Object.assign(mark, { points, ticked: [], adjustment: 0 });
  change();
}

function settleWith(other) {
  state.seen = state.versions;
  mark.lines = {};
  give(other);
}

function choice(label, onclick, key) {
  const button = element("button", { onclick }, label, ...(key ? [" ", element("kbd", {}, key.toUpperCase())] : []));
  if (key) button.dataset.key = key;
  return button;
}

function described(other) {
  const items = state.rubric.filter((item) => other.ticked.includes(item.id)).map((item) => item.text);
  return [`${other.marker}: ${other.shown}`, ...items, other.comment].filter(Boolean).join(" · ");
}

function notice() {
  const box = (kind, text, ...buttons) => element("div", { className: `notice ${kind}` }, element("p", {}, text), ...buttons);
  if (failure) return box("bad", `Not saved. ${failure}`, ...(unsaved.size ? [choice("Try again", () => save(null))] : []));
  if (state.progress === "conflict") {
    const cause = state.marks.length > 1 ? "Conflict: this answer has several marks, and none counts yet. Keep one:" : `This answer ${state.problem}. Correct the rubric, or keep:`;
    const usable = state.marks.map((other) => ({ ...other, points: other.points && Math.min(other.points, limit) }));
    return box("bad", cause, ...usable.map((other) => choice(described({ ...other, shown: shown(other.points) }), () => settleWith(other))));
  }
  if (state.progress === "changed") return box("warn", "The answer has changed since it was marked.", choice("Keep this mark", change, "k"));
  if (state.twin && mark.points === null) return box("", "Others with the same answer are marked.", choice(described(state.twin), () => give(state.twin), "k"));
  return "";
}

function draw() {
  if (document.activeElement !== pointsField && pointsField.validity.valid) {
    pointsField.value = mark.points === null ? "" : shown(mark.points);
  }
  page.classList.toggle("marked", mark.points !== null && state.progress !== "conflict" && !failure);
  const fresh = notice();
  if (byId("attention").textContent !== (fresh.textContent ?? "")) byId("attention").replaceChildren(...(fresh ? [fresh] : []));
  if (!inFlight && !unsaved.size) {
    const markers = [...new Set(state.marks.map((other) => other.marker))].join(", ");
    byId("status").textContent = markers ? `Saved by ${markers}` : byId("hint")?.value ? "Saved" : "Unmarked";
  } else if (!inFlight && failure) byId("status").textContent = "Not saved";
  if (criterionForm) {
    drawRubric();
    Object.assign(byId("progress"), { max: state.tally.all, value: state.tally.marked ?? 0 });
    byId("tally").textContent = `${state.tally.marked ?? 0} of ${state.tally.all} marked`;
  }
  byId("repeat").hidden = !sessionStorage.getItem(page.dataset.question);
  drawComments();
}

pointsField.onfocus = () => pointsField.select();
pointsField.oninput = () => pointsField.setCustomValidity("");
pointsField.onchange = () => {
  if (!pointsField.value.trim()) return giveOnly(null);
  const points = parsePoints(pointsField.value);
  if (!(points >= 0 && points <= limit)) {
    pointsField.setCustomValidity(`Give points from 0 to ${shown(limit)}.`);
    return pointsField.reportValidity();
  }
  mark.points = points;
  mark.adjustment = mark.ticked.length ? Number((points - rubricTotal()).toFixed(6)) : 0;
  change();
};
if (criterionForm) {
  byId("full").onclick = () => giveOnly(state.most);
  byId("zero").onclick = () => giveOnly(0);
}
byId("clear").onclick = () => giveOnly(null);
byId("repeat").onclick = () => give(JSON.parse(sessionStorage.getItem(page.dataset.question)));

document.addEventListener("keydown", (event) => {
  const { target } = event;
  const isTyping = target.matches("input, textarea, select");
  if (event.isComposing || isLeaving) return;
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && !target.form) {
    event.preventDefault();
    document.querySelector('[data-key="n"]').click();
  } else if (event.key === "Escape" || (event.key === "Enter" && target.matches("input") && !target.form)) {
    target.form && target.form === criterionForm ? closeCriterion() : target.blur();
  } else if (!isTyping && !(event.ctrlKey || event.metaKey || event.altKey || event.repeat)) {
    // On some keyboards the digits need Shift.
    const key = /^Digit\d$/.test(event.code) ? event.code.at(-1) : event.key.toLowerCase();
    const control = [...page.querySelectorAll("[data-key]")].find((one) => one.dataset.key === key && !one.hidden);
    if (!control) return;
    event.preventDefault();
    control.matches("input, textarea") ? control.focus() : control.click();
  }
}, { signal });

// What a marker folds away stays folded for the next answer.
for (const section of document.querySelectorAll("details[id]")) {
  section.open = JSON.parse(sessionStorage.getItem(section.id)) ?? section.open;
  section.firstElementChild.onclick = () => sessionStorage.setItem(section.id, !section.open);
}
draw();
