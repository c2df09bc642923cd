// A value of the machine's on the page: marked when it changes, reached by the arrow keys, and
// changed in place. The registers are the plainest use.

import { act, on } from "./connection.js";
import { byId, make, resize, setClass, setText, setVariables } from "./dom.js";

/** @import { Parts, Value } from "./protocol.js" */

/** What each place held in this frame, and before the machine last moved. @type {Map<string, string>} */
let now = new Map();
/** @type {Map<string, string>} */
let before = new Map();
let steps = "";
/** @type {Parts | null} */
let machine = null;
/** @type {WeakMap<Element, Value>} */
const values = new WeakMap();

export function makeCell() {
  return Object.assign(make("span", "value"), { tabIndex: -1, role: "button" });
}

/** The way of writing a value that the machine's books do not use. @param {Value} value */
export function otherForm({ hex, number }) {
  return machine?.isHexadecimal ? number : `0x${hex}`;
}

/** @param {HTMLElement} cell @param {Value} value @param {boolean} isMarked */
export function drawCell(cell, value, isMarked) {
  const key = Object.values(value.target).join();
  const hasChanged = (before.get(key) ?? value.hex) !== value.hex;
  if (!before.has(key)) before.set(key, value.hex);
  now.set(key, value.hex);
  values.set(cell, value);
  setText(cell, machine?.isHexadecimal ? value.hex : value.number);
  setClass(cell, `value${value.number === "0" ? " zero" : ""}${isMarked ? " marked" : ""}${hasChanged ? " changed" : ""}`);
}

/** Keeps one stop for the Tab key among a pane's values. @param {HTMLElement} pane */
export function keepTabStop(pane) {
  if (!pane.querySelector(".value[tabindex='0']")) pane.querySelector(".value")?.setAttribute("tabindex", "0");
}

/**
 * @param {HTMLElement} pane
 * @param {(rows: number) => void} scroll Hears of a move past the first or the last row.
 */
export function enableValues(pane, scroll) {
  pane.onclick = ({ target }) => change(/** @type {HTMLElement} */ (target));
  pane.addEventListener("focusin", ({ target }) => {
    if (!values.has(/** @type {Element} */ (target))) return;
    pane.querySelector(".value[tabindex='0']")?.setAttribute("tabindex", "-1");
    /** @type {HTMLElement} */ (target).tabIndex = 0;
  });
  pane.onkeydown = (event) => {
    const cell = /** @type {HTMLElement} */ (event.target);
    const cells = /** @type {HTMLElement[]} */ ([...pane.querySelectorAll(".value")]);
    const column = cells.filter((other) => other.offsetLeft === cell.offsetLeft);
    const [across, down] = [{ ArrowLeft: -1, ArrowRight: 1 }[event.key], { ArrowUp: -1, ArrowDown: 1 }[event.key]];
    const pages = { PageUp: -1, PageDown: 1 }[event.key];
    if (!values.has(cell)) return;
    if (across) cells[cells.indexOf(cell) + across]?.focus();
    else if (down && column[column.indexOf(cell) + down]) column[column.indexOf(cell) + down].focus();
    else if (down || pages) scroll(down ?? (pages ?? 0) * column.length);
    else if (event.key === "Enter" || event.key === " ") change(cell);
    else return;
    event.preventDefault();
  };
}

/** Lays a box for a new value over a cell. A real number is written as one. @param {HTMLElement} cell */
function change(cell) {
  const value = values.get(cell);
  if (!value) return;
  const box = Object.assign(make("input", "changing"), { ariaLabel: "New value", spellcheck: false });
  const { left, top, width } = cell.getBoundingClientRect();
  box.value = machine?.isHexadecimal && !value.isReal ? `0x${value.hex}` : value.number;
  Object.assign(box.style, { left: `${left}px`, top: `${top}px`, width: `${Math.max(width + 24, 72)}px` });
  box.onblur = () => box.remove();
  box.onkeydown = (event) => {
    if (event.key === "Enter") act({ set: [value.target, box.value] });
    if (!["Enter", "Escape", "Tab"].includes(event.key)) return;
    event.preventDefault();
    cell.focus();
  };
  document.body.append(box);
  box.focus();
  box.select();
}

/** Where there are more registers than this, each is written in one base only. */
const MOST_IN_FULL = 12;

const pane = byId("registers");
const more = byId("more");
/** @type {Value[]} */
let registers = [];
let [showsRare, showsOtherForm, nameWidth] = [false, true, 0];

function drawRegisters() {
  if (!machine) return;
  const count = showsRare ? machine.registers.length : machine.usualRegisters;
  const entries = resize(pane, count, () => make("div", "entry", make("span", "name"), makeCell(), make("span", "other")));
  for (const [index, entry] of entries.entries()) {
    const [[name, cell, other], value] = [entry.children, registers[index]];
    const isWide = machine.registers[index][0].length > nameWidth + 1;
    const hasOther = (showsOtherForm || index >= machine.usualRegisters) && value.number.length > 1;
    setClass(entry, isWide ? "entry wide" : "entry");
    setText(name, machine.registers[index][0]);
    drawCell(/** @type {HTMLElement} */ (cell), value, false);
    setText(other, value.remark ?? (hasOther ? otherForm(value) : ""));
    entry.title = value.remark ?? otherForm(value);
  }
  setText(more, showsRare ? "Fewer" : `${registers.length - count} more`);
  keepTabStop(pane);
}

on("build", ({ outline }) => {
  byId("machine").inert = !outline.machine;
  if (!outline.machine) return;
  byId("machine").classList.remove("never-loaded");
  [machine, now, before] = [outline.machine, new Map(), new Map()];
  const usual = machine.registers.slice(0, machine.usualRegisters);
  // The columns fit most of the registers. One with a long name takes two.
  const most = (/** @type {number[]} */ sizes) => sizes.sort((a, b) => a - b)[Math.floor(sizes.length * 0.8)] ?? 0;
  const [name, digits] = [most(usual.map(([name]) => name.length)), most(usual.map(([, bits]) => Math.ceil(bits / 4)))];
  showsOtherForm = usual.length <= MOST_IN_FULL;
  nameWidth = name;
  setVariables(pane, { name: `${name}ch`, width: `${name + 2 + (showsOtherForm ? 2 * digits + 3 : digits)}ch` });
  more.hidden = usual.length === machine.registers.length;
});

on("frame", ({ frame }) => {
  if (frame.steps !== steps) [before, now, steps] = [now, new Map(), frame.steps];
  registers = frame.registers;
  setText(byId("instruction"), frame.instruction ?? "");
  drawRegisters();
});

more.onclick = () => {
  showsRare = !showsRare;
  drawRegisters();
};
enableValues(pane, () => {});
