// Draws one line of source: its margin, its colours, and any problem that stands on it.

import { make } from "./dom.js";

/** @import { Problem } from "./protocol.js" */
/** @import { Source } from "./source.js" */
/** @typedef {{ from: number, to: number, className: string }} Stretch */

/** Past this column, a line is drawn plain. */
const LAST_COLOURED = 1000;

/**
 * @param {Source} source
 * @param {number} line
 * @param {Problem | undefined} problem
 * @param {Stretch[]} found What a search has found on it.
 */
export function drawRow(source, line, problem, found) {
  const [text, { address, contents, tokens }] = [source.lines[line], source.note(line)];
  const margin = make("div", "margin", make("span", "line-number", `${line + 1}`));
  margin.append(make("span", "address", address), make("span", "contents", contents));
  const stretches = [...found];
  for (let at = 0; at < tokens.length && tokens[at] < LAST_COLOURED; at += 3) {
    stretches.push({ from: tokens[at], to: tokens[at + 1], className: `is-${source.kinds[tokens[at + 2]]}` });
  }
  if (problem?.spot) stretches.push({ ...problem.spot, className: "wrong" });
  const row = make("div", "", margin, make("div", "code", ...pieces(text, stretches)));
  if (problem) row.append(make("span", "message", problem.message));
  row.dataset.line = `${line}`;
  return row;
}

/** Cuts a text wherever a stretch starts or ends. @param {string} text @param {Stretch[]} stretches */
function pieces(text, stretches) {
  const cuts = [...new Set([0, text.length, ...stretches.flatMap(({ from, to }) => [from, to])])];
  cuts.sort((one, other) => one - other);
  return cuts.slice(1).map((end, index) => {
    const start = cuts[index];
    const classes = stretches.filter(({ from, to }) => from <= start && start < to).map((it) => it.className);
    return classes.length ? make("span", classes.join(" "), text.slice(start, end)) : text.slice(start, end);
  });
}
