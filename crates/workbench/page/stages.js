// For IC: any two of the compiler's stages, side by side with the source.

import { on, send } from "./connection.js";
import { byId, make, showPanel, tabOf, typed } from "./dom.js";
import { drawGraph } from "./graph.js";

/** @import { Graph, Stage } from "./protocol.js" */

/** @type {Record<string, string | undefined>} */
const TITLES = { ast: "Syntax tree", ir: "IR", cfg: "Control flow", asm: "Assembly" };
const TYPING_PAUSE = 150;

const optimises = typed("optimises", HTMLInputElement);

let timer = 0;

class Column {
  stage = Object.assign(make("select", "stage"), { ariaLabel: "Stage" });
  method = Object.assign(make("select", "method"), { ariaLabel: "Method", hidden: true });
  body = Object.assign(make("div", "body"), { tabIndex: 0 });
  /** @type {Graph[]} */
  graphs = [];

  /** @param {string} usual The stage that it starts with. */
  constructor(usual) {
    this.usual = usual;
    byId("stages").append(make("section", "pane", make("div", "bar", this.stage, this.method), this.body));
    this.method.onchange = () => this.drawMethod();
    this.stage.onchange = () => {
      this.body.replaceChildren();
      this.ask();
    };
  }

  /** @param {string[]} names */
  offer(names) {
    const option = (/** @type {string} */ name) => new Option(TITLES[name] ?? name[0].toUpperCase() + name.slice(1), name);
    if (this.stage.length > 0) return;
    this.stage.append(...names.map(option));
    this.stage.value = this.usual;
  }

  ask() {
    send({ type: "stage", name: this.stage.value });
  }

  /** What an error has put out of date stays, dimmed. @param {Stage | null} stage */
  draw(stage) {
    this.body.classList.toggle("stale", !stage);
    if (!stage && !this.body.hasChildNodes()) this.body.append(make("p", "empty", "An error comes before this stage."));
    if (!stage) return;
    this.method.hidden = "text" in stage;
    if ("text" in stage) return this.body.replaceChildren(make("pre", "", stage.text));
    const chosen = this.method.value;
    this.graphs = stage.graphs;
    this.method.replaceChildren(...this.graphs.map(({ name }) => new Option(name, name, false, name === chosen)));
    this.drawMethod();
  }

  drawMethod() {
    const graph = this.graphs.at(this.method.selectedIndex);
    this.body.replaceChildren(graph ? drawGraph(graph) : "");
  }
}

const columns = ["cfg", "asm"].map((usual) => new Column(usual));

on("build", ({ outline }) => {
  const isCompiled = outline.stages.length > 0;
  document.body.classList.toggle("compiled", isCompiled);
  if (tabOf("encoding").hidden !== isCompiled) {
    tabOf("encoding").hidden = isCompiled;
    showPanel(isCompiled || !outline.machine ? "problems" : "encoding");
  }
  if (!isCompiled) return;
  optimises.checked = outline.optimises;
  for (const column of columns) column.offer(outline.stages);
  clearTimeout(timer);
  timer = setTimeout(() => columns.forEach((column) => column.ask()), TYPING_PAUSE);
});

on("stage", ({ name, stage }) => {
  for (const column of columns) if (column.stage.value === name) column.draw(stage);
});

optimises.onchange = () => send({ type: "optimise", isOn: optimises.checked });
