// The buttons and keys that move the program, the speed, and the status line.

import { act, on, send } from "./connection.js";
import { byId, setClass, setText, typed } from "./dom.js";
import * as editor from "./editor.js";
import { explain } from "./encoding.js";
import { open } from "./files.js";

/** @import { Frame, Move, State } from "./protocol.js" */

/** In steps a second. The last is unthrottled. */
const SPEEDS = [1, 2, 5, 10, 30, 100, 1e3, 1e4, 1e5, 3e5, 1e6, 2e6, 5e6, 1e7, 1e8, null];
/** The games of nand2tetris play well at this. */
const USUAL_SPEED = 2e6;
/** Above this speed, a source that followed the program would be a blur. */
const FASTEST_FOLLOWED = 30;
const NOTICE_TIME = 6000;

/** @type {Move[]} */
const BUTTONS = ["run", "stepBack", "step", "stepOver", "reset"];
/** @type {Record<string, Move | undefined>} */
const KEYS = { F8: "run", F7: "step", "Shift+F7": "stepBack", F10: "stepOver", "Shift+F8": "reset" };

const slider = typed("speed", HTMLInputElement);
const [run, status, notice] = ["run", "state", "notice"].map(byId);

/** @type {State | "broken"} */
let state = "broken";
/** The steps and the line that were last followed. An edit makes neither worth following. */
let followed = "";
let isFresh = true;
let noticeTimer = 0;

function isRunning() {
  return state === "running" || state === "waiting";
}

function speed() {
  return SPEEDS[slider.valueAsNumber];
}

/** @param {Move} how */
function move(how) {
  tell("");
  followed = "";
  act({ move: how === "run" && isRunning() ? "pause" : how });
}

function sendSpeed() {
  const count = speed()?.toString().replace(/000000$/, "M").replace(/000$/, "K");
  const text = count ? `${count} step${count === "1" ? "" : "s"}/s` : "Unthrottled";
  setText(byId("speed-text"), (slider.ariaValueText = text));
  send({ type: "speed", speed: speed() });
}

/** @param {string} message */
function tell(message) {
  setText(notice, message);
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => setText(notice, ""), NOTICE_TIME);
}

/** @param {State | "broken"} now @param {string} words */
function showState(now, words) {
  state = now;
  setClass(status, state);
  setText(status, words);
  run.classList.toggle("running", isRunning());
  setText(run.lastElementChild ?? run, isRunning() ? "Pause" : "Run");
}

/** @param {Frame} frame */
function inWords({ state, steps, exitStatus, barrier }) {
  return {
    paused: steps === "0" ? "Ready" : "Paused",
    running: "Running",
    waiting: "Waiting for input",
    atBreakpoint: "At a breakpoint",
    atStartOfHistory: barrier ?? "This is as far back as history goes",
    halted: exitStatus ? `Halted with status ${exitStatus}` : "Halted",
    faulted: "Stopped by a fault",
  }[state];
}

/** Keeps the next instruction in sight, and its encoding on show. @param {Frame} frame */
function follow({ state, steps, lines }) {
  const isBlur = state === "running" && (!slider.checkVisibility() || (speed() ?? Infinity) > FASTEST_FOLLOWED);
  editor.showCurrent(isBlur ? [] : lines);
  const place = `${steps} ${lines}`;
  if (isBlur || place === followed) return;
  // A rebuild leaves the view where the user is at work, whichever editor made the change.
  const source = editor.shown();
  const isAtWork = source && (source.undos.length > 0 || source.selection.head.line > 0);
  const isTyping = isFresh && state === "paused" && steps === "0" && isAtWork;
  [followed, isFresh] = [place, false];
  if (isTyping || !lines.length || !open(lines[0][0])) return;
  editor.reveal(lines[0][1], 3);
  explain(...lines[0]);
}

on("welcome", sendSpeed);
on("refusal", ({ message }) => tell(message));

on("build", ({ outline: { machine } }) => {
  [followed, isFresh] = ["", true];
  for (const id of BUTTONS) typed(id, HTMLButtonElement).disabled = !machine;
  if (machine) return;
  showState("broken", "The program cannot run");
  setText(byId("steps"), "");
  editor.showCurrent([]);
});

on("frame", ({ frame }) => {
  showState(frame.state, inWords(frame));
  setText(byId("steps"), frame.isCounted ? `${frame.steps} step${frame.steps === "1" ? "" : "s"}` : "");
  follow(frame);
});

for (const how of BUTTONS) byId(how).onclick = () => move(how);
Object.assign(slider, { max: SPEEDS.length - 1, value: SPEEDS.indexOf(USUAL_SPEED), oninput: sendSpeed });

addEventListener("keydown", (event) => {
  const [how, source] = [KEYS[`${event.shiftKey ? "Shift+" : ""}${event.key}`], editor.shown()];
  if (event.defaultPrevented || event.ctrlKey || event.altKey || event.metaKey) return;
  if (how) move(how);
  else if (event.key === "F9") source?.tell({ toggleBreakpoint: source.selection.head.line });
  else return;
  event.preventDefault();
});
