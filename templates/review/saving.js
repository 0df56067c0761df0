const page = byId("marking");
const state = JSON.parse(page.dataset.state);
const awardOf = (other) => ({ points: other?.points ?? null, ticked: other?.ticked ?? [], adjustment: other?.adjustment ?? 0 });
const mark = { ...awardOf(state.mark), comment: state.mark?.comment ?? "", lines: { ...state.mark?.lines } };

const shown = (points) => String(Math.round(points * 1e4) / 1e4);

function parsePoints(text) {
  const plain = text.trim().replace(",", ".").replace(/^[−–]/, "-");
  return /^[+-]?(\d+\.?\d*|\.\d+)$/.test(plain) ? Number(plain) : NaN;
}

const PATIENCE = 20_000;
const NO_ANSWER = "The server does not answer. Once it runs again, open its link in another tab.";
// The edits that the server has not confirmed, oldest first. Each has a `kind`, and a `body()`
// that is read when its turn comes. It may have `saved(reply)`, and `refused(reply)`, which
// says whether the page has taken the edit back. Otherwise a refused edit stays here.
// Those methods come from its `type`, and the rest is plain data, so that a draft can hold it.
const outbox = [];
let sending = null;
let typingTimer;
let failure = "";
let isLeaving = false;

// Throws if it is not known whether the edit was saved.
async function post({ kind, request }) {
  const headers = { "Content-Type": "application/json" };
  const options = { method: "POST", headers, body: request, signal: AbortSignal.timeout(PATIENCE) };
  const response = await fetch(`${page.dataset.address}/${kind}`, options).catch(() => null);
  if (!response) throw new Error(NO_ANSWER);
  if ([401, 403].includes(response.status)) throw new Error("You are signed out. Open your link to this server in another tab.");
  const reply = await response.json().catch(() => null);
  if (!reply || response.status >= 500) throw new Error(reply?.error ?? "The server failed.");
  return reply;
}

// An edit that got no reply is sent again unchanged, so that the server knows it for a repeat.
async function emptyOutbox() {
  failure = "";
  while (outbox.length) {
    const edit = outbox[0];
    edit.request ??= JSON.stringify({ members: state.members, seen: state.seen, ...edit.body(), marker: edit.marker });
    keepDraft();
    const { error, id, moves, ...fresh } = await post(edit);
    Object.assign(state, fresh);
    if (error && !edit.refused?.({ error, moves, ...fresh })) {
      edit.request = null;
      throw new Error(error);
    }
    outbox.shift();
    showSavedPoints();
    if (!error) edit.saved?.({ id });
  }
}

function send() {
  clearTimeout(typingTimer);
  sending ??= Promise.resolve().then(emptyOutbox).catch((error) => { failure = error.message; }).then(() => {
    sending = null;
    draw();
    // A draft was for the answers that its own page stood for.
    if (isRegrouped() && !hasUnsavedWork() && !isLeaving) leaveFor(location.href);
  });
  drawStatus();
  return sending;
}

// The mark and the hint are sent whole, so one waiting edit covers all changes since the last.
function enqueue(edit) {
  const last = outbox.at(-1);
  const covered = last && !last.request && last.kind === edit.kind && edit.kind !== "rubric" && outbox.pop();
  outbox.push({ ...covered, ...edit, marker: byId("marker").value });
}

// `then` is what the page had seen when the marker acted. Of the rubric, only that counts as seen.
function seenWithRubric(then) {
  const isRubric = (version) => version.startsWith("r");
  return [...state.seen.filter((version) => !isRubric(version)), ...then.filter(isRubric)];
}

function whenTypingStops(action = send) {
  clearTimeout(typingTimer);
  typingTimer = setTimeout(action, 600);
  drawStatus();
}

// What S repeats. It is read once, so that S still works after another key on this page.
const lastGiven = JSON.parse(sessionStorage.getItem(page.dataset.question));
// The marks in a conflict that the marker has chosen between.
let settled = [];

// Why the points on the page were not saved, and that cause once the marker has answered it.
let pointsRefusal = "";
let rubricNews = "";

const commentsOf = (other) => JSON.stringify([other?.comment ?? "", other?.lines ?? {}]);

// An edit that gives points has `given`: what the page had seen, and whether they were typed.
const markEdit = {
  kind: "mark",
  type: "mark",
  body() {
    const seen = [...seenWithRubric(this.given?.seen ?? state.seen), ...settled];
    return { ...mark, digest: state.digest, only_comments: !this.given, seen };
  },
  saved() {
    if (state.mark && state.mark.points !== null) {
      sessionStorage.setItem(page.dataset.question, JSON.stringify({ ...awardOf(state.mark), comment: state.mark.comment }));
    }
  },
  // The rubric has changed. The points wait for the marker's word, and the comments are saved.
  refused({ error, rubric }) {
    if (!rubric) return false;
    const { areTyped } = outbox.findLast((edit) => edit.given).given;
    followRubric(areTyped);
    for (const edit of outbox) delete edit.given;
    if (commentsOf(mark) !== commentsOf(state.mark)) enqueue(markEdit);
    return (pointsRefusal = error);
  },
};

// With no points waiting to be saved, the server knows best what they come to.
function showSavedPoints() {
  if (state.marks.length && !pointsRefusal && !outbox.some((edit) => edit.given)) Object.assign(mark, awardOf(state.mark));
}

document.addEventListener("beforereply", ({ detail }) => {
  detail.isSaved = send().then(() => !hasUnsavedWork());
}, { signal });

const hasUnsavedWork = () => outbox.length || arePointsTyped || isItemTyped() || hintRefusal || pointsRefusal;

async function leaveFor(address) {
  document.activeElement.blur();
  // A key that is meant for the next answer must not change this one.
  isLeaving = true;
  const wasAsked = startQuestion;
  await send();
  if (!hasUnsavedWork() && !(startQuestion && !wasAsked)) {
    if (await show(address) !== false) return;
    failure = NO_ANSWER;
  } else if (arePointsTyped) byId("points").reportValidity();
  else if (isItemTyped()) {
    itemProblem ||= "Save or cancel this rubric item first.";
    criterionForm.text.focus();
  }
  isLeaving = false;
  draw();
  byId("attention").scrollIntoView({ block: "nearest" });
}

addEventListener("beforeunload", (event) => hasUnsavedWork() && !isDiscarded && event.preventDefault(), { signal });
addEventListener("focus", () => outbox.length && send(), { signal });
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  if (link && !link.target && !link.pathname.endsWith("/raw") && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    if (!isLeaving) leaveFor(link.href);
  }
}, { signal });
