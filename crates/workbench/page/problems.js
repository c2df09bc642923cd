// The errors and warnings of the build and of the run: in a list, and in place in the source.

import { on } from "./connection.js";
import { byId, make, setClass, setText, showPanel, tabOf } from "./dom.js";
import * as editor from "./editor.js";
import { baseName, goTo } from "./files.js";
import { isCurrent } from "./source.js";

/** @import { Problem, Spot } from "./protocol.js" */

/** @type {Problem[]} */
let ofBuild = [];
/** @type {Problem[]} */
let ofRun = [];
let hadErrors = false;

/** @param {string} className @param {Spot | null} spot @param {...(Node | string)} words */
function entry(className, spot, ...words) {
  const button = make("button", `problem ${className}`, ...words);
  if (!spot) return button;
  button.append(make("code", "", `${baseName(spot.file)}:${spot.line + 1}`));
  button.onclick = () => goTo(spot);
  return button;
}

/** @param {Problem} problem */
function entries({ isError, message, help, spot, related }) {
  const severity = isError ? "error" : "warning";
  const first = entry(severity, spot, make("b", "", severity), message);
  first.append(...help.map((text) => make("span", "help", text)));
  return [first, ...related.map(([place, text]) => entry("related", place, text))];
}

function draw() {
  const all = [...ofRun, ...ofBuild];
  const hasErrors = all.some((it) => it.isError);
  byId("problems").replaceChildren(...(all.length ? all.flatMap(entries) : [make("p", "empty", "Nothing is wrong.")]));
  setText(byId("problem-count"), all.length ? `${all.length}` : "");
  setClass(byId("problem-count"), hasErrors ? "count error" : "count");
  if (hasErrors !== hadErrors) showPanel(hasErrors || tabOf("encoding").hidden ? "problems" : "encoding");
  hadErrors = hasErrors;
  editor.showProblems(all);
}

on("build", (reply) => {
  if (!isCurrent(reply)) return;
  [ofBuild, ofRun] = [reply.outline.problems, []];
  draw();
});

on("frame", ({ frame: { problems } }) => {
  if (JSON.stringify(problems) === JSON.stringify(ofRun)) return;
  ofRun = problems;
  draw();
});
