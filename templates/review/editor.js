const pointsField = byId("points");
const limit = () => state.most ?? state.lost;

// The field holds points that are not part of the mark yet.
let arePointsTyped = false;
// The marks in a conflict that was on the page when the marker went to type points.
let rivals = [];

// Saves the mark's points.
function change(areTyped = false) {
  arePointsTyped = false;
  pointsField.setCustomValidity("");
  rubricNews = pointsRefusal || rubricNews;
  pointsRefusal = "";
  enqueue({ ...markEdit, given: { seen: state.seen, areTyped } });
  send();
  draw();
}

function give(other) {
  Object.assign(mark, awardOf(other), { comment: other.comment, lines: { ...mark.lines, ...other.lines } });
  followRubric(false);
  change();
}

function giveOnly(points) {
  Object.assign(mark, awardOf({ points }));
  change();
}

function dropPoints() {
  pointsRefusal = "";
  Object.assign(mark, awardOf(state.mark));
  draw();
}

// The next edit replaces the marks in conflict. Every marker's comments stay, and appear on the page.
function overrule() {
  const others = state.marks.filter(({ version }) => !state.seen.includes(version) && !settled.includes(version));
  settled = state.versions;
  for (const { comment } of others) {
    const kept = mark.comment ? mark.comment.split("\n") : [];
    mark.comment = [...kept, ...comment.split("\n").filter((line) => line && !kept.includes(line))].join("\n");
  }
  Object.assign(mark.lines, state.lines);
}

function settleWith(other) {
  overrule();
  give({ ...awardOf(other), comment: mark.comment });
}

function choice(label, onclick, key) {
  const button = element("button", { onclick }, label, ...(key ? [" ", element("kbd", {}, key.toUpperCase())] : []));
  if (key) button.dataset.key = key;
  return button;
}

function described(other) {
  const items = state.rubric.filter((item) => other.ticked.includes(item.id)).map((item) => item.text);
  const parts = [other.points === null ? "" : shown(other.points), ...items, other.comment, ...Object.values(other.lines)];
  return `${other.marker}: ${parts.filter(Boolean).join(" · ") || "no points"}`;
}

function notice() {
  const box = (kind, text, ...buttons) => element("div", { className: `notice ${kind}` }, element("p", {}, text), ...buttons);
  if (failure && outbox.length) {
    const items = outbox.filter((edit) => edit.typed).map((edit) => ` The item “${edit.typed.text}” is waiting.`);
    // A reload brings a refused edit back, so there must be another way to be rid of it.
    const discard = outbox[0].request ? [] : [choice("Discard what is not saved", discardDraft)];
    return box("bad", `Not saved. ${failure}${items.join("")}`, choice("Try again", send), ...discard);
  }
  if (itemProblem) return box("bad", itemProblem);
  if (pointsField.validationMessage) return box("bad", `Not saved. ${pointsField.validationMessage}`);
  if (pointsRefusal) {
    const again = mark.points !== null && mark.points <= limit() ? [choice(`Give ${shown(mark.points)}`, () => change(true), "k")] : [];
    return box("bad", `Your points are not saved. ${pointsRefusal} Look again.`, ...again, choice("Drop my change", dropPoints));
  }
  if (hintRefusal) {
    const { text, versions } = state.hint;
    return box("bad", `Your hint is not saved. ${hintRefusal}`, choice("Keep that hint", () => settleHint(text, versions)),
      choice("Replace it with mine", () => settleHint(byId("hint").value, versions)));
  }
  if (failure) return box("bad", failure);
  if (startQuestion) {
    const { text, points, moves } = startQuestion;
    return box("bad", text, choice(`Rescore ${countOfMarks(moves)}`, () => switchStart(points, moves)),
      choice("Leave it as it is", () => { startQuestion = null; draw(); }));
  }
  if (state.apart.length) {
    const cause = `Conflict: another mark was given meanwhile to ${state.apart.length} of these answers.`;
    return box("bad", cause, element("a", { className: "button", href: state.apart[0] }, "Settle that apart"));
  }
  if (state.progress === "conflict") {
    const scored = state.marks.filter((other) => other.points !== null);
    const cause = scored.length > 1
      ? "Conflict: this answer has several marks, and none counts yet. Keep one, or type other points. All comments stay, for you to edit."
      : `This answer ${state.problem}. Correct the rubric, or keep:`;
    const usable = (scored.length ? scored : state.marks).map((other) => ({ ...other, points: other.points && Math.min(other.points, limit()) }));
    return box("bad", cause, ...usable.map((other) => choice(described(other), () => settleWith(other))));
  }
  const unseen = state.marks.filter((other) => !state.seen.includes(other.version));
  if (unseen.length || (mark.points !== null && !state.marks.length && !outbox.length)) {
    const news = unseen.length ? `This counts too, and was saved meanwhile. ${unseen.map(described).join("; ")}` : "Meanwhile somebody has unmarked this answer.";
    return box("warn", news, choice("Show the mark as it is now", () => leaveFor(location.href)));
  }
  if (state.progress === "changed") return box("warn", "The answer has changed since it was marked.", choice("Keep this mark", () => change(), "k"));
  const likeTwin = state.twin ? [choice(described(state.twin), () => give(state.twin), "k")] : [];
  if (mark.points === null && (state.is_owed || state.twin)) {
    const others = criterionForm ? "Others with the same answer are marked." : "Others that fail in the same way have credit.";
    return state.is_owed ? box("warn", `${others} This has no total until you give it some, or 0.`, ...likeTwin) : box("", others, ...likeTwin);
  }
  return rubricNews ? box("warn", rubricNews) : "";
}

