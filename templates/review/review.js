"use strict";
// The marking page. Every change is saved at once; saves go out one at a time, in order.

// Sets up one answer's page. `signal` ends its listeners when the next answer takes its place.
function start(signal) {
{% include "review/dom.js" %}
{% include "review/saving.js" %}
{% include "review/rubric.js" %}
{% include "review/comments.js" %}
{% include "review/editor.js" %}
{% include "review/drafts.js" %}
unsaved.show({ key: draftKey, address: pageAddress, digest: state.digest });
if (claimedDraft) restoreDraft(claimedDraft);
draw();
}

let current = new AbortController();

// Swapping the next answer in costs a browser far less than loading it as a new page.
// Resolves to false if the server does not answer.
async function show(address) {
  if (!address.startsWith(document.querySelector("#marking-link").href)) return location.assign(address);
  const response = await fetch(address).catch(() => null);
  if (!response) return false;
  const next = new DOMParser().parseFromString(response.ok ? await response.text() : "", "text/html");
  if (!next.getElementById("marking")) return location.assign(response.url);
  next.getElementById("marker").value = document.getElementById("marker").value;
  current.abort();
  current = new AbortController();
  document.body.replaceWith(next.body);
  document.title = next.title;
  history.pushState(null, "", response.url);
  start(current.signal);
  scrollTo(0, 0);
  document.querySelector("h1").focus();
}

addEventListener("popstate", () => location.reload());
addEventListener("pageshow", (event) => event.persisted && location.reload());
start(current.signal);
