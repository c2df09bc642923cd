// Runs each test of a file with a workbench of its own, in one tab.

import * as node from "node:test";
import { Bench, launch, newTab } from "./bench.js";

const browser = await launch();
const page = await newTab(browser);
node.after(() => browser.close());

/** @param {string} name @param {(bench: Bench) => Promise<unknown>} body */
export function test(name, body) {
  node.test(name, async () => {
    const bench = new Bench(page);
    try {
      await body(bench);
    } finally {
      await bench.close();
    }
  });
}
