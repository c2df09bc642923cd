// Draws the encoding of the chosen line, field by field. Stepping chooses the next instruction's.

import { on, send } from "./connection.js";
import { byId, make } from "./dom.js";
import * as editor from "./editor.js";

/** @import { Explained, Field } from "./protocol.js" */

const TONES = 6;
/** A rebuild makes the engine explain the program afresh, which waits for a pause in the typing. */
const TYPING_PAUSE = 150;

const panel = byId("encoding");

let subject = { file: "", line: 0 };
let caret = subject;
let timer = 0;

/** @param {string} file @param {number} line */
export function explain(file, line) {
  if (file === subject.file && line === subject.line) return;
  subject = { file, line };
  if (!timer) ask();
}

function ask() {
  timer = 0;
  send({ type: "explain", ...subject });
}

/** @param {Explained} explained */
function draw({ statement, fields, steps }) {
  const legend = make("div", "legend");
  let count = 0;
  /** @param {Field} field @returns {HTMLElement} */
  const box = ({ name, bits, meaning, parts }) => {
    const isSplit = parts.length > 0 && parts.map((part) => part.bits).join("") === bits;
    const tone = `tone-${(isSplit ? count : count++) % TONES}`;
    const told = isSplit ? [] : parts.map((part) => ({ name: part.name, meaning: `${part.bits}, ${part.meaning}` }));
    for (const it of [{ name, meaning }, ...told].filter((it) => it.meaning)) {
      legend.append(make("span", tone, make("b", "", it.name || bits), it.meaning));
    }
    const grouped = bits.length % 8 ? bits : bits.replace(/.{8}(?=.)/g, "$& ");
    const body = isSplit ? make("div", "parts", ...parts.map(box)) : make("div", "bits", grouped);
    return make("div", `field ${tone}`, make("div", "caption", name), body);
  };
  const boxes = make("div", "fields", ...fields.map(box));
  const list = make("ul", "steps", ...steps.map((step) => make("li", "", step)));
  return make("div", "explained", make("h3", "", statement), boxes, legend, list);
}

on("encodings", ({ file, line, encodings }) => {
  if (file !== subject.file || line !== subject.line) return;
  const nothing = make("p", "empty", "Choose a line with an instruction to see how it became its bits.");
  panel.replaceChildren(...(encodings.length ? encodings.map(draw) : [nothing]));
});

on("build", () => {
  clearTimeout(timer);
  timer = setTimeout(ask, TYPING_PAUSE);
});

editor.events.addEventListener("choose", () => {
  const source = editor.shown();
  if (!source || (source.name === caret.file && source.selection.head.line === caret.line)) return;
  caret = { file: source.name, line: source.selection.head.line };
  explain(caret.file, caret.line);
});

// A click on the line that has the caret already chooses it again.
byId("text").addEventListener("click", () => explain(caret.file, caret.line));
