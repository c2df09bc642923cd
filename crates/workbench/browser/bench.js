// A workbench of a test's own: a folder, `tenon open` in it, and a tab of Chromium on its page.
// TENON names the binary, and CHROMIUM the browser if it is not on the PATH.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

/** @import { Browser, Page } from "playwright-core" */

export const PROJECT = fileURLToPath(new URL("../../..", import.meta.url));
const TENON = resolve(process.env.TENON ?? join(process.env.CARGO_TARGET_DIR ?? join(PROJECT, "target"), "debug/tenon"));
const PATIENCE = 10_000;

export function launch() {
  const onPath = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, "chromium"));
  const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);
  assert(executablePath, "install Chromium, or name it in CHROMIUM");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/** @param {Browser} browser */
export function newTab(browser) {
  return browser.newPage({ viewport: { width: 1024, height: 720 } });
}

/** Waits until `read` gives what is expected. @param {() => unknown} read @param {unknown} expected */
export async function until(read, expected) {
  for (const deadline = Date.now() + PATIENCE; ; await setTimeout(15)) {
    try {
      const found = await read();
      return expected instanceof RegExp ? assert.match(`${found}`, expected) : assert.deepEqual(found, expected);
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

export class Bench {
  folder = mkdtempSync(join(tmpdir(), "tenon-"));
  /** What the page's scripts have thrown, or the browser has refused. @type {string[]} */
  errors = [];
  /** @type {import("node:child_process").ChildProcess | undefined} */
  process;

  /** @param {Page} page */
  constructor(page) {
    this.page = page;
    page.setDefaultTimeout(PATIENCE);
    page.on("pageerror", (error) => this.errors.push(`${error.stack}`));
    page.on("console", (message) => message.type() === "error" && this.errors.push(message.text()));
  }

  /** @param {Record<string, string | Uint8Array>} files @param {string[]} words What follows `tenon open`. */
  async open(files, words = Object.keys(files)) {
    for (const [name, contents] of Object.entries(files)) this.write(name, contents);
    await this.start(words);
    await this.page.waitForSelector(words.length ? ".row" : "#examples button");
  }

  /** @param {string[]} words */
  async start(words) {
    const child = spawn(TENON, ["open", "--no-browser", ...words], { cwd: this.folder, stdio: ["ignore", "pipe", "ignore"] });
    this.process = child;
    for await (const address of createInterface(child.stdout)) return this.page.goto(address);
    throw new Error("tenon printed no address");
  }

  async stop() {
    if (this.process?.kill("SIGINT")) await once(this.process, "exit");
  }

  async close() {
    this.page.removeAllListeners();
    await this.stop();
    rmSync(this.folder, { recursive: true });
    assert.deepEqual(this.errors, []);
  }

  /** @param {string} name @param {string | Uint8Array} contents */
  write(name, contents) {
    writeFileSync(join(this.folder, name), contents);
  }

  /** @param {string} name */
  read(name) {
    return readFileSync(join(this.folder, name), "latin1");
  }

  /** Waits until these elements have this text. @param {string} selector @param {string | RegExp} expected */
  shows(selector, expected) {
    return until(async () => (await this.page.locator(selector).allTextContents()).join("|"), expected);
  }

  /** The selector of a line's row. Lines count from 1. @param {number} line */
  row(line) {
    return `.row[data-line="${line - 1}"]`;
  }

  /** The selector of a register's value. @param {string} name */
  register(name) {
    return `#registers .entry:has(.name:text-is("${name}")) .value`;
  }

  /** Puts the caret at the start of a line. @param {number} line */
  async goTo(line) {
    await this.page.fill("#find", "");
    await this.page.fill("#find", `:${line}`);
    await this.page.keyboard.press("Enter");
  }

  /** @param {...string} keys */
  async press(...keys) {
    for (const key of keys) await this.page.keyboard.press(key);
  }

  /** Types over a whole line. @param {number} line @param {string} text */
  async retype(line, text) {
    await this.goTo(line);
    await this.press("Shift+End");
    await this.page.keyboard.insertText(text);
  }

  /** @param {string} selector @param {string} value */
  async set(selector, value) {
    await this.page.click(selector);
    await this.page.keyboard.insertText(value);
    await this.press("Enter");
  }

  /** Whether the pixel at a place on the machine's screen is black. @param {number} x @param {number} y */
  isBlack(x, y) {
    const read = (/** @type {HTMLCanvasElement} */ canvas, /** @type {number[]} */ [x, y]) =>
      canvas.getContext("2d")?.getImageData(x, y, 1, 1).data.join() === "0,0,0,255";
    return this.page.locator("#picture").evaluate(read, [x, y]);
  }
}
