// The program's files: their tabs, saving, and conflicts with changes on disk.

import { on } from "./connection.js";
import { byId, isShortcut, make, markTab, resize, setClass, setText, typed } from "./dom.js";
import * as editor from "./editor.js";
import { Source, caretAt, isCurrent } from "./source.js";

/** @import { Spot } from "./protocol.js" */

const save = typed("save", HTMLButtonElement);

/** @type {Source[]} */
let sources = [];
/** The names of the files that have errors. @type {(string | undefined)[]} */
let faulty = [];

/** @param {string} path */
export function baseName(path) {
  return path.replace(/.*[\\/]/, "");
}

/** Brings a file to the front. Says whether the program has it. @param {string} name */
export function open(name) {
  const source = sources.find((it) => it.name === name);
  if (source && source !== editor.shown()) {
    editor.show(source);
    drawTabs();
  }
  return source !== undefined;
}

/** @param {Spot} spot */
export function goTo({ file, line, from }) {
  const source = open(file) && editor.shown();
  if (!source) return;
  editor.select(caretAt(source.within({ line, column: from })), false);
  editor.focus();
}

/** For when another program takes this one's place. */
export function forget() {
  sources = [];
}

function drawTabs() {
  const shown = editor.shown();
  if (!shown) return;
  const tabs = resize(byId("files"), sources.length, () => Object.assign(make("button", ""), { role: "tab" }));
  for (const [index, source] of sources.entries()) {
    const [tab, { name, home, isChanged, hasConflict }] = [tabs[index], source.standing];
    const isAmbiguous = sources.some((other) => other !== source && baseName(other.name) === baseName(name));
    setText(tab, isAmbiguous || name.startsWith("<") ? name : baseName(name));
    const classes = [home, isChanged && "changed", hasConflict && "conflict", faulty.includes(name) && "faulty"];
    setClass(tab, classes.filter(Boolean).join(" "));
    markTab(tab, source === shown);
    tab.title = home === "library" ? `${name} (only for reading)` : name;
    tab.onclick = () => open(name);
  }
  const { name, home, isChanged, hasConflict } = shown.standing;
  setText(save, home === "example" ? "Download" : "Save");
  save.disabled = home === "library" || (home === "disk" && !isChanged);
  byId("conflict").hidden = !hasConflict;
  document.title = `${isChanged ? "● " : ""}${baseName(name)} – tenon`;
}

/** An example has no place on disk, so the browser saves a copy. */
function saveShown() {
  const source = editor.shown();
  if (source?.standing.home === "disk") source.tell("save");
  if (source?.standing.home !== "example") return;
  const href = URL.createObjectURL(new Blob([source.lines.join("\n")]));
  Object.assign(make("a", ""), { href, download: source.name }).click();
  URL.revokeObjectURL(href);
}

on("files", (reply) => {
  sources = reply.files.map((standing) => sources.find(({ name }) => name === standing.name) ?? new Source(standing));
  const replaced = sources.filter((source, index) => source.update(reply.files[index], reply));
  byId("source").hidden = sources.length === 0;
  const shown = sources.find((it) => it === editor.shown()) ?? sources.at(0);
  if (shown && (shown !== editor.shown() || replaced.includes(shown))) editor.show(shown);
  editor.draw(false);
  drawTabs();
});

on("build", (reply) => {
  if (!isCurrent(reply)) return;
  const { marks, problems } = reply.outline;
  for (const own of marks) sources.find(({ name }) => name === own.file)?.annotate(own);
  faulty = problems.filter((it) => it.isError).map((it) => it.spot?.file);
  drawTabs();
});

save.onclick = saveShown;
byId("keep-disk").onclick = () => editor.shown()?.tell({ keep: "disk" });
byId("keep-page").onclick = () => editor.shown()?.tell({ keep: "page" });

addEventListener("keydown", (event) => {
  if (!isShortcut(event, "s")) return;
  event.preventDefault();
  saveShown();
});