function whatIsSaved() {
  if (state.marks.some((other) => other.points !== null)) return `Saved by ${[...new Set(state.marks.map((other) => other.marker))].join(", ")}`;
  if (state.is_owed) return "No credit yet";
  if (state.marks.some((other) => other.comment || Object.keys(other.lines).length)) return "Comment saved";
  return byId("hint")?.value ? "Hint saved" : "Unmarked";
}

function drawStatus() {
  const isStuck = arePointsTyped || hintRefusal || pointsRefusal || (outbox.length && failure && !sending);
  byId("status").textContent = isStuck ? "Not saved" : outbox.length ? "Saving…" : whatIsSaved();
  page.classList.toggle("marked", mark.points !== null && state.progress !== "conflict" && !isStuck);
  keepDraft();
}

function draw() {
  const isStillTyping = document.activeElement === pointsField && parsePoints(pointsField.value) === mark.points;
  if (!arePointsTyped && !isStillTyping) {
    pointsField.value = mark.points === null ? "" : shown(mark.points);
  }
  byId("most").textContent = `/ ${shown(limit())}`;
  const fresh = notice();
  if (byId("attention").textContent !== (fresh.textContent ?? "")) byId("attention").replaceChildren(...(fresh ? [fresh] : []));
  drawStatus();
  if (criterionForm) {
    drawRubric();
    Object.assign(byId("progress"), { max: state.tally.all, value: state.tally.marked ?? 0 });
    byId("tally").textContent = `${state.tally.marked ?? 0} of ${state.tally.all} marked`;
  }
  byId("repeat").hidden = !lastGiven;
  drawComments();
}

// An empty field unmarks the answer only when it is left: the marker may be about to type.
function takePoints(isDone) {
  if (!arePointsTyped) return;
  const points = parsePoints(pointsField.value);
  if (isDone && !pointsField.value.trim()) return giveOnly(null);
  if (!(points >= 0 && points <= limit())) {
    pointsField.setCustomValidity(`Give points from 0 to ${shown(limit())}.`);
    return draw();
  }
  if (state.progress === "conflict" && rivals.length && state.versions.every((version) => rivals.includes(version))) overrule();
  adjustTo(points);
  change(true);
}

pointsField.onfocus = () => {
  rivals = state.progress === "conflict" ? state.versions : [];
  pointsField.select();
};
pointsField.oninput = () => {
  arePointsTyped = true;
  pointsField.setCustomValidity("");
  whenTypingStops(() => {
    takePoints(false);
    send();
  });
};
pointsField.onblur = () => takePoints(true);
pointsField.onchange = () => {
  takePoints(true);
  pointsField.reportValidity();
};
if (criterionForm) {
  byId("full").onclick = () => giveOnly(state.most);
  byId("zero").onclick = () => giveOnly(0);
}
byId("clear").onclick = () => giveOnly(null);
byId("repeat").onclick = () => give(lastGiven);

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
    // Among the Edit buttons, an item's key edits it.
    if (target.matches(".edit") && control.matches(".tick")) control.nextSibling.click();
    else control.matches("input, textarea") ? control.focus() : control.click();
  }
}, { signal });

// What a marker folds away stays folded for the next answer.
for (const section of document.querySelectorAll("details[id]")) {
  section.open = JSON.parse(sessionStorage.getItem(section.id)) ?? section.open;
  section.firstElementChild.onclick = () => sessionStorage.setItem(section.id, !section.open);
}
