// The assignment's page: choosing files, handing them in, and waiting for the report.
const say = (text) => byId("progress").textContent !== text && byId("progress").replaceChildren(text);
let awaited = null;

async function awaitReport(status, address, { announce = "" } = {}) {
  const mine = awaited = {}, isWanted = () => awaited === mine;
  for (let seconds = .7; isWanted(); seconds = 2) {
    const pause = sleep(seconds);
    const response = await fetch(`${status}?wait=${seconds}`).catch(() => null);
    const reply = await response?.json().catch(() => null);
    if (!isWanted()) return;
    if (reply?.status === "done" && await refresh(address, isWanted)) {
      say(announce);
      // Leave the keyboard with whoever is already preparing the next attempt.
      if (!document.activeElement.matches("textarea, input")) byId("attempt-title").focus();
      return;
    }
    if (response?.status >= 400 && response.status < 500) return say(`It is handed in. ${reply?.error ?? "Reload the page."}`);
    say(reply?.message ?? "It is handed in. The server does not answer just now, and the report appears when it does.");
    if (seconds < 1) await refresh(address, isWanted);
    await pause;
  }
}
const awaitShown = () => byId("attempt")?.dataset.waiting && awaitReport(byId("attempt").dataset.waiting, location.href);
awaitShown();

// A teammate, or another tab, may have handed in meanwhile.
addEventListener("focus", async () => {
  const count = (page) => page.getElementById("attempt")?.dataset.attempts;
  if (byId("attempt") && await refresh(location.href, (next) => count(next) !== count(document))) awaitShown();
});

function setUpHandIn(form) {
  const chosen = new Map(), button = form.querySelector("button.primary"), refusal = byId("refusal");
  let accepted = [];

  // Pasted code survives a reload. The form's address names the assignment and the person.
  const pasted = [...form.querySelectorAll("textarea")], draftOf = (field) => `${form.action} ${field.name}`;
  for (const field of pasted) field.value ||= sessionStorage.getItem(draftOf(field)) ?? "";
  if (pasted.some((field) => field.value)) byId("paste").open = true;

  function refuse(lines, label = "Hand in") {
    refusal.replaceChildren(...lines.map((line) => element("p", {}, line)));
    refusal.hidden = !lines.length;
    button.textContent = label;
    if (lines.length) refusal.focus();
  }

  function showChosen() {
    accepted = [];
    refuse([]);
    byId("chosen").replaceChildren(...[...chosen.keys()].map((path) => {
      const onclick = () => { chosen.delete(path); showChosen(); button.focus(); };
      const remove = element("button", { type: "button", className: "link", ariaLabel: `Remove ${path}`, onclick }, "Remove");
      return element("li", {}, element("code", {}, path), remove);
    }));
  }

  async function addEntry(entry) {
    if (entry.isFile) return chosen.set(entry.fullPath.slice(1), await new Promise((...ends) => entry.file(...ends)));
    if (/^(\.|__pycache__$|venv$)/.test(entry.name)) return;
    const reader = entry.createReader(), next = () => new Promise((...ends) => reader.readEntries(...ends));
    for (let batch; (batch = await next()).length;) await Promise.all(batch.map(addEntry));
  }

  form.addEventListener("input", ({ target }) => {
    for (const file of target.files ?? []) chosen.set(file.name, file);
    if (target.files) target.value = "";
    showChosen();
    if (pasted.includes(target)) sessionStorage.setItem(draftOf(target), target.value);
  });
  // A file that is dropped beside the box would otherwise replace the page.
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  addEventListener("dragover", (event) => hasFiles(event) && (event.preventDefault(), form.classList.add("dragging")));
  addEventListener("dragleave", () => form.classList.remove("dragging"));
  addEventListener("drop", async (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    form.classList.remove("dragging");
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    const dropped = items.map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
    const added = await Promise.allSettled(dropped.map(([entry, file]) => entry ? addEntry(entry) : chosen.set(file.name, file)));
    showChosen();
    if (added.some((one) => one.reason)) refuse(["Some of that could not be read. Check the list of files."]);
  });

  async function send() {
    const body = new FormData(form);
    if (!chosen.size && ![...body.values()].some((text) => text.trim())) return refuse(["Choose a file, or paste your code."]);
    for (const [path, file] of chosen) {
      // A browser cannot read a file that was saved again after it was chosen.
      if (!await file.slice(0, 1).arrayBuffer().catch(() => null)) return refuse([`${path} has changed since you chose it, so nothing was handed in. Choose it again.`]);
      body.append("file", file, path);
    }
    body.append("ask", "");
    for (const warning of accepted) body.append("accepted", warning);
    const response = await fetch(form.action, { method: "POST", body }).catch(() => null);
    const reply = await response?.json().catch(() => null);
    if (reply?.warnings) {
      accepted = reply.warnings;
      return refuse(["Nothing is handed in yet.", ...accepted], "Hand in anyway");
    }
    if (response?.status === 413 && !reply) return refuse(["This is too large, so it was not taken."]);
    if (!reply?.id) return refuse([reply?.error ?? "The server did not answer, so this may not be handed in. Press Hand in again: the same files never make two attempts."]);
    chosen.clear();
    showChosen();
    history.replaceState(null, "", reply.page);
    byId("nothing")?.remove();
    say("Handed in.");
    const announce = reply.is_new ? "Handed in. The report is below." : "These files are the same as in your latest attempt, so they make no new one.";
    awaitReport(reply.status_url, reply.page, { announce });
  }

  form.addEventListener("click", (event) => event.detail > 1 && event.target.matches("button") && event.preventDefault());
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    button.textContent = "Sending…";
    if (!awaited || !byId("attempt").dataset.waiting) say("");
    await send().finally(() => form.ariaBusy = null);
  });
}
if (byId("hand-in")) setUpHandIn(byId("hand-in"));
