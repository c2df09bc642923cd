// The view of one file. Only the rows in sight exist, so a long file costs no more than a short one.

import { byId, setClass, setVariables } from "./dom.js";
import { Field, ROW } from "./field.js";
import { drawRow } from "./rows.js";

/** @import { Problem } from "./protocol.js" */
/** @import { Selection, Source } from "./source.js" */

/** Rows that are drawn beyond each edge, so that a quick scroll shows no gap. */
const OVERSCAN = 12;

const [scroller, sheet, rows] = ["editor", "sheet", "rows"].map(byId);

/** @type {Field | undefined} */
let field;
/** @type {Map<number, HTMLElement>} */
let drawn = new Map();
/** @type {Problem[]} */
let problems = [];
/** The line of the next instruction, and those of the macro calls around it. @type {[string, number][]} */
let current = [];
let showsFound = false;

/** Hears `choose` whenever the caret may have changed its line. */
export const events = new EventTarget();

export function shown() {
  return field?.source;
}

/** Shows a file, or the same one after its text was replaced. @param {Source} source */
export function show(source) {
  if (field) field.source.scrollTop = scroller.scrollTop;
  field = new Field(source, (hasLeapt) => {
    if (hasLeapt) {
      fit(source);
      reveal(source.selection.head.line, 0);
    }
    draw(hasLeapt);
    events.dispatchEvent(new Event("choose"));
  });
  fit(source);
  scroller.scrollTop = source.scrollTop;
  draw(true);
  events.dispatchEvent(new Event("choose"));
}

/** @param {Selection} selection @param {boolean} isFound Whether to mark it though the editor has no focus. */
export function select(selection, isFound) {
  showsFound = isFound;
  reveal(selection.head.line, 3);
  field?.select(selection);
}

export function focus() {
  if (field?.isAway) field.select(field.source.selection);
  byId("text").focus({ preventScroll: true });
}

/** @param {Problem[]} all */
export function showProblems(all) {
  problems = all;
  draw(true);
}

/** @param {[string, number][]} lines */
export function showCurrent(lines) {
  current = lines;
  draw(false);
}

/**
 * Scrolls until a line is in sight. With room asked for around it, a far one goes to the middle.
 * @param {number} line @param {number} room
 */
export function reveal(line, room) {
  const { scrollTop, clientHeight } = scroller;
  const [least, most] = [(line + 1 + room) * ROW - clientHeight, (line - room) * ROW];
  const near = Math.min(Math.max(scrollTop, least), most);
  if (near === scrollTop) return;
  scroller.scrollTop = room > 0 && Math.abs(near - scrollTop) > 2 * ROW ? (least + most) / 2 : near;
}

/** @param {Source} source */
function fit({ lines, widths }) {
  sheet.style.height = `${(lines.length + 3) * ROW}px`;
  setVariables(sheet, { ...widths, number: Math.max(2, `${lines.length}`.length) });
}

/** @param {boolean} isStale Whether the rows that stand there already have to be drawn afresh. */
export function draw(isStale) {
  if (!field) return;
  const { source } = field;
  if (isStale) fit(source);
  const first = Math.max(0, Math.floor(scroller.scrollTop / ROW) - OVERSCAN);
  const end = Math.min(source.lines.length, first + Math.ceil(scroller.clientHeight / ROW) + 2 * OVERSCAN);
  field.cover(first, end);
  const old = isStale ? new Map() : drawn;
  drawn = new Map();
  for (let line = first; line < end; line++) {
    const here = problems.filter(({ spot }) => spot?.line === line && spot.file === source.name);
    const problem = here.find((it) => it.isError) ?? here[0];
    const row = old.get(line) ?? drawRow(source, line, problem, found(source, line));
    setClass(row, classesOf(source, line, problem));
    drawn.set(line, row);
  }
  if (old.size === drawn.size && old.has(first)) return;
  rows.style.top = `${first * ROW}px`;
  rows.replaceChildren(...drawn.values());
}

/** @param {Source} source @param {number} line */
function found({ selection: { anchor, head } }, line) {
  return showsFound && head.line === line ? [{ from: anchor.column, to: head.column, className: "found" }] : [];
}

/** @param {Source} source @param {number} line @param {Problem | undefined} problem */
function classesOf(source, line, problem) {
  const depth = current.findIndex((it) => it[1] === line && it[0] === source.name);
  const classes = [
    "row",
    source.selection.head.line === line && "chosen",
    source.breakpoints.has(line) && "breakpoint",
    depth >= 0 && (depth === 0 ? "next" : "caller"),
    problem && (problem.isError ? "error" : "warning"),
  ];
  return classes.filter(Boolean).join(" ");
}

scroller.onscroll = () => draw(false);
new ResizeObserver(() => draw(false)).observe(scroller);

byId("text").addEventListener("focus", () => {
  if (!showsFound) return;
  showsFound = false;
  draw(true);
});

// Tab types a tab, so Escape is the way on to the next control.
byId("text").addEventListener("keydown", ({ key, isComposing }) => {
  const next = /** @type {HTMLElement | null} */ (document.querySelector("#details [aria-selected=true]"));
  if (key === "Escape" && !isComposing) next?.focus();
});

rows.addEventListener("pointerdown", ({ target, button }) => {
  const line = /** @type {Element} */ (target).closest(".margin")?.parentElement?.dataset.line;
  if (line && button === 0) shown()?.tell({ toggleBreakpoint: Number(line) });
});
