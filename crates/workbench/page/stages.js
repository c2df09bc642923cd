// For IC: any two of the compiler's stages, side by side with the source.

import { on, send } from "./connection.js";
import { byId, make, showPanel, tabOf, typed } from "./dom.js";
import { drawGraph } from "./graph.js";

/** @import { Stage } from "./protocol.js" */

/** @type {Record<string, string | undefined>} */
const TITLES = { ast: "Syntax tree", ir: "IR", cfg: "Control flow", asm: "Assembly" };
const TYPING_PAUSE = 150;

const optimises = typed("optimises", HTMLInputElement);

let timer = 0;

class Column {
  stage = Object.assign(make("select", "stage"), { ariaLabel: "Stage" });
  method = Object.assign(make("select", "method"), { ariaLabel: "Method", hidden: true });
  body = Object.assign(make("div", "body"), { tabIndex: 0 });
  /** The names that `method` offers, as one text. */
  methods = "";

  /** @param {string} usual The stage that it starts with. */
  constructor(usual) {
    this.usual = usual;
    byId("stages").append(make("section", "pane", make("div", "bar", this.stage, this.method), this.body));
    this.method.onchange = ask;
    this.stage.onchange = () => {
      this.body.replaceChildren();
      ask();
    };
  }

  /** @param {string[]} names */
  offer(names) {
    const option = (/** @type {string} */ name) => new Option(TITLES[name] ?? name[0].toUpperCase() + name.slice(1), name);
    if (this.stage.length > 0) return;
    this.stage.append(...names.map(option));
    this.stage.value = this.usual;
  }

  /** What an error has put out of date stays, dimmed. @param {Stage | null} stage */
  draw(stage) {
    this.body.classList.toggle("stale", !stage);
    if (!stage && !this.body.hasChildNodes()) this.body.append(make("p", "empty", "An error comes before this stage."));
    if (!stage) return;
    this.method.hidden = "text" in stage;
    if ("text" in stage) return this.body.replaceChildren(make("pre", "", stage.text));
    if (this.methods !== `${stage.methods}`) this.method.replaceChildren(...stage.methods.map((name) => new Option(name)));
    [this.methods, this.method.value] = [`${stage.methods}`, stage.name];
    this.body.replaceChildren(stage.nodes.length ? drawGraph(stage) : make("p", "empty", "This method is too long to draw."));
  }
}

const columns = ["cfg", "asm"].map((usual) => new Column(usual));

function ask() {
  send({ type: "stages", wanted: columns.map(({ stage, method }) => ({ name: stage.value, method: method.value })) });
}

on("build", ({ outline }) => {
  const isCompiled = outline.stages.length > 0;
  document.body.classList.toggle("compiled", isCompiled);
  if (tabOf("encoding").hidden !== isCompiled) {
    tabOf("encoding").hidden = isCompiled;
    showPanel(isCompiled || !outline.machine ? "problems" : "encoding");
  }
  if (!isCompiled) return;
  optimises.checked = outline.optimises;
  const isFirst = columns[0].stage.length === 0;
  for (const column of columns) column.offer(outline.stages);
  clearTimeout(timer);
  timer = setTimeout(ask, isFirst ? 0 : TYPING_PAUSE);
});

on("stages", ({ stages }) => {
  for (const [index, [name, stage]] of stages.entries()) if (columns[index].stage.value === name) columns[index].draw(stage);
});

optimises.onchange = () => send({ type: "optimise", isOn: optimises.checked });
