const comment = byId("comment");
const codeLines = [...document.querySelectorAll(".line[data-line]")];

function drawSuggestions() {
  const words = comment.value.split("\n").at(-1).toLowerCase().split(/\s+/);
  const fitting = state.comments.filter((text) =>
    !comment.value.includes(text) && !comment.value.startsWith(text.slice(0, -1))
    && words.every((word) => text.toLowerCase().includes(word)));
  const list = byId("suggestions");
  const offered = fitting.slice(0, 4);
  if (list.dataset.offered === JSON.stringify(offered)) return;
  list.dataset.offered = JSON.stringify(offered);
  list.replaceChildren(...offered.map((text) =>
    element("li", {}, element("button", { className: "plain", title: text, onclick: () => reuse(text) }, text))));
}

// An earlier comment takes the place of the line that is being typed.
function reuse(text) {
  mark.comment = [...comment.value.split("\n").slice(0, -1), text].join("\n");
  document.activeElement.blur();
  change();
}

function lineField(line) {
  return line.querySelector("input") ?? line.appendChild(element("input", {
    ariaLabel: `Comment on line ${line.firstChild.textContent}`,
    placeholder: "Comment on this line",
    oninput: ({ target }) => {
      mark.lines[line.dataset.line] = target.value;
      enqueue(markEdit);
      whenTypingStops();
    },
    onfocus: ({ target }) => target.setAttribute("list", "earlier"),
    onblur: ({ target }) => target.value.trim() || setTimeout(() => target.remove()),
  }));
}

function drawComments() {
  if (comment.value !== mark.comment) comment.value = mark.comment;
  drawSuggestions();
  byId("earlier").replaceChildren(...state.comments.map((value) => element("option", { value })));
  for (const line of codeLines) {
    const text = mark.lines[line.dataset.line];
    const field = text ? lineField(line) : line.querySelector("input");
    if (field && field !== document.activeElement) text ? (field.value = text) : field.remove();
  }
}

comment.oninput = () => {
  mark.comment = comment.value;
  drawSuggestions();
  enqueue(markEdit);
  whenTypingStops();
};
// Down from the comment's end goes into the suggestions; up and down also go through code and rubric.
function moveFocus(event) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const stops = event.target.matches(".number, .edit")
    ? [...page.querySelectorAll(event.target.matches(".edit") ? ".edit" : "button.number")]
    : [comment, ...byId("suggestions").querySelectorAll("button")];
  const isInText = event.target === comment && comment.selectionStart < comment.value.length;
  if (step && stops.includes(event.target) && !isInText && stops[stops.indexOf(event.target) + step]) {
    event.preventDefault();
    stops[stops.indexOf(event.target) + step].focus();
  }
}
document.addEventListener("keydown", moveFocus, { signal });
for (const line of codeLines) {
  line.onclick = () => getSelection().isCollapsed && lineField(line).focus();
}
if (byId("on-line")) byId("on-line").onclick = () => codeLines[0]?.firstChild.focus();

// Why the hint was not saved: somebody else has changed it.
let hintRefusal = "";
let replacedHints = [];
const hintEdit = {
  kind: "hint",
  type: "hint",
  body: () => ({ text: byId("hint").value, seen: [...state.seen, ...replacedHints] }),
  saved: () => { hintRefusal = ""; },
  refused: (reply) => (hintRefusal = reply.hint ? reply.error : ""),
};

function settleHint(text, versions) {
  byId("hint").value = text;
  replacedHints = versions;
  enqueue(hintEdit);
  send();
}

byId("hint")?.addEventListener("input", () => {
  enqueue(hintEdit);
  whenTypingStops();
});
