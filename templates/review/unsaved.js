"use strict";
// What a marker has not saved is kept in the browser's localStorage, so that it outlasts the tab.
// Each draft has a key of its own, and one `owner`: the page that last wrote it. A tab claims its
// draft in sessionStorage, and gets it back after a reload. Any other is only offered, to its marker.
const unsaved = (() => {
  {% include "review/dom.js" %}
  const marker = () => byId("marker").value.trim().toLowerCase();
  // The 1 is the format. Another course may be served from the same port.
  const scope = `1 ${byId("unsaved").dataset.results}`;
  const prefix = `draft ${scope} `;
  const claimOn = (address) => prefix + JSON.stringify([marker(), address]);
  const read = (key) => JSON.parse(localStorage.getItem(key));

  const drafts = () => Object.keys(localStorage).filter((key) => key.startsWith(prefix))
    .map((key) => ({ ...read(key), key })).filter((draft) => draft.marker === marker());

  function claimed(address, digest) {
    return drafts().find((draft) => draft.owner === sessionStorage.getItem(claimOn(address)) && draft.digest === digest);
  }

  // If the storage is full, the page still holds the edits, and warns before it is left.
  function store(storage, key, text) {
    try {
      storage.setItem(key, text);
    } catch {}
  }

  function keep(key, draft) {
    store(localStorage, key, JSON.stringify({ ...draft, marker: marker() }));
    store(sessionStorage, claimOn(draft.address), draft.owner);
  }

  function takeUp(key) {
    const draft = read(key);
    if (!draft) return offer();
    sessionStorage.setItem(claimOn(draft.address), draft.owner);
    location.assign(draft.address);
  }

  // The open answer: the `key` of the draft that its page holds, its `address` and its `digest`.
  let open = {};

  function offer() {
    byId("unsaved").replaceChildren(...drafts().filter(({ key }) => key !== open.key).map((draft) => {
      const hasChanged = draft.address === open.address && draft.digest !== open.digest;
      const cause = hasChanged ? "Not saved, since the answer has changed." : `Not saved, for an answer to “${draft.title}”.`;
      const discard = () => {
        localStorage.removeItem(draft.key);
        offer();
      };
      return element(
        "div", { className: "notice warn heading" },
        element("p", {}, `${cause} You had: ${draft.summary}`),
        ...(hasChanged ? [] : [element("button", { onclick: () => takeUp(draft.key) }, "Take that up")]),
        element("button", { onclick: discard }, "Discard that"),
      );
    }));
  }

  // A reply to a regrade request is kept with the reply that its page had `seen`. The form's address
  // names the marker. A tab's own text wins over another's.
  const replyKey = (form) => `reply ${scope} ${form.action}`;
  const storages = [sessionStorage, localStorage];
  const keptReply = (storage, form) => JSON.parse(storage.getItem(replyKey(form)));
  const isEdited = (form) => form.elements.reply.value !== form.elements.reply.defaultValue;
  const replyForms = () => document.querySelectorAll(".reply:has(textarea)");

  function keepReply(form) {
    const { reply, seen } = form.elements;
    if (!isEdited(form)) return forgetReply(form, keptReply(sessionStorage, form)?.reply);
    for (const storage of storages) store(storage, replyKey(form), JSON.stringify({ reply: reply.value, seen: seen.value }));
  }

  function restoreReply(form) {
    const kept = keptReply(sessionStorage, form) ?? keptReply(localStorage, form);
    for (const name in kept) form.elements[name].value = kept[name];
    if (isEdited(form)) Object.assign(form.querySelector("[role=status]"), { className: "notice warn", textContent: "This text is not sent yet." });
  }

  function forgetReply(form, sent) {
    for (const storage of storages) {
      if (keptReply(storage, form)?.reply === sent) storage.removeItem(replyKey(form));
    }
  }

  // Call this for each new body.
  function show(answer = {}) {
    open = answer;
    offer();
    replyForms().forEach(restoreReply);
  }

  document.addEventListener("input", ({ target }) => {
    if (target === byId("marker")) offer();
    if (target.matches(".reply textarea")) keepReply(target.form);
  });
  // Another tab has sent or emptied its own text, which had replaced this one's.
  addEventListener("storage", ({ key, newValue }) => {
    for (const form of replyForms()) {
      if (key === replyKey(form) && !newValue && keptReply(sessionStorage, form)) keepReply(form);
    }
  });
  addEventListener("pageshow", (event) => event.persisted && offer());
  if (!byId("marking")) show();
  return { prefix, claimed, keep, forgetReply, offer, show };
})();
