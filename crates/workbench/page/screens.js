// The machine's screens, and its keyboard, which works while a screen has the focus.

import { act, look, on } from "./connection.js";
import { byId, setText, showPanel, tabOf, typed } from "./dom.js";

/** @import { Parts, Picture } from "./protocol.js" */

const [canvas, signals] = [typed("picture", HTMLCanvasElement), typed("signals", HTMLInputElement)];
const displays = ["screen", "text-screen"].map(byId);

/** @type {Parts | null} */
let machine = null;
/** The displays that this program has not drawn on yet. @type {Set<string>} */
let blank = new Set();
/** The keys that are down, by their place on the keyboard. The latest counts. @type {Map<string, string>} */
const held = new Map();

/** @param {Picture} picture @param {Uint8Array} packed */
function paint({ width, height, pixelBits, palette }, packed) {
  const image = new ImageData(width, height);
  const colours = new Uint32Array(Uint8Array.from(palette.flatMap((rgb) => [...rgb, 255])).buffer);
  const [pixels, mask] = [new Uint32Array(image.data.buffer), palette.length - 1];
  for (let at = 0, bit = 0; at < pixels.length; at++, bit += pixelBits) {
    pixels[at] = colours[(packed[bit >> 3] >> (bit & 7)) & mask];
  }
  canvas.getContext("2d")?.putImageData(image, 0, 0);
}

/** The first display that a program draws on comes to the front. @param {string} id */
function noteUse(id) {
  if (blank.size === displays.length) showPanel(id);
  blank.delete(id);
}

function showHint() {
  const hasFocus = displays.some((display) => display === document.activeElement);
  setText(byId("keyboard-hint"), !machine?.hasKeyboard ? "" : hasFocus ? "Keys go to the program; Tab leaves" : "Click the screen to type");
}

function sendKey() {
  act({ key: [...held.values()].at(-1) ?? null });
}

on("build", ({ outline }) => {
  if (!outline.machine) return;
  machine = outline.machine;
  const { hasConsole, screen, hasTextScreen } = machine;
  const panels = Object.entries({ console: hasConsole, screen, "text-screen": hasTextScreen });
  for (const [id, exists] of panels) tabOf(id).hidden = !exists;
  const present = panels.filter(([, exists]) => exists).map(([id]) => id);
  byId("devices").hidden = present.length === 0;
  if (present.every((id) => byId(id).hidden)) showPanel(present[0] ?? "console");
  blank = new Set(displays.map(({ id }) => id));
  if (screen) Object.assign(canvas, { width: screen.width, height: screen.height });
  byId("redraw").hidden = !screen?.redrawFlag;
  setText(byId("redraw-text"), `Set the byte at ${screen?.redrawFlag} to 1 after each redraw`);
  showHint();
});

on("pixels", (packed) => {
  if (machine?.screen) paint(machine.screen, packed);
  if (blank.has("screen") && packed.some(Boolean)) noteUse("screen");
});

on("frame", ({ frame: { textScreen } }) => {
  setText(byId("characters"), textScreen ?? "");
  if (blank.has("text-screen") && textScreen?.trim()) noteUse("text-screen");
});

for (const display of displays) {
  display.onfocus = showHint;
  display.onblur = () => {
    showHint();
    if (held.size === 0) return;
    held.clear();
    sendKey();
  };
  display.onkeydown = (event) => {
    const isShortcut = event.metaKey || (event.ctrlKey && !event.getModifierState("AltGraph"));
    const isOwn = event.target === display && machine?.hasKeyboard && !/^(Tab|Shift|Control|Alt.*|CapsLock)$/.test(event.key);
    if (isShortcut || !isOwn) return;
    // The keys that move the program go on doing so, as well.
    if (!/^F(7|8|10)$/.test(event.key)) event.preventDefault();
    held.set(event.code, event.key);
    sendKey();
  };
  display.onkeyup = ({ code }) => {
    if (held.delete(code)) sendKey();
  };
}

signals.onchange = () => look({ signalsRedraws: signals.checked });
