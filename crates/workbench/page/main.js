// The workbench. Each module looks after one part of the page, and hears the engine's replies in
// the order of these imports.

import "./welcome.js";
import "./problems.js";
import "./controls.js";
import "./find.js";
import "./values.js";
import "./screens.js";
import "./console.js";
import "./memory.js";
import "./stages.js";

import { on } from "./connection.js";
import { byId, enableTabs, setText, showPanel } from "./dom.js";

const ENDED = "tenon has stopped. What is here can still be copied, but not saved or run.";
const REPLACED = "The workbench is now open in another tab. Reload this one to take it back.";

/** The first reason is the true one. @param {string} reason */
function giveUp(reason) {
  const banner = byId("gone");
  if (banner.hidden) setText(banner, reason);
  banner.hidden = false;
  for (const id of ["moves", "machine"]) byId(id).inert = true;
}

on("replaced", () => giveUp(REPLACED));
on("closed", () => giveUp(ENDED));

for (const list of document.querySelectorAll("[role=tablist]")) enableTabs(/** @type {HTMLElement} */ (list));
["encoding", "console", "memory"].forEach(showPanel);

byId("theme").onclick = () => {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
};
