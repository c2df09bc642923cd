// Memory, the stack and the symbols: three windows on the machine, of which one is open at a time.

import { look, on } from "./connection.js";
import { byId, make, resize, setClass, setText, setVariables, typed } from "./dom.js";
import { ROW } from "./field.js";
import { drawCell, enableValues, keepTabStop, makeCell, otherForm } from "./values.js";

/** @import { Parts, Row, Window } from "./protocol.js" */
/** @typedef {Window["pane"]} Name */

/** @type {Name[]} */
const NAMES = ["memory", "stack", "symbols"];
const PROMPTS = { memory: "Address or name", stack: "Stack pointer", symbols: "Filter" };
/** About how wide a character is, in pixels. */
const CHARACTER = 7.3;

const [query, space] = [typed("query", HTMLInputElement), typed("space", HTMLSelectElement)];
const queries = { memory: "", stack: "", symbols: "" };

/** @type {Parts | null} */
let machine = null;
/** How many rows the memory has been scrolled by, and what a wheel has left over. */
let [skipped, remainder] = [0, 0];

function openPane() {
  return NAMES.find((name) => !byId(name).hidden) ?? "memory";
}

/** Asks for as much as the open window has room for. */
function ask() {
  if (!machine) return;
  const [pane, index] = [openPane(), space.selectedIndex];
  const { clientWidth, clientHeight } = byId(pane);
  const rows = Math.max(1, Math.floor((clientHeight - 8) / ROW));
  const bits = machine.spaces[index][1];
  const digits = machine.isHexadecimal ? Math.ceil(bits / 4) : `${-(2 ** bits)}`.length;
  const room = (clientWidth - 20) / CHARACTER - (bits === 8 ? 14 : 9);
  const columns = [16, 8, 4, 2].find((count) => count * (digits + (bits === 8 ? 2 : 1)) <= room) ?? 1;
  setVariables(byId("storage"), { value: `${digits + 1}ch` });
  const at = queries.memory.trim() || (index === machine.home[0] ? machine.home[1] : "0");
  /** @type {Record<Name, Window>} */
  const windows = {
    memory: { pane: "memory", space: index, at, skipped, rows, columns },
    stack: { pane: "stack", pointer: queries.stack, rows },
    symbols: { pane: "symbols", filter: queries.symbols },
  };
  look({ window: windows[pane] });
}

function turn() {
  const pane = openPane();
  Object.assign(query, { value: queries[pane], placeholder: PROMPTS[pane], ariaLabel: PROMPTS[pane] });
  space.hidden = pane !== "memory" || space.length < 2;
  ask();
}

/** @param {number} rows */
function scroll(rows) {
  skipped += rows;
  ask();
}

/** What stands after a row's values: bytes as characters, or a lone value in the other base. @param {Name} pane @param {Row} row */
function aside(pane, { values }) {
  if (pane !== "memory") return values.filter((it) => it.remark ?? it.number.length > 1).map((it) => it.remark ?? otherForm(it)).join();
  const codes = values.filter(({ hex }) => hex.length === 2).map(({ hex }) => parseInt(hex, 16));
  return String.fromCharCode(...codes.map((code) => (code >= 32 && code < 127 ? code : 0xb7)));
}

function makeEntry() {
  return make("div", "", make("span", "address"), make("span", "cells"), make("span", "other"), make("span", "name"));
}

on("frame", ({ frame: { table } }) => {
  const pane = openPane();
  if (table.pane !== pane) return;
  const [list, note] = byId(pane).children;
  for (const [index, entry] of resize(list, table.rows.length, makeEntry).entries()) {
    const [[address, cells, other, name], row] = [entry.children, table.rows[index]];
    setClass(entry, row.isBeyond ? "entry beyond" : "entry");
    setText(address, row.address);
    resize(cells, row.values.length, makeCell).forEach((cell, at) => drawCell(cell, row.values[at], at === row.marked));
    setText(other, aside(pane, row));
    setText(name, pane === "memory" ? "" : row.name);
  }
  setVariables(byId(pane), { address: `${Math.max(0, ...table.rows.map((row) => row.address.length))}ch` });
  setText(note, table.note);
  keepTabStop(byId(pane));
  if (table.edge !== null) skipped = table.edge;
});

on("build", ({ outline }) => {
  // IC's machine shows no memory.
  if (!outline.machine?.spaces.length) return;
  if (`${outline.machine.spaces}` !== `${machine?.spaces}`) {
    space.replaceChildren(...outline.machine.spaces.map(([name]) => new Option(name)));
    [space.selectedIndex, skipped] = [outline.machine.home[0], 0];
    for (const name of NAMES) queries[name] = "";
  }
  machine = outline.machine;
  turn();
});

for (const name of NAMES) {
  byId(name).append(make("div", ""), make("p", "empty"));
  enableValues(byId(name), name === "memory" ? scroll : () => {});
}

query.oninput = space.onchange = () => {
  [queries[openPane()], skipped] = [query.value, 0];
  ask();
};

byId("memory").onwheel = (event) => {
  event.preventDefault();
  remainder += event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? event.deltaY / ROW : event.deltaY;
  scroll(Math.trunc(remainder));
  remainder %= 1;
};

byId("storage").addEventListener("turn", turn);
new ResizeObserver(ask).observe(byId("storage"));
