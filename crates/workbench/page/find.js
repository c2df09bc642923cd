// Finds text in the file on show. The browser's own search would see only the rows in sight.

import { byId, isShortcut, typed } from "./dom.js";
import * as editor from "./editor.js";
import { caretAt } from "./source.js";

const box = typed("find", HTMLInputElement);

/** Selects the nearest match, going round the ends. @param {number} step 1 or -1, or 0 to stay on one that still fits. */
function find(step) {
  const source = editor.shown();
  box.setCustomValidity("");
  if (!source || !box.value) return;
  if (/^:\d+$/.test(box.value)) {
    return editor.select(caretAt(source.within({ line: Number(box.value.slice(1)) - 1, column: 0 })), false);
  }
  const pattern = new RegExp(box.value.replace(/[^\w\s]/g, (it) => (it < "\x7f" ? `\\${it}` : it)), "gi");
  const [{ anchor }, count] = [source.selection, source.lines.length];
  for (let distance = 0; distance <= count; distance++) {
    const line = (anchor.line + count + (step < 0 ? -distance : distance)) % count;
    const isAhead = (/** @type {number} */ at) => distance > 0 || (step < 0 ? at < anchor.column : at >= anchor.column + step);
    const column = [...source.lines[line].matchAll(pattern)].map((it) => it.index).filter(isAhead).at(step < 0 ? -1 : 0);
    if (column === undefined) continue;
    return editor.select({ anchor: { line, column }, head: { line, column: column + box.value.length } }, true);
  }
  box.setCustomValidity("Not found");
}

box.oninput = () => find(0);
box.addEventListener("keydown", (event) => {
  const isDone = event.key === "Escape" || (event.key === "Enter" && box.value.startsWith(":"));
  if (isDone) editor.focus();
  else if (event.key === "Enter") find(event.shiftKey ? -1 : 1);
  else return;
  event.preventDefault();
});

addEventListener("keydown", (event) => {
  if (!isShortcut(event, "f") || !byId("editor").checkVisibility()) return;
  event.preventDefault();
  box.focus();
  box.select();
});
