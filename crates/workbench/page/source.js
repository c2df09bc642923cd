// One file as the page has it: its lines, what the last build said of each, and the way to undo.

import { send } from "./connection.js";

/** @import { Change, Marks, Splice, Standing } from "./protocol.js" */
/** @typedef {{ line: number, column: number }} Point */
/** @typedef {{ anchor: Point, head: Point }} Selection */
/** @typedef {{ splice: Splice, selection: Selection, time: number }} Undo */

/** Typing on one line is undone together until it pauses for this many milliseconds. */
const TYPING_PAUSE = 800;
const MOST_UNDOS = 1000;
const [TAB, LAST_NARROW] = ["\t", "~"].map((it) => it.charCodeAt(0));

let editsSent = 0;

/** Whether a reply knows of every edit, so that its lines are the page's. @param {{ edits: number }} reply */
export function isCurrent({ edits }) {
  return edits === editsSent;
}

/** @param {Point} point @returns {Selection} */
export function caretAt(point) {
  return { anchor: point, head: point };
}

export class Source {
  lines = [""];
  /** By line, still packed. @type {string[]} */
  notes = [];
  /** @type {string[]} */
  kinds = [];
  /** @type {Set<number>} */
  breakpoints = new Set();
  /** In characters. */
  widths = { address: 0, contents: 0, columns: 0 };
  selection = caretAt({ line: 0, column: 0 });
  scrollTop = 0;
  /** How many edits of any file had been sent after the last of this one. */
  lastEdit = 0;
  /** @type {Undo[]} */
  undos = [];
  /** @type {Undo[]} */
  redos = [];

  /** @param {Standing} standing */
  constructor(standing) {
    this.standing = standing;
  }

  get name() {
    return this.standing.name;
  }

  /**
   * Says whether the text has been replaced.
   * @param {Standing} standing @param {{ edits: number }} reply
   */
  update(standing, reply) {
    this.standing = standing;
    if (isCurrent(reply)) this.breakpoints = new Set(standing.breakpoints);
    if (standing.text === null) return false;
    const lines = standing.text.split(/\r\n|\r|\n/);
    // The file changed on disk while typing was on its way to the engine. That is a conflict like any other.
    if (reply.edits < this.lastEdit) {
      this.sendEdit({ first: 0, removed: lines.length, lines: this.lines }, true);
      return false;
    }
    this.lines = lines;
    [this.notes, this.undos, this.redos, this.widths.columns] = [[], [], [], 0];
    this.selection = caretAt(this.within(this.selection.head));
    this.widen(this.lines);
    return true;
  }

  /** @param {Marks} marks */
  annotate({ kinds, notes, widths: [address, contents] }) {
    [this.notes, this.kinds] = [notes.split(";"), kinds];
    // The margin never narrows, or the text would jump at each mistake.
    this.widths.address = Math.max(this.widths.address, address);
    this.widths.contents = Math.max(this.widths.contents, contents);
  }

  /** Each token is three numbers: its start, its end and its kind. @param {number} line */
  note(line) {
    const [address = "", contents = "", ...tokens] = this.notes[line]?.split(",") ?? [];
    return { address, contents, tokens: tokens.map(Number) };
  }

  /** @param {Point} point @returns {Point} */
  within(point) {
    const line = Math.max(0, Math.min(point.line, this.lines.length - 1));
    return { line, column: Math.min(point.column, this.lines[line].length) };
  }

  /** @param {Change} change */
  tell(change) {
    send({ type: "file", file: this.name, change });
  }

  /** Makes a change that the user has typed. The selection is still that from before. @param {Splice} splice */
  edit(splice) {
    const [last, time] = [this.undos.at(-1), performance.now()];
    const undo = this.apply(splice);
    const isSameLine = (/** @type {Splice} */ it) => it.first === splice.first && it.removed + it.lines.length === 2;
    if (last && time - last.time < TYPING_PAUSE && isSameLine(splice) && isSameLine(last.splice)) last.time = time;
    else this.undos.push({ ...undo, time });
    if (this.undos.length > MOST_UNDOS) this.undos.shift();
    this.redos = [];
  }

  /** @param {boolean} isRedo */
  undo(isRedo) {
    const [from, to] = isRedo ? [this.redos, this.undos] : [this.undos, this.redos];
    const undo = from.pop();
    if (!undo) return;
    to.push(this.apply(undo.splice));
    this.selection = undo.selection;
  }

  /** @param {Splice} splice @returns {Undo} */
  apply(splice) {
    const { first, removed, lines } = splice;
    const [gone, notes] = [this.lines, this.notes].map((all) => all.slice(first, first + removed));
    /** @param {string[]} all @param {string[]} items */
    const spliced = (all, items) => all.slice(0, first).concat(items, all.slice(first + removed));
    this.lines = spliced(this.lines, lines);
    // The old colours stand in until the build is back.
    this.notes = spliced(this.notes, lines.map((_, index) => notes[index] ?? ""));
    this.widen(lines);
    this.sendEdit(splice, false);
    const inverse = { first, removed: lines.length, lines: gone };
    return { splice: inverse, selection: this.selection, time: -Infinity };
  }

  /** @param {Splice} splice @param {boolean} isLate */
  sendEdit(splice, isLate) {
    this.lastEdit = ++editsSent;
    this.tell({ edit: { ...splice, epoch: this.standing.epoch, isLate } });
  }

  /** It is enough not to count too few columns. @param {string[]} lines */
  widen(lines) {
    for (const line of lines) {
      let columns = 0;
      for (let at = 0; at < line.length; at++) {
        const code = line.charCodeAt(at);
        columns += code === TAB ? 8 - (columns % 8) : code > LAST_NARROW ? 2 : 1;
      }
      if (columns > this.widths.columns) this.widths.columns = columns;
    }
  }
}
