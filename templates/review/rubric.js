const criterionForm = byId("criterion");
let editedId = "";

const signed = (points) => (points > 0 ? "+" : points < 0 ? "−" : "") + shown(Math.abs(points));

function rubricTotal() {
  const ticked = state.rubric.filter((item) => mark.ticked.includes(item.id));
  return ticked.reduce((sum, item) => sum + item.points, state.start);
}

function rescore() {
  if (!mark.ticked.length) mark.adjustment = 0;
  const total = rubricTotal() + mark.adjustment;
  mark.points = mark.ticked.length ? Math.min(Math.max(total, 0), state.most) : null;
}

// Another marker may have changed or deleted an item.
function followRubric() {
  if (!mark.ticked.length) return;
  mark.ticked = mark.ticked.filter((id) => state.rubric.some((item) => item.id === id));
  rescore();
}

function toggle(id) {
  mark.ticked = mark.ticked.includes(id) ? mark.ticked.filter((other) => other !== id) : [...mark.ticked, id];
  rescore();
  change();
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
  byId("start").value = state.start ? "1" : "0";
  byId("adjustment").hidden = !mark.adjustment;
  byId("adjustment").textContent = `${signed(mark.adjustment)} by hand, beside the rubric`;
}

function rubricRow(item, index) {
  const key = index < 10 ? String((index + 1) % 10) : "";
  const tick = element(
    "button", { className: "tick", onclick: () => toggle(item.id) },
    element("kbd", {}, key),
    element("strong", { className: item.points < 0 ? "loss" : "gain" }, signed(item.points)),
    element("span", {}, item.text, item.disputed ? " (sheets disagree: edit and save it)" : ""),
  );
  if (key) tick.dataset.key = key;
  const edit = element("button", { className: "plain", ariaLabel: `Edit “${item.text}”`, onclick: () => editCriterion(item.id) }, "Edit");
  return element("li", {}, tick, edit);
}

function editCriterion(id) {
  const item = state.rubric.find((one) => one.id === id);
  editedId = id;
  criterionForm.hidden = false;
  byId("add").hidden = true;
  byId("delete").hidden = !item;
  criterionForm.points.value = item ? shown(item.points) : "";
  criterionForm.points.placeholder = state.rubric.length && !state.start ? "+1" : "−1";
  criterionForm.text.value = item ? item.text : "";
  byId("criterion-help").textContent = item
    ? `A change rescores everyone who has this item: ${item.uses} so far.`
    : "−1 takes a point off, and +1 gives one. The item is ticked for this answer.";
  criterionForm.points.select();
}

function closeCriterion() {
  document.activeElement.blur();
  criterionForm.hidden = true;
  byId("add").hidden = false;
}

function changeRubric(body) {
  save(null);
  return inTurn(async () => {
    const { id, seen, ...fresh } = await post("rubric", body);
    Object.assign(state, fresh);
    followRubric();
    if (!body.id) toggle(id);
  });
}

function submitCriterion(deleted) {
  const points = parsePoints(criterionForm.points.value);
  criterionForm.points.setCustomValidity(Number.isNaN(points) ? "Type a number, like -1 or 0.5." : "");
  if (!criterionForm.reportValidity()) return;
  const id = editedId;
  const text = criterionForm.text.value;
  closeCriterion();
  changeRubric({ id, points, text, deleted }).then((worked) => {
    criterionForm.hidden = criterionForm.hidden && worked;
  });
}

if (criterionForm) {
  byId("add").onclick = () => editCriterion("");
  byId("cancel").onclick = closeCriterion;
  byId("delete").onclick = () => {
    const { uses } = state.rubric.find((item) => item.id === editedId);
    const warning = `Delete this item from ${uses} marks? Answers with no other item become unmarked.`;
    if (!uses || confirm(warning)) submitCriterion(true);
  };
  byId("start").onchange = ({ target }) => {
    changeRubric({ id: "start", points: Number(target.value) });
    target.blur();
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
