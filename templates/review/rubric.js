const criterionForm = byId("criterion");
// The item in the form as it was when the form was opened, and the versions seen by then.
let edited = {};
let itemProblem = "";
// A switch of the start that waits for the marker's word, since it would move marks.
let startQuestion = null;

const signed = (points) => (points > 0 ? "+" : points < 0 ? "−" : "") + shown(Math.abs(points));

const clamped = (points) => Math.min(Math.max(points, 0), state.most);

function rubricTotal() {
  const ticked = state.rubric.filter((item) => mark.ticked.includes(item.id));
  return ticked.reduce((sum, item) => sum + item.points, state.start);
}

const isOffered = (id) => state.rubric.some((item) => item.id === id);

// The mark gets these points, whatever its items come to.
function adjustTo(points) {
  const isAdjusted = mark.ticked.length && points !== clamped(rubricTotal());
  Object.assign(mark, { points, adjustment: isAdjusted ? Number((points - rubricTotal()).toFixed(6)) : 0 });
}

// Items may have been changed or deleted since they were ticked.
function followRubric(keepsPoints) {
  if (!mark.ticked.length) return;
  mark.ticked = mark.ticked.filter(isOffered);
  if (keepsPoints) adjustTo(mark.points);
  else if (mark.ticked.length) mark.points = clamped(rubricTotal() + mark.adjustment);
  else Object.assign(mark, awardOf(null));
}

// A tick moves the points that are there, and unticking moves them back.
function toggle(id) {
  if (!mark.ticked.length && mark.points !== null) mark.adjustment = Number((mark.points - state.start).toFixed(6));
  mark.ticked = mark.ticked.includes(id) ? mark.ticked.filter((other) => other !== id) : [...mark.ticked, id];
  mark.points = mark.ticked.length || mark.adjustment ? clamped(rubricTotal() + mark.adjustment) : null;
  if (!mark.ticked.length) mark.adjustment = 0;
  change();
}

// An item keeps its key while the tab is open. A deleted item's key is the last to be used again.
function keyOf(id) {
  const name = `${page.dataset.question} keys`;
  const stored = JSON.parse(sessionStorage.getItem(name));
  const owners = stored?.some(isOffered) ? stored : [];
  const free = owners.length < 10 ? owners.length : owners.findIndex((other) => !isOffered(other));
  const index = owners.includes(id) ? owners.indexOf(id) : free;
  if (index < 0) return "";
  owners[index] = id;
  sessionStorage.setItem(name, JSON.stringify(owners));
  return String((index + 1) % 10);
}

function drawRubric() {
  const list = byId("rubric");
  const layout = JSON.stringify(state.rubric.map(({ uses, ...item }) => item));
  if (list.dataset.layout !== layout) {
    list.dataset.layout = layout;
    list.replaceChildren(...state.rubric.map(rubricRow));
  }
  state.rubric.forEach((item, index) => {
    const tick = list.children[index].firstChild;
    tick.setAttribute("aria-pressed", mark.ticked.includes(item.id));
    tick.title = `Given to ${item.uses}`;
  });
  byId("start").hidden = !state.rubric.length;
  byId("edit").hidden = !state.rubric.length || !criterionForm.hidden;
  if (!outbox.length) byId("start").value = state.start ? "1" : "0";
  byId("adjustment").hidden = !mark.adjustment;
  byId("adjustment").textContent = `${signed(mark.adjustment)} by hand, beside the rubric`;
}

function rubricRow(item) {
  const key = keyOf(item.id);
  const tick = element(
    "button", { className: "tick", onclick: () => toggle(item.id) },
    element("kbd", {}, key),
    element("strong", { className: item.points < 0 ? "loss" : "gain" }, signed(item.points)),
    element("span", {}, item.text, item.disputed ? " (sheets disagree: edit and save it)" : ""),
  );
  if (key) tick.dataset.key = key;
  const edit = element("button", { className: "plain edit", ariaLabel: `Edit “${item.text}”`, onclick: () => editCriterion(item.id) }, "Edit");
  return element("li", {}, tick, edit);
}

