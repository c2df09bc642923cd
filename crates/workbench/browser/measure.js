// Times the workbench on a Hack program that draws, for `cargo xtask bench`: node measure.js FILE
// With --opening after it, FILE may be any program, and one time is printed, in milliseconds.

import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { Bench, launch, newTab } from "./bench.js";

const isOnlyOpened = process.argv[3] === "--opening";
// The browser's first page is slower than any that a user opens.
const ROUNDS = isOnlyOpened ? 2 : 7;
const PLAYED_ROUNDS = isOnlyOpened ? 0 : 3;
const PLAYING_TIME = 4000;

const [file, source] = [basename(process.argv[2]), readFileSync(process.argv[2])];
const browser = await launch();

/** @param {number[]} samples @param {string} name @param {string} unit */
function report(samples, name, unit) {
  samples.sort((one, other) => one - other);
  const [least, median, most] = [0, samples.length >> 1, samples.length - 1].map((at) => samples[at].toFixed(1));
  console.log(`  ${name.padEnd(26)}${median.padStart(10)} ${unit} (${least} to ${most})`);
}

/** Runs in the page: the time at which a line stands painted with its code, or a stage, beside it. */
async function shown() {
  while (!document.querySelector(".contents:not(:empty), #stages pre")) await new Promise(requestAnimationFrame);
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  return Date.now();
}

/** Runs in the page: how many of the browser's frames in a second show a new state of the machine. @param {number} time */
async function frames(time) {
  let [count, last] = [0, ""];
  const start = performance.now();
  while (performance.now() - start < time) {
    await new Promise(requestAnimationFrame);
    const steps = document.getElementById("steps")?.textContent ?? "";
    if (steps !== last) [count, last] = [count + 1, steps];
  }
  return (1000 * count) / (performance.now() - start);
}

const [openings, rates] = /** @type {number[][]} */ ([[], []]);
for (let round = 0; round < ROUNDS; round++) {
  const bench = new Bench(await newTab(browser));
  bench.write(file, source);
  const start = Date.now();
  await bench.start([file]);
  openings.push((await bench.page.evaluate(shown)) - start);
  if (round < PLAYED_ROUNDS) {
    await bench.press("F8");
    // The first millions of steps go to setting the game up.
    await bench.shows("#steps", /^[5-9],...,... /);
    rates.push(await bench.page.evaluate(frames, PLAYING_TIME));
  }
  await bench.page.close();
  await bench.close();
}
if (isOnlyOpened) {
  console.log(openings.at(-1));
} else {
  report(openings, "from the command to paint", "ms");
  report(rates, "playing", "frames a second");
}
await browser.close();
