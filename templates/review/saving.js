const byId = (id) => document.getElementById(id);
const page = byId("marking");
const state = JSON.parse(page.dataset.state);
const blank = () => ({ points: null, ticked: [], adjustment: 0, comment: "", lines: {} });
let mark = { ...blank(), ...state.mark };

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const shown = (points) => String(Math.round(points * 1e4) / 1e4);

function parsePoints(text) {
  const plain = text.trim().replace(",", ".").replace(/^[−–]/, "-");
  return /^[+-]?(\d+\.?\d*|\.\d+)$/.test(plain) ? Number(plain) : NaN;
}

let queue = Promise.resolve();
let inFlight = 0;
let typingTimer;
let failure = "";
let isLeaving = false;
const unsaved = new Set();

async function post(kind, body) {
  let response;
  try {
    response = await fetch(`${page.dataset.address}/${kind}`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ members: state.members, seen: state.seen, ...body }),
    });
  } catch {
    throw new Error("The server does not answer. Start grader review again, and open its address in another tab.");
  }
  if (response.status === 403) throw new Error("Open the address that grader review printed in another tab.");
  const answer = await response.json().catch(() => ({ error: "The server failed." }));
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

// Runs `job` after those before it. Resolves to whether it worked.
function inTurn(job) {
  inFlight += 1;
  byId("status").textContent = "Saving…";
  queue = queue.then(job).then(
    () => !(failure = ""),
    (error) => !(failure = error.message),
  ).then((worked) => {
    inFlight -= 1;
    draw();
    return worked;
  });
  return queue;
}

function save(kind = "mark") {
  if (kind) unsaved.add(kind);
  clearTimeout(typingTimer);
  if (!unsaved.size) return queue;
  return inTurn(async () => {
    for (const waiting of [...unsaved]) {
      unsaved.delete(waiting);
      try {
        const body = waiting === "hint" ? { text: byId("hint").value } : { ...mark, digest: state.digest };
        Object.assign(state, await post(waiting, body));
        followRubric();
      } catch (error) {
        unsaved.add(waiting);
        throw error;
      }
    }
  });
}

function saveWhenTypingStops(kind = "mark") {
  unsaved.add(kind);
  byId("status").textContent = "…";
  clearTimeout(typingTimer);
  typingTimer = setTimeout(() => save(null), 600);
}

async function leaveFor(address) {
  document.activeElement.blur();
  // A key that is meant for the next answer must not change this one.
  isLeaving = true;
  save(null);
  while (inFlight) await queue;
  isLeaving = !unsaved.size && byId("points").reportValidity();
  if (!isLeaving) return;
  if (mark.points !== null) sessionStorage.setItem(page.dataset.question, JSON.stringify({ ...mark, lines: {} }));
  show(address);
}

addEventListener("beforeunload", (event) => {
  if (unsaved.size || inFlight) event.preventDefault();
}, { signal });
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  if (link && !link.target && !link.pathname.endsWith("/raw") && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    if (!isLeaving) leaveFor(link.href);
  }
}, { signal });
