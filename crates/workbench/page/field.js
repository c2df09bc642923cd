// The text area that takes the typing, so that the caret, the clipboard and input methods are the
// browser's own.
//
// A text area with thousands of lines is slow, so this one holds only a window of the file: the
// lines in view and some around them. If the user scrolls away from the caret, the window follows
// the view, and goes back to the caret at the next key.

import { isShortcut, typed } from "./dom.js";
import { caretAt } from "./source.js";

/** @import { Point, Selection, Source } from "./source.js" */

export const ROW = 20;
/** How many lines the window has beyond those that it needs, on each side. */
const SPARE = 150;

const area = typed("text", HTMLTextAreaElement);

export class Field {
  /** The window's first line, and the line after its last. */
  first = 0;
  end = 0;
  /** Whether the caret lies outside the window. Until the first `fill`, the area's caret is another text's. */
  isAway = true;

  /**
   * @param {Source} source
   * @param {(hasLeapt: boolean) => void} onChange Hears of each edit, and of each move of the caret.
   */
  constructor(source, onChange) {
    this.source = source;
    this.onChange = onChange;
    area.oninput = () => this.takeInput();
    area.onkeydown = (event) => this.takeKey(event);
    area.onpointerdown = ({ shiftKey }) => {
      if (shiftKey && this.isAway) this.fill(this.first, this.end, true);
      this.isAway = false;
    };
    area.onbeforeinput = (event) => {
      // An input method can type with no key. A drop has a place of its own.
      if (this.isAway && event.inputType !== "insertFromDrop") this.select(source.selection);
      if (!event.inputType.startsWith("history")) return this.readSelection();
      event.preventDefault();
      this.undo(event.inputType === "historyRedo");
    };
    document.onselectionchange = () => {
      if (document.activeElement !== area) return;
      this.readSelection();
      onChange(false);
    };
  }

  /** Makes sure that the window holds these lines. @param {number} first @param {number} end */
  cover(first, end) {
    if (first >= this.first && end <= this.end) return;
    if (document.activeElement === area) this.readSelection();
    this.fill(first, end, false);
  }

  /** @param {Selection} selection */
  select(selection) {
    this.source.selection = selection;
    this.fill(selection.head.line, selection.head.line + 1, true);
    this.onChange(true);
  }

  /**
   * Loads a window around some lines. It takes in a selected range too, which may yet be extended.
   * @param {number} first @param {number} end @param {boolean} needsCaret
   */
  fill(first, end, needsCaret) {
    const { lines, selection, standing } = this.source;
    const { anchor, head } = selection;
    if (needsCaret || anchor.line !== head.line) {
      [first, end] = [Math.min(first, anchor.line, head.line), Math.max(end, anchor.line + 1, head.line + 1)];
    }
    [this.first, this.end] = [Math.max(0, first - SPARE), Math.min(lines.length, end + SPARE)];
    area.value = lines.slice(this.first, this.end).join("\n");
    area.readOnly = standing.home === "library";
    this.place();
    this.isAway = head.line < this.first || head.line >= this.end;
    if (this.isAway) return;
    const [from, to] = [this.offsetOf(anchor), this.offsetOf(head)];
    area.setSelectionRange(Math.min(from, to), Math.max(from, to), from > to ? "backward" : "forward");
  }

  /** The last window reaches to the bottom, so that a click below the text finds it. */
  place() {
    const isLast = this.end === this.source.lines.length;
    area.style.top = `${this.first * ROW}px`;
    area.style.height = isLast ? `calc(100% - ${this.first * ROW}px)` : `${(this.end - this.first) * ROW}px`;
    area.scrollTo(0, 0);
  }

  /** @param {Point} point */
  offsetOf({ line, column }) {
    return this.source.lines.slice(this.first, line).reduce((sum, text) => sum + text.length + 1, column);
  }

  /** @param {number} offset @returns {Point} */
  pointAt(offset) {
    const { lines } = this.source;
    let line = this.first;
    for (; line < this.end - 1 && offset > lines[line].length; line++) offset -= lines[line].length + 1;
    return { line, column: offset };
  }

  readSelection() {
    if (this.isAway) return;
    const [start, end] = [area.selectionStart, area.selectionEnd].map((offset) => this.pointAt(offset));
    const isBackward = area.selectionDirection === "backward";
    this.source.selection = isBackward ? { anchor: end, head: start } : { anchor: start, head: end };
  }

  /** Finds the lines that differ from the file's. The caret tells which of two equal lines is meant. */
  takeInput() {
    const [old, now] = [this.source.lines.slice(this.first, this.end), area.value.split("\n")];
    const { anchor, head } = this.source.selection;
    const most = Math.min(old.length, now.length) - 1;
    let [before, after] = [0, 0];
    const start = Math.min(anchor.line, head.line) - this.first;
    while (before < Math.min(most, start) && old[before] === now[before]) before++;
    while (before + after < most && old.at(-1 - after) === now.at(-1 - after)) after++;
    const lines = now.slice(before, now.length - after);
    this.source.edit({ first: this.first + before, removed: old.length - before - after, lines });
    [this.end, this.isAway] = [this.first + now.length, false];
    this.readSelection();
    this.place();
    this.onChange(true);
  }

  /** @param {KeyboardEvent} event */
  takeKey(event) {
    if (/^(Shift|Control|Alt|Meta|F\d+)$/.test(event.key)) return;
    if (this.isAway) this.select(this.source.selection);
    this.readSelection();
    const action = event.isComposing ? undefined : this.actionFor(event);
    if (!action) return;
    event.preventDefault();
    action();
  }

  /** What a key does, where the text area's own idea would be wrong. @param {KeyboardEvent} event */
  actionFor(event) {
    const { key, shiftKey, ctrlKey, metaKey } = event;
    const { lines, selection } = this.source;
    const [top, bottom] = [0, Infinity].map((far) => this.source.within({ line: far, column: far }));
    const page = Math.floor((area.closest("#editor")?.clientHeight ?? 0) / ROW) - 1;
    const leap = (/** @type {Point} */ to) => () => {
      const head = this.source.within(to);
      this.select(shiftKey ? { anchor: selection.anchor, head } : caretAt(head));
    };
    const { line, column } = selection.head;
    if (isShortcut(event, "z") || isShortcut(event, "y")) return () => this.undo(shiftKey || key === "y");
    if (isShortcut(event, "a")) return () => this.select({ anchor: bottom, head: top });
    if ((ctrlKey && key === "Home") || (metaKey && key === "ArrowUp")) return leap(top);
    if ((ctrlKey && key === "End") || (metaKey && key === "ArrowDown")) return leap(bottom);
    if (ctrlKey || metaKey) return undefined;
    if (key === "PageUp" || key === "PageDown") return leap({ line: line + (key === "PageUp" ? -page : page), column });
    if (key === "Tab" && !shiftKey && !area.readOnly) return () => this.insert("\t");
    if (key === "Enter" && !area.readOnly) return () => this.insert(`\n${/^[ \t]*/.exec(lines[line].slice(0, column))}`);
    return undefined;
  }

  /** @param {string} text */
  insert(text) {
    area.setRangeText(text, area.selectionStart, area.selectionEnd, "end");
    this.takeInput();
  }

  /** @param {boolean} isRedo */
  undo(isRedo) {
    this.source.undo(isRedo);
    this.select(this.source.selection);
  }
}
