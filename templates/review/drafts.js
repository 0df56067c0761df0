// This page's draft, as unsaved.js stores it.
// A page that takes a draft up has seen what the draft's page had seen, and no more.
const pageAddress = page.dataset.address + location.search;
const shownMembers = JSON.stringify(state.members);
const isRegrouped = () => JSON.stringify(state.members) !== shownMembers;
const owner = crypto.getRandomValues(new Uint32Array(2)).join("-");
const claimedDraft = unsaved.claimed(pageAddress, state.digest);
const draftKey = claimedDraft?.key ?? unsaved.prefix + owner;
let isDiscarded = false;

function keepDraft() {
  if (signal.aborted || isDiscarded) return;
  if (!hasUnsavedWork()) return localStorage.removeItem(draftKey);
  unsaved.keep(draftKey, {
    owner, address: pageAddress, digest: state.digest,
    title: document.querySelector("h1").textContent,
    summary: draftInWords(),
    state: { members: state.members, seen: state.seen, mark: state.mark },
    mark, outbox, settled, replacedHints, pointsRefusal, hintRefusal, itemProblem,
    points: arePointsTyped ? pointsField.value : "",
    hint: byId("hint")?.value,
    item: isItemTyped() ? { edited, typed: typedItem() } : null,
  });
}

function draftInWords() {
  const items = [...outbox.map((edit) => edit.typed), isItemTyped() && typedItem()].filter(Boolean);
  const texts = [described({ ...mark, marker: byId("marker").value }), arePointsTyped && pointsField.value, byId("hint")?.value];
  return [...texts, ...items.map(({ points, text }) => `${points} ${text}`)].filter(Boolean).join(" · ");
}

function restoreDraft(draft) {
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

function reloadWithoutDraft() {
  isDiscarded = true;
  location.reload();
}

function discardDraft() {
  localStorage.removeItem(draftKey);
  reloadWithoutDraft();
}

// If another tab takes this draft up, that tab saves it. If it discards it, this tab writes it again.
addEventListener("storage", ({ key, newValue }) => {
  if (key !== draftKey) return;
  if (newValue) reloadWithoutDraft();
  else keepDraft();
}, { signal });
// A draft stays with its marker when another one types their name.
document.addEventListener("input", ({ target }) => target !== byId("marker") && keepDraft(), { signal });