function editCriterion(id) {
  const item = state.rubric.find((one) => one.id === id);
  edited = { id, points: item ? shown(item.points) : "", text: item?.text ?? "", seen: state.seen };
  criterionForm.hidden = false;
  byId("add").hidden = byId("edit").hidden = true;
  byId("delete").hidden = !item;
  criterionForm.points.value = edited.points;
  criterionForm.points.placeholder = state.rubric.length && !state.start ? "+1" : "−1";
  criterionForm.text.value = edited.text;
  byId("criterion-help").textContent = item
    ? `A change rescores everyone who has this item: ${item.uses} so far.`
    : "−1 takes a point off, and +1 gives one. The item is ticked for this answer.";
  criterionForm.points.select();
}

const isItemTyped = () => Boolean(criterionForm) && !criterionForm.hidden
  && Boolean(itemProblem || ["points", "text"].some((name) => criterionForm[name].value !== edited[name]));

function closeCriterion() {
  document.activeElement.blur();
  criterionForm.hidden = true;
  byId("add").hidden = false;
  itemProblem = "";
  draw();
}

const typedItem = () => ({ points: criterionForm.points.value, text: criterionForm.text.value });

// It has the `change`, the form `before` and as `typed`, and the mark's `pointsBefore`.
const itemEdit = {
  kind: "rubric",
  type: "item",
  body() {
    return { ...this.change, seen: seenWithRubric(this.before.seen) };
  },
  saved({ id }) {
    // Points that were given while a new item waited to be saved stand.
    if (!this.before.id && (mark.ticked.length || mark.points === this.pointsBefore)) toggle(id);
  },
  // The form opens on the item as it is now, with only what this marker changed.
  refused({ error }) {
    if (isItemTyped()) return false;
    editCriterion(this.before.id);
    for (const name of ["points", "text"]) {
      if (this.typed[name] !== this.before[name] || !edited[name]) criterionForm[name].value = this.typed[name];
    }
    return (itemProblem = `Not saved. ${error} Look again, and save or cancel.`);
  },
};

function submitCriterion(deleted) {
  const points = parsePoints(criterionForm.points.value);
  criterionForm.points.setCustomValidity(Number.isNaN(points) ? "Type a number, like -1 or 0.5." : "");
  if (!criterionForm.reportValidity()) return;
  const typed = typedItem();
  const uses = state.rubric.find((item) => item.id === edited.id)?.uses;
  const change = { id: edited.id, points, text: typed.text, deleted, uses };
  enqueue({ ...itemEdit, change, typed, before: edited, pointsBefore: mark.points });
  closeCriterion();
  send();
}

// The server counts the marks that would move, and refuses unless that is none, or `moves`.
const startEdit = {
  kind: "rubric",
  type: "start",
  body() {
    return { id: "start", points: this.points, moves: this.moves, seen: seenWithRubric(this.seen) };
  },
  refused({ error, moves }) {
    if (!moves) return (failure = `Not saved. ${error}`);
    return (startQuestion = { text: error, points: this.points, moves });
  },
};

function switchStart(points, moves = 0) {
  startQuestion = null;
  enqueue({ ...startEdit, points, moves, seen: state.seen });
  send();
  draw();
}

const countOfMarks = (count) => `${count} mark${count === 1 ? "" : "s"}`;

if (criterionForm) {
  byId("add").onclick = () => editCriterion("");
  byId("edit").onclick = () => byId("rubric").querySelector(".edit").focus();
  byId("cancel").onclick = closeCriterion;
  byId("delete").onclick = () => {
    const uses = state.rubric.find((item) => item.id === edited.id)?.uses;
    const warning = `Delete this item from ${countOfMarks(uses)}? Answers with no other item become unmarked.`;
    if (!uses || confirm(warning)) submitCriterion(true);
  };
  byId("start").onchange = ({ target }) => {
    target.blur();
    switchStart(Number(target.value));
  };
  criterionForm.points.oninput = () => criterionForm.points.setCustomValidity("");
  criterionForm.points.onkeydown = (event) => {
    if (event.key === " " || (event.key === "Enter" && !criterionForm.text.value)) {
      event.preventDefault();
      criterionForm.text.focus();
    }
  };
  criterionForm.onsubmit = (event) => {
    event.preventDefault();
    submitCriterion(false);
  };
}
