"use strict";
// What every page of the server does: forms go once, and parts marked `data-live` keep up to date.
const byId = (id) => document.getElementById(id);
const sleep = (seconds) => new Promise((resolve) => setTimeout(resolve, seconds * 1000));
const element = (tag, properties, ...children) => {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
};

if (byId("without-token")) history.replaceState(null, "", byId("without-token").dataset.address);

document.addEventListener("submit", (event) => {
  const form = event.target, question = event.submitter?.dataset.confirm;
  if (form.id === "hand-in" || form.target || form.method !== "post") return;
  if (form.ariaBusy || (question && !confirm(question))) return event.preventDefault();
  form.ariaBusy = "true";
});
addEventListener("pageshow", (event) => event.persisted && location.reload());

// Swaps in the live parts of the page at `address`. Resolves to whether it could.
async function refresh(address, isWanted = () => true) {
  const response = await fetch(address).catch(() => null);
  const text = response?.ok && await response.text().catch(() => null);
  const next = text && new DOMParser().parseFromString(text, "text/html");
  if (!next || !isWanted(next)) return false;
  for (const part of next.querySelectorAll("[data-live]")) {
    const old = byId(part.id);
    if (!old || old.isEqualNode(part)) continue;
    const controls = (inside) => [...inside.querySelectorAll("a, button, [tabindex]")];
    const focused = controls(old).find((control) => control === document.activeElement);
    old.replaceWith(part);
    controls(part).find((control) => focused?.isEqualNode(control))?.focus({ preventScroll: true });
  }
  return true;
}

async function followClass() {
  const notice = element("p", { className: "notice warn", role: "alert" }, "This page is not up to date: the server does not answer, or you are signed out.");
  const isIdle = () => !document.hidden && !document.querySelector("[aria-busy], .staff-nav [open]") && getSelection().isCollapsed;
  while (true) {
    await sleep(2);
    if (!isIdle()) continue;
    if (await refresh(location.href, isIdle)) notice.remove();
    else if (isIdle() && !notice.isConnected) document.querySelector("h1").after(notice);
  }
}
if (document.querySelector("[data-follow]")) followClass();

{% include "server/lms/launch.js" %}
{% include "server/hand_in.js" %}
