"use strict";
// Every staff page: the marker's name belongs to this tab, and a double click is one click.
{
  const field = () => document.getElementById("marker");
  const key = field().dataset.cookie;

  function showName() {
    field().value = sessionStorage.getItem(key) ?? field().value;
    keepName();
  }

  // The cookie only gives a new tab its first name.
  function keepName() {
    const name = field().value.trim();
    if (!name) return;
    sessionStorage.setItem(key, name);
    document.cookie = `${key}=${encodeURIComponent(name)}; path=/; max-age=31536000; samesite=lax`;
    document.getElementById("sheet")?.replaceChildren(name);
  }

  showName();
  addEventListener("pageshow", (event) => event.persisted && showName());
  addEventListener("focus", keepName);
  document.addEventListener("input", ({ target }) => target === field() && keepName());
  document.addEventListener("focusout", ({ target }) => target === field() && showName());

  // A reply to a regrade request is sent without leaving the page, whose mark may still be saving.
  document.addEventListener("submit", async (event) => {
    const form = event.target;
    if (!form.matches(".reply")) return;
    event.preventDefault();
    event.stopPropagation();
    const status = form.querySelector("[role=status]");
    status.textContent = "Sending…";
    // The marking page's script says whether the mark is saved.
    const asked = new CustomEvent("beforereply", { detail: {} });
    document.dispatchEvent(asked);
    if (await asked.detail.isSaved === false) {
      return Object.assign(status, { className: "notice bad", textContent: "Not sent, since the mark is not saved." });
    }
    const headers = { Accept: "application/json" };
    const sent = form.elements.reply.value;
    const response = await fetch(form.action, { method: "POST", headers, body: new FormData(form) }).catch(() => null);
    const answer = await response?.json().catch(() => null);
    if (answer?.reply !== undefined) form.elements.seen.value = answer.reply;
    if (response?.ok) {
      form.elements.reply.defaultValue = sent;
      unsaved.forgetReply(form, sent);
    }
    status.className = response?.ok ? "done" : "notice bad";
    status.textContent = response?.ok ? "Sent." : `Not sent. ${answer?.error ?? "The server does not answer."}`;
  }, { capture: true });

  // After the first click, another button may lie under the pointer.
  document.addEventListener("click", (event) => {
    if (event.detail > 1 && event.target.closest("button")) {
      event.preventDefault();
      event.stopPropagation();
    }
  }, { capture: true });
}
