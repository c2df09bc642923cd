// Runs each test of a file with a workbench of its own, in one browser.

import * as node from "node:test";
import { Bench, launch } from "./bench.js";

const browser = await launch();
node.after(() => browser.close());

/** @param {string} name @param {(bench: Bench) => Promise<unknown>} body */
export function test(name, body) {
  node.test(name, async () => {
    const bench = await Bench.create(browser);
    try {
      await body(bench);
    } finally {
      await bench.close();
    }
  });
}
