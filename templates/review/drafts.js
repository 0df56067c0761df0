// What is not saved is kept in the tab, under the page's address, the marker and the answer's digest.
// A page that takes a draft up has seen what the draft's page had seen, and no more.
const draftsHere = () => `draft ${JSON.stringify([pageAddress, byId("marker").value.trim()])} `;
const pageAddress = page.dataset.address + location.search;
const shownMembers = JSON.stringify(state.members);
const isRegrouped = () => JSON.stringify(state.members) !== shownMembers;
let draftKey = draftsHere() + state.digest;
let isDiscarded = false;

function keepDraft() {
  if (signal.aborted) return;
  sessionStorage.removeItem(draftKey);
  if (isDiscarded || !hasUnsavedWork()) return;
  draftKey = draftsHere() + state.digest;
  const draft = {
    state: { members: state.members, seen: state.seen, mark: state.mark },
    mark, outbox, settled, replacedHints, pointsRefusal, hintRefusal, itemProblem,
    points: arePointsTyped ? pointsField.value : "",
    hint: byId("hint")?.value,
    item: isItemTyped() ? { edited, typed: typedItem() } : null,
  };
  try {
    sessionStorage.setItem(draftKey, JSON.stringify(draft));
  } catch {
    // The storage is full. The page still holds the edits, and warns before it is left.
  }
}

function restoreDraft() {
  const draft = JSON.parse(sessionStorage.getItem(draftKey));
  if (!draft) return;
  Object.assign(state, draft.state);
  Object.assign(mark, draft.mark);
  ({ settled, replacedHints, pointsRefusal, hintRefusal, itemProblem } = draft);
  const types = { mark: markEdit, hint: hintEdit, item: itemEdit, start: startEdit };
  outbox.push(...draft.outbox.map((edit) => ({ ...types[edit.type], ...edit })));
  if (byId("hint") && draft.hint !== undefined) byId("hint").value = draft.hint;
  if (draft.item) {
    editCriterion(draft.item.edited.id);
    edited = draft.item.edited;
    for (const name of ["points", "text"]) criterionForm[name].value = draft.item.typed[name];
    criterionForm.text.focus();
  }
  if (draft.points) {
    pointsField.value = draft.points;
    arePointsTyped = true;
    takePoints(false);
  }
  send();
}

function discardDraft() {
  isDiscarded = true;
  keepDraft();
  location.reload();
}

// A draft for an answer that was since handed in again is only shown.
function strandedDraft() {
  const key = Object.keys(sessionStorage).find((one) => one.startsWith(draftsHere()) && one !== draftsHere() + state.digest);
  if (!key) return null;
  const draft = JSON.parse(sessionStorage.getItem(key));
  const items = [...draft.outbox, draft.item ?? {}].filter((one) => one.typed).map(({ typed }) => `${typed.points} ${typed.text}`);
  const texts = [described({ ...draft.mark, marker: byId("marker").value }), draft.points, draft.hint, ...items];
  return { key, text: texts.filter(Boolean).join(" · ") };
}

document.addEventListener("input", keepDraft, { signal });
