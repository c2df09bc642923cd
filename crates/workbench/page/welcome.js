// The examples, for when no file was named.

import { on, send } from "./connection.js";
import { byId, make, showPanel } from "./dom.js";
import { forget } from "./files.js";

/** @import { Example } from "./protocol.js" */

/** @param {boolean} isChoosing */
function show(isChoosing) {
  byId("welcome").hidden = !isChoosing;
  byId("bench").hidden = isChoosing;
}

/** @param {Example} example @param {number} index */
function card({ title, about }, index) {
  const button = make("button", "", make("b", "", title), make("span", "", about));
  button.onclick = () => {
    if (document.querySelector("#files .changed") && !confirm("Give up your changes to this example?")) return show(false);
    forget();
    showPanel("console");
    send({ type: "openExample", index });
  };
  return button;
}

on("welcome", ({ examples }) => {
  const column = (/** @type {string} */ machine) =>
    make("div", "", make("h3", "", machine), ...examples.flatMap((it, index) => (it.machine === machine ? [card(it, index)] : [])));
  byId("examples").replaceChildren(...[...new Set(examples.map((it) => it.machine))].map(column));
  byId("show-examples").hidden = examples.length === 0;
  show(examples.length > 0);
});

on("files", () => {
  const hadFocus = byId("welcome").contains(document.activeElement);
  show(false);
  if (hadFocus) byId("editor").focus();
});

byId("show-examples").onclick = () => show(true);
