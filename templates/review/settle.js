"use strict";
// A student's page. It stays while a form is saved, so nothing that was typed in it is lost.
{
  const byId = (id) => document.getElementById(id);
  const isFilled = (form) => [...form.querySelectorAll("input:not([type=hidden])")].some((field) => field.value);
  const filledForms = () => [...document.querySelectorAll("main form[id]")].filter(isFilled);
  let isSending = false;

  const notice = (kind, textContent) => Object.assign(document.createElement("p"), { className: `notice ${kind}`, role: "alert", textContent });
  const say = (kind, text) => byId("outcome").replaceChildren(notice(kind, text));

  async function save(form, body) {
    const response = await fetch(location.pathname, { method: "POST", body }).catch(() => null);
    const text = await response?.text().catch(() => null);
    if (!text) return say("bad", "Not saved. The server does not answer. Once it runs again, open its link in another tab, and save again.");
    const next = new DOMParser().parseFromString(text, "text/html");
    if (response.status === 403 && !next.querySelector("main")) return say("bad", "Not saved. You are signed out. Open your link to this server in another tab, and save again.");
    if (!next.getElementById("outcome")) return say("bad", `Not saved. ${next.querySelector("main .notice")?.textContent ?? "The server failed."}`);
    // The other forms move over whole, with the versions that they had seen.
    const typed = filledForms().filter((other) => other !== form);
    for (const other of typed) next.getElementById(other.id)?.replaceWith(other);
    for (const reply of document.querySelectorAll("form.reply")) next.querySelector(`form[action="${reply.getAttribute("action")}"]`)?.replaceWith(reply);
    next.getElementById("marker").value = byId("marker").value;
    document.body.replaceWith(next.body);
    history.replaceState(null, "", response.url);
    unsaved.offer();
    if (typed.length) {
      const titles = typed.map((other) => `“${other.querySelector("h2").textContent}”`).join(" and ");
      byId("outcome").append(notice("warn", `What you typed under ${titles} is not saved yet.`));
    }
  }

  document.addEventListener("submit", async (event) => {
    const form = event.target;
    if (!form.closest("main")) return;
    event.preventDefault();
    if (isSending) return;
    const body = new URLSearchParams(new FormData(form, event.submitter));
    body.set("marker", byId("marker").value);
    isSending = form.inert = true;
    say("", "Saving…");
    await save(form, body);
    isSending = form.inert = false;
    byId("outcome").scrollIntoView({ block: "center" });
  });
  addEventListener("beforeunload", (event) => filledForms().length && event.preventDefault());
}
