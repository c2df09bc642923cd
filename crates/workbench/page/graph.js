// Draws a control-flow graph as SVG. The blocks stand in one column, in the order of the code, so
// it fits a narrow pane. A jump forwards runs down the right side, and a loop back up the left.

/** @import { Graph } from "./protocol.js" */
/** @typedef {{ from: number, to: number, kind: string, lane: number }} Edge */

const [LINE, CHARACTER, PADDING, GAP, LANE] = [16, 6.7, 7, 22, 9];

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {...(Node | string)} children
 */
function shape(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
  element.append(...children);
  return element;
}

/** Gives each edge the innermost lane that is free all along it, the short ones first. Says how many there are. @param {Edge[]} edges */
function assignLanes(edges) {
  /** @type {Edge[][]} */
  const lanes = [];
  const ends = (/** @type {Edge} */ { from, to }) => [Math.min(from, to), Math.max(from, to)];
  for (const edge of edges.sort((one, other) => Math.abs(one.to - one.from) - Math.abs(other.to - other.from))) {
    const [first, last] = ends(edge);
    const free = lanes.findIndex((lane) => lane.map(ends).every(([top, bottom]) => bottom <= first || last <= top));
    edge.lane = free < 0 ? lanes.length : free;
    (lanes[edge.lane] ??= []).push(edge);
  }
  return lanes.length;
}

/** @param {Graph} graph */
export function drawGraph({ name, nodes }) {
  const edges = nodes.flatMap(({ successors }, from) =>
    successors.map((to, index) => ({ from, to, kind: successors.length === 2 ? ["holds", "fails"][index] : "always", lane: 0 })),
  );
  const [before, after] = [edges.filter((it) => it.to <= it.from), edges.filter((it) => it.to > it.from + 1)].map(assignLanes);
  const longest = nodes.flatMap((node) => [node.name, ...node.lines]).reduce((most, line) => Math.max(most, line.length), 0);
  const left = before ? LANE * (before + 1) + 1 : 1;
  const right = left + longest * CHARACTER + 2 * PADDING;
  const tops = [1];
  for (const { lines } of nodes) tops.push(tops[tops.length - 1] + (lines.length + 1) * LINE + 2 * PADDING + GAP);
  const bottom = (/** @type {number} */ index) => tops[index + 1] - GAP;

  /** @param {Edge} edge */
  const arrow = ({ from, to, kind, lane }) => {
    const [side, outwards] = to > from ? [right, 1] : [left, -1];
    const x = side + outwards * LANE * (lane + 2);
    const path =
      to === from + 1
        ? `M${left + 40} ${bottom(from)}V${tops[to]}m-4 -6l4 6l4 -6`
        : `M${side} ${bottom(from) - 10}H${x}V${tops[to] + 12}H${side}m${6 * outwards} -4l${-6 * outwards} 4l${6 * outwards} 4`;
    return shape("path", { class: `edge ${kind}`, d: path }, shape("title", {}, `${nodes[from].name} to ${nodes[to].name}`));
  };
  const blocks = nodes.map((node, index) => {
    const [x, y] = [left, tops[index]];
    const lines = [node.name, ...node.lines].map((line, at) => shape("text", { x: x + PADDING, y: y + PADDING + LINE * at + 12 }, line));
    return shape("g", { class: "block" }, shape("rect", { x, y, width: right - left, height: bottom(index) - y, rx: 6 }), ...lines);
  });
  const size = { width: right + LANE * (after + 1) + 2, height: bottom(nodes.length - 1) + 2 };
  return shape("svg", { ...size, role: "group", "aria-label": `The control flow of ${name}` }, ...blocks, ...edges.map(arrow));
}
