// The editor, and the files behind it.

import assert from "node:assert/strict";
import { existsSync, mkdirSync, readFileSync, readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { until } from "./bench.js";
import { test } from "./harness.js";

const SOURCE = "@1\nD=A\n@R0\nM=D\n(END)\n@END\n0;JMP\n";

test("a breakpoint follows its line through edits here and on disk", async (bench) => {
  await bench.open({ "a.asm": SOURCE });
  await bench.goTo(4);
  await bench.press("F9", "Enter", "ArrowUp");
  await bench.page.keyboard.type("D=D+1");
  await bench.shows(".row.breakpoint :is(.line-number, .code)", "5|M=D");
  await bench.press("Control+s");
  await until(() => bench.read("a.asm"), SOURCE.replace("M=D", "D=D+1\nM=D"));

  bench.write("a.asm", `// One\n// Two\n${bench.read("a.asm").replace("@1", "@40")}// Three\n`);
  await bench.shows(".row.breakpoint :is(.line-number, .code)", "7|M=D");
  await bench.press("F8");
  await bench.shows("#state", "At a breakpoint");
  await bench.shows(bench.register("D"), "41");
});

test("a save does not overwrite a change on disk", async (bench) => {
  await bench.open({ "a.asm": SOURCE });
  for (const [mine, choice, kept] of [["@2", "#keep-disk", "@2000"], ["@3", "#keep-page", "@3"]]) {
    await bench.retype(1, mine);
    await bench.page.waitForSelector("#files .changed");
    bench.write("a.asm", SOURCE.replace("@1", `${mine}000`));
    await bench.press("Control+s");
    await bench.shows("#notice", /changed on disk/);
    assert.equal(bench.read("a.asm"), SOURCE.replace("@1", `${mine}000`));
    await bench.page.click(choice);
    await bench.shows(`${bench.row(1)} .code`, kept);
    await bench.page.waitForSelector("#save:disabled");
    assert.equal(bench.read("a.asm"), SOURCE.replace("@1", kept));
    await bench.press("Shift+F8");
  }
  const mode = () => statSync(join(bench.folder, "a.asm")).mode;
  const usual = mode();
  rmSync(join(bench.folder, "a.asm"));
  await bench.press("Control+s");
  await until(() => bench.read("a.asm"), SOURCE.replace("@1", "@3"));
  assert.deepEqual(readdirSync(bench.folder), ["a.asm"]);
  assert.equal(mode(), usual);
});

test("a conflict shows on a tab behind", async (bench) => {
  await bench.open({ "a.s": '.include "b.s"\n', "b.s": "nop\n" }, ["a.s"]);
  await bench.page.getByRole("tab", { name: "b.s" }).click();
  await bench.retype(1, "ret");
  await bench.page.waitForSelector("#files .changed");
  await bench.page.getByRole("tab", { name: "a.s" }).click();
  bench.write("b.s", "hlt\n");
  await bench.shows("#files .conflict", "b.s");
});

test("typing that is overtaken by a change on disk is kept, as a conflict", async (bench) => {
  await bench.open({ "a.s": "nop\nnop\n" });
  for (const [mine, theirs, choice, kept] of [["ret", "hlt\n", "#keep-disk", "hlt\n"], ["cld", "std\n", "#keep-page", "cld\n"]]) {
    // The page's messages are held up until the change on disk has reached it.
    const delay = await bench.page.evaluateHandle(async () => {
      const [{ on }, { send }] = [await import(`${location.href}connection.js`), WebSocket.prototype];
      const heard = new Promise((resolve) => on("files", (/** @type {any} */ reply) => reply.files[0].text && resolve(0)));
      WebSocket.prototype.send = function (/** @type {string} */ message) {
        heard.then(() => send.call(this, message));
      };
      return { end: () => heard.then(() => void (WebSocket.prototype.send = send)) };
    });
    await bench.retype(1, mine);
    bench.write("a.s", theirs);
    await delay.evaluate((it) => it.end());
    await bench.shows("#files .conflict", "a.s");
    await bench.shows(`${bench.row(1)} .code`, mine);
    await bench.page.click(choice);
    await bench.page.waitForSelector("#save:disabled");
    await bench.shows(`${bench.row(1)} .code`, kept.trim());
    assert.equal(bench.read("a.s"), kept);
  }
});

test("typing goes to the caret after a change on disk, and with the caret out of sight", async (bench) => {
  const source = Array.from({ length: 600 }, (_, line) => `@${line + 1}\n`).join("");
  await bench.open({ "long.asm": source }, ["long.asm", "-m", "hack"]);
  await bench.goTo(400);
  await bench.press("End");
  await bench.shows(".row.chosen .code", "@400");
  // A slow editor leaves the file empty for a moment.
  bench.write("long.asm", "");
  await bench.page.waitForTimeout(250);
  bench.write("long.asm", `${source.replace("@401", "@0")}D=0\n`);
  await bench.shows(`${bench.row(401)} .contents`, "0000000000000000");
  await bench.page.waitForTimeout(100);
  await bench.shows(`${bench.row(401)} .code`, "@0");
  await bench.press("7");
  await bench.page.locator("#editor").evaluate((editor) => editor.scrollTo(0, 0));
  await bench.shows(`${bench.row(1)} .code`, "@1");
  await bench.page.keyboard.insertText("1");
  await bench.press("Control+s");
  await until(() => bench.read("long.asm"), `${source.replace("@400\n@401", "@40071\n@0")}D=0\n`);
});

test("a step into another file leaves that file's caret where it was", async (bench) => {
  const files = { "a.s": '.globl _start\n_start: nop\n.include "b.s"\n', "b.s": "inc %eax\ninc %ebx\n" };
  await bench.open(files, ["a.s"]);
  await bench.goTo(3);
  await bench.press("F7");
  await bench.shows(".row.next .code", "inc %eax");
  await bench.press("#", "Control+s");
  await until(() => bench.read("b.s"), `#${files["b.s"]}`);
});

test("a save that would spoil the encoding is refused until the line is mended", async (bench) => {
  const text = (/** @type {string} */ comment) => `# è\nnop # ${comment}\n`;
  const files = {
    "latin.s": Buffer.from(text(""), "latin1"),
    "bom.s": Buffer.concat([Buffer.from(`\uFEFF${text("").trimEnd()}`), Buffer.from([0xe8, 10])]),
    "wide.s": Buffer.from(`\uFEFF${text("\uD800")}`, "utf16le"),
  };
  await bench.open(files);
  for (const [name, line, typed, refusal, mended] of /** @type {const} */ ([
    ["latin.s", 2, "nop # čé€", /latin.s: line 2 has `č`/, Buffer.from(text("é"), "latin1")],
    ["bom.s", 1, "# è ", /bom.s: line 2 has `\uFFFD`/, Buffer.from(`\uFEFF${text("é")}`)],
    ["wide.s", 1, "# è ", /wide.s: line 2 has `\uFFFD`/, Buffer.from(`\uFEFF${text("é")}`, "utf16le")],
  ])) {
    await bench.page.getByRole("tab", { name }).click();
    await bench.retype(line, typed);
    await bench.press("Control+s");
    await bench.shows("#notice", refusal);
    assert.equal(bench.read(name), files[name].toString("latin1"));
    await bench.retype(1, "# è");
    await bench.retype(2, "nop # é");
    await bench.press("Control+s");
    await until(() => bench.read(name), mended.toString("latin1"));
  }
});

test("an included file keeps its breakpoints while it is out of the program", async (bench) => {
  await bench.open({ "a.nasm": 'global _start\n_start: nop\n%include "b.inc"\n', "b.inc": "nop\nhlt\n" }, ["a.nasm"]);
  await bench.page.getByRole("tab", { name: "b.inc" }).click();
  await bench.page.click(`${bench.row(2)} .margin`);
  await bench.shows(".row.breakpoint .code", "hlt");
  await bench.page.getByRole("tab", { name: "a.nasm" }).click();
  await bench.goTo(3);
  await bench.press(";");
  await bench.shows("#files button", "a.nasm");
  bench.write("b.inc", "nop\ncld\nhlt\n");
  await bench.press("Backspace", "F8");
  await bench.shows("#state", "At a breakpoint");
  await bench.shows(".row.next.breakpoint .code", "hlt");
});

test("a file in one of tenon.toml's include folders can be saved", async (bench) => {
  for (const folder of ["own", "lib"]) mkdirSync(join(bench.folder, folder));
  await bench.open({ "tenon.toml": 'include = ["lib"]\n', "own/a.s": '.include "b.s"\n', "lib/b.s": "nop\n" }, ["own/a.s"]);
  await bench.page.getByRole("tab", { name: "b.s" }).click();
  await bench.retype(1, "ret");
  await bench.press("Control+s");
  await until(() => bench.read("lib/b.s"), "ret\n");
});

test("a source with a NUL in it can be mended", async (bench) => {
  await bench.open({ "a.s": "nop # \0\nret\n" });
  await bench.retype(1, "nop");
  await bench.press("Control+s");
  await until(() => bench.read("a.s"), "nop\nret\n");
});

test("a save keeps the file's encoding and line ends", async (bench) => {
  /** @type {Record<string, (text: string) => Buffer>} */
  const encodings = {
    "bom.sic": (text) => Buffer.from(`\uFEFF${text}`),
    "latin.sic": (text) => Buffer.from(text, "latin1"),
    "wide.sic": (text) => Buffer.from(`\uFEFF${text}`, "utf16le"),
  };
  const text = (/** @type {string} */ name) => `${name.slice(0, 3)} START 0\r\n RSUB . é\r\n END`;
  await bench.open(Object.fromEntries(Object.entries(encodings).map(([name, encode]) => [name, encode(text(name))])));
  for (const [name, encode] of Object.entries(encodings)) {
    await bench.page.getByRole("tab", { name }).click();
    await bench.goTo(2);
    await bench.press("End", "!", "Enter", "Control+s");
    await until(() => readFileSync(join(bench.folder, name)), encode(text(name).replace("é", "é!\r\n ")));
  }
});

test("colours and marks are in place after wide characters, and markup stays text", async (bench) => {
  const name = "<img src=x>.s";
  await bench.open({ [name]: '.ascii "😀<i>é</i>"; mov %nothing, %eax # <script>\n' });
  await bench.shows(".is-string, .is-comment", '"😀<i>é</i>"|# <script>');
  await bench.shows(".wrong", /^%?\|?nothing$/);
  await bench.shows("#files button", name);
});

test("a long file is edited at both ends, searched and undone", async (bench) => {
  const source = Array.from({ length: 5000 }, (_, line) => `@${line}\n`).join("");
  await bench.open({ "long.asm": source }, ["long.asm", "-m", "hack"]);
  await bench.page.click("#text", { position: { x: 100, y: 10 } });
  await bench.page.locator("#editor").evaluate((editor) => editor.scrollTo(0, 50_000));
  await bench.shows(`${bench.row(2501)} .code`, "@2500");
  await bench.press("7", "Control+End", "D", "=", "0", "Control+f");
  await bench.page.keyboard.type("@4321");
  await bench.shows(".row:has(.found) .line-number", "4322");
  await bench.press("Escape", "Delete", "Control+s");
  await until(() => bench.read("long.asm"), `${source.replace("@0", "@07").replace("@4321", "")}D=0`);
  assert((await bench.page.locator(".row").count()) < 100);
  await bench.press("Control+z", "Control+z", "Control+z", "Control+s");
  await until(() => bench.read("long.asm"), source);
  await bench.press("Control+a", "D", "Control+s");
  await until(() => bench.read("long.asm"), "D");
});

test("only the program's own files can be written", async (bench) => {
  mkdirSync(join(bench.folder, "own"));
  const files = { "own/a.s": '.include "own/b.s"\n.include "c.s"\n', "own/b.s": "nop\n", "c.s": "ret\n", "d.s": "hlt\n" };
  await bench.open(files, ["own/a.s"]);
  await bench.shows("#files button", "a.s|b.s|c.s");
  await bench.shows("#files .library", "c.s");
  const refusals = await bench.page.evaluate(async () => {
    const { on, send } = await import(`${location.href}connection.js`);
    const found = [];
    for (const file of ["c.s", "d.s"]) {
      send({ type: "file", file, change: { edit: { epoch: 0, first: 0, removed: 1, lines: ["int3"] } } });
      send({ type: "file", file, change: "save" });
      found.push((await new Promise((resolve) => on("refusal", resolve))).message);
    }
    return found;
  });
  assert.match(refusals.join(), /c.s: it is not one of the program's own files,d.s is not a file of this program/);
  assert.deepEqual([bench.read("c.s"), bench.read("d.s")], ["ret\n", "hlt\n"]);
});

test("a reload keeps unsaved work, and stopping tenon ends the program", async (bench) => {
  await bench.open({ "spin.s": ".globl _start\n_start: nop\n" });
  await bench.retype(2, "_start: pause; jmp _start");
  await bench.page.waitForSelector("#files .changed");
  await bench.page.reload();
  await bench.shows(`${bench.row(2)} .code`, "_start: pause; jmp _start");
  await bench.press("F8");
  await bench.shows("#state", "Running");
  const pid = bench.process?.pid;
  const child = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").trim();
  assert(existsSync(`/proc/${child}/exe`));
  await bench.stop();
  await bench.shows("#gone", /tenon has stopped/);
  await until(() => existsSync(`/proc/${child}/exe`), false);
});
