// The program's input and output, whichever devices it uses.

import { act, on } from "./connection.js";
import { byId, isShortcut, make, showPanel, typed } from "./dom.js";

/** @import { Transcript } from "./protocol.js" */

const [ERRORS, LAST_STREAM] = [2, 2];

const [output, input] = [byId("output"), typed("input", HTMLInputElement)];

let wasWaiting = false;

/** @param {number} device */
function deviceName(device) {
  return device.toString(16).toUpperCase().padStart(2, "0");
}

/** @param {Transcript} transcript */
function draw({ stretches, isCut, unread }) {
  const isAtEnd = output.scrollTop + output.clientHeight >= output.scrollHeight - 4;
  const spans = stretches.map(([device, isOutput, text]) => {
    const span = make("span", !isOutput ? "read" : device === ERRORS ? "errors" : "written", text);
    if (isOutput && device > LAST_STREAM) span.dataset.device = deviceName(device);
    return span;
  });
  if (isCut) spans.unshift(make("span", "empty", "Earlier output has been dropped."));
  if (unread) spans.push(make("span", "unread", unread));
  output.replaceChildren(...(spans.length ? spans : [make("span", "empty", "What the program reads and writes appears here.")]));
  if (isAtEnd) output.scrollTop = output.scrollHeight;
}

/** @param {string} end */
function sendLine(end) {
  act({ input: input.value + end });
  input.value = "";
}

function endInput() {
  sendLine("");
  act("endInput");
}

on("frame", ({ frame: { transcript, state, awaited } }) => {
  if (transcript) draw(transcript);
  const isWaiting = state === "waiting";
  const placeholder = isWaiting ? `Waiting for device ${deviceName(awaited ?? 0)}: type a line` : "Type input, then Enter";
  if (input.placeholder !== placeholder) input.placeholder = placeholder;
  byId("prompt").classList.toggle("awaited", isWaiting);
  if (isWaiting && !wasWaiting) {
    showPanel("console");
    input.focus();
  }
  wasWaiting = isWaiting;
});

byId("prompt").onsubmit = (event) => {
  event.preventDefault();
  sendLine("\n");
};
byId("end-input").onclick = endInput;
input.addEventListener("keydown", (event) => {
  if (!isShortcut(event, "d")) return;
  event.preventDefault();
  endInput();
});
