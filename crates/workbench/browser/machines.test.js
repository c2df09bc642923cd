// Each kind of machine, from a mistake in the source to the program's output.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { PROJECT, until } from "./bench.js";
import { test } from "./harness.js";

/**
 * Programs that count to 3. Line `loop` adds one to `register`, and is written wrongly at first.
 * `fields` are the bits of the right instruction.
 */
const COUNTERS = [
  {
    name: "count.sic",
    source: "P START 0\nFIRST LDA #48\nLOOP ADD ONE\n WD #1\n COMP #51\n JLT LOOP\n RSUB\n END FIRST\n",
    loop: 3, error: /ONE is not defined/, mended: "LOOP ADD #1", margin: "3|0003|190001",
    fields: "000110|0|1|0|0|0|0|000000000001", register: "A", values: ["000030", "000031"],
  },
  {
    name: "count.s",
    source: `.globl _start\n_start: mov $48, %ebx\nloop: inc %ebz\n push %rbx\n mov $1, %eax\n mov $1, %edi\n mov %rsp, %rsi
      mov $1, %edx\n syscall\n cmp $51, %ebx\n jl loop\n mov $60, %eax\n xor %edi, %edi\n syscall\n`,
    loop: 3, error: /ebz/, mended: "loop: inc %ebx", margin: "3|401005|FFC3",
    fields: "11111111|11|000|011", register: "rbx", values: ["0000000000000030", "0000000000000031"],
  },
  {
    name: "count.nasm",
    source: `bits 32\nglobal _start\n_start: mov esi, 48\nagain: inc [esi]\n push esi\n mov eax, 4\n mov ebx, 1\n mov ecx, esp
      mov edx, 1\n int 0x80\n cmp esi, 51\n jl again\n mov eax, 1\n xor ebx, ebx\n int 0x80\n`,
    loop: 4, error: /how many bytes/, mended: "again: inc esi", margin: /^4\|\w+\|46$/,
    fields: "01000110", register: "esi", values: ["00000030", "00000031"],
  },
  {
    name: "count.asm",
    source: `;> reg a: 8, mem m[256]: 8, pc: 8\n#ruledef {\n set {v: u8} => 0x10 @ v ;> a = v\n add {v: u4} => 0x2 @ v ;> a = a + v
      below {v: u8}, {to: u8} => 0x30 @ v @ to ;> putc(a), if a < v { pc = to }\n stop => 0xff ;> halt\n}
      set 48\nloop: add 16\n below 51, loop\n stop\n`,
    loop: 9, error: /16 does not fit/, mended: "loop: add 1", margin: "9|0002|21",
    fields: "0010|0001", register: "a", values: ["30", "31"],
  },
  {
    name: "hack.asm",
    source: "@SCREEN\nD=0\n(LOOP)\nD=D+2\n@SCREEN\nM=D\n@3\nD=D-A\n@END\nD;JEQ\n@SCREEN\nD=M\n@LOOP\n0;JMP\n(END)\n@END\n0;JMP\n",
    loop: 4, error: /cannot compute D\+2/, mended: "D=D+1", margin: "4|2|1110011111010000",
    fields: "111|0|011111|010|000", register: "D", values: ["0", "1"],
  },
];

for (const { name, source, loop, error, mended, margin, fields, register, values } of COUNTERS) {
  test(`${name}: error, fix, break, step, step back, output`, async (bench) => {
    await bench.open({ [name]: source });
    await bench.shows(`${bench.row(loop)} .message`, error);
    assert(await bench.page.isDisabled("#run"));

    await bench.retype(loop, mended);
    await bench.shows("#state", "Ready");
    await bench.shows(`${bench.row(loop)} .margin span`, margin);
    await bench.shows("#encoding .bits", fields);

    await bench.page.click(`${bench.row(loop)} .margin`);
    await bench.page.click("#run");
    await bench.shows("#state", "At a breakpoint");
    await bench.shows(".row.next.breakpoint .code", mended);
    await bench.shows(bench.register(register), values[0]);
    await bench.press("F7");
    await bench.shows(`${bench.register(register)}.changed`, values[1]);
    await bench.press("Shift+F7");
    await bench.shows(bench.register(register), values[0]);

    await bench.press("F9", "F8");
    await bench.shows("#state", "Halted");
    if (register !== "D") return bench.shows("#output", "123");
    assert.deepEqual(await Promise.all([0, 1, 2].map((x) => bench.isBlack(x, 0))), [true, true, false]);
  });
}

/** @param {string} path */
function example(path) {
  return { [path.replace(/.*\//, "")]: readFileSync(join(PROJECT, "examples", path)) };
}

test("a program waits for input, and going back takes its output back", async (bench) => {
  await bench.open(example("sic/shout.asm"));
  await bench.press("F8");
  await bench.shows("#state", "Waiting for input");
  await bench.page.keyboard.type("<b>");
  await bench.press("Control+d");
  await bench.shows("#state", "Halted");
  await bench.shows("#output .written", "<|B|>");
  await bench.press(...Array(7).fill("Shift+F7"));
  await bench.shows("#output .written", "<|B");
  await bench.set(bench.register("A"), "33");
  await bench.press("F8");
  await bench.shows("#output .written", "<|B|!");
  await bench.press("Shift+F8");
  await bench.shows("#output .written", "");
});

test("a run after a halt stops at the first instruction's breakpoint, and keeps what was typed ahead", async (bench) => {
  await bench.open({ "echo.sic": "P START 0\nFIRST RD #0\n WD #1\nHALT J HALT\n END FIRST\n" });
  await bench.press("F8");
  await bench.shows("#state", "Waiting for input");
  await bench.press("a", "b", "Enter");
  await bench.shows("#state", "Halted");
  await bench.page.click(`${bench.row(2)} .margin`);
  await bench.press("F8");
  await bench.shows("#state, #steps", "At a breakpoint|0 steps");
  await bench.press("F8");
  await bench.shows("#output .written", "b");
});

test("a step over a call into the C library outlasts a wait for input", async (bench) => {
  await bench.open({ "echo.s": ".globl main\nmain: push %rbx\n call getchar\n pop %rbx\n ret\n" });
  await bench.press("F7", "F10");
  await bench.shows("#state", "Waiting for input");
  await bench.press("A", "Enter");
  await bench.shows(".row.next .code", " pop %rbx");
  await bench.press("Shift+F7");
  await bench.shows("#state", /system call|full speed/);
  await bench.press("F8");
  await bench.shows("#state", "Halted with status 65");
});

test("a step over a long call comes back to its own level", async (bench) => {
  const routine = "SLOW LDX #0\nAGAIN +TIX #600000\n JLT AGAIN\n RSUB";
  await bench.open({ "long.sic": `P START 0\nFIRST JSUB SLOW\nHALT J HALT\n${routine}\n END FIRST\n` });
  await bench.press("F10");
  await bench.shows("#state, #steps", "Paused|1,200,003 steps");
});

test("a fault stands at its line", async (bench) => {
  await bench.open(example("x86/average.s"));
  await bench.press("F8");
  await bench.shows("#state", "Stopped by a fault");
  await bench.shows(".row.error.next .code", /div/);
});

test("memory and symbols can be changed, and the stack is shown", async (bench) => {
  await bench.open(example("hack/gcd.asm"));
  await bench.set("#memory .value >> nth=0", "258");
  await bench.set("#memory .value >> nth=1", "70000");
  await bench.shows("#notice", /70,000 does not fit/);
  await bench.page.click("[aria-controls=stack]");
  await bench.shows("#stack .entry:has(.marked) .address", "258");
  await bench.press("ArrowRight");
  await bench.page.fill("#query", "r1");
  await bench.shows("#symbols .name", /^R1\|R10/);
  await bench.set("#symbols .value >> nth=0", "0x2B");
  await bench.press("F8");
  await bench.page.fill("#query", "R2");
  await bench.shows("#symbols .value", "43");
});

test("Hack's keyboard and screen", async (bench) => {
  await bench.open(example("hack/sketch.asm"));
  await bench.press("F8");
  await until(() => bench.isBlack(256, 128), true);
  await bench.page.click("#screen");
  for (const [key, x, y] of /** @type {const} */ ([["ArrowLeft", 240, 128], ["ArrowUp", 240, 112]])) {
    assert(!(await bench.isBlack(x, y)));
    await bench.page.keyboard.down(key);
    await until(() => bench.isBlack(x, y), true);
    await bench.page.keyboard.up(key);
    await bench.page.fill("#query", "KBD");
    await bench.shows("#memory .marked", "0");
    await bench.page.click("#screen");
  }
});

test("SicTools' keyboard, screens and redraw flag", async (bench) => {
  await bench.open(example("sic/typewriter.asm"));
  await bench.press("F8");
  await until(() => bench.isBlack(0, 0), false);
  await bench.page.fill("#query", "0xB000");
  await bench.page.click("[aria-controls=screen]");
  await bench.shows("#memory .marked", "00");
  await bench.page.check("#signals");
  await bench.shows("#memory .marked", "01");
  await bench.page.click("[aria-controls=text-screen]");
  await bench.press("Tab", "q");
  await bench.shows("#characters", /^>Q {78}\n/);
});

test("IC: an error, the stages, the graph, a breakpoint, and a run with input", async (bench) => {
  const body =
    "int n = Library.stoi(Library.readln(), 0);\nwhile (n > 0) {\nLibrary.printi(m * (2 + 3));\nn = n - 1;\n}\nLibrary.println(\"!\");";
  await bench.open({ "a.ic": `class A { static void main(string[] arguments) {\n${body}\n} }\n` });
  await bench.shows(`${bench.row(4)} .wrong`, "m");
  await bench.page.selectOption(".stage >> nth=1", "tokens");
  await bench.shows("#stages pre", /while/);

  await bench.retype(4, "Library.printi(n * (2 + 3));");
  await bench.page.selectOption(".stage >> nth=1", "ir");
  await bench.shows("#stages pre", /\b5\b/);
  await bench.page.uncheck("#optimises");
  await bench.shows("#stages pre", /\b2\b.*\b3\b/);
  await bench.shows("#stages .block", /printi/);
  assert.deepEqual(await Promise.all([".holds", ".fails"].map((kind) => bench.page.locator(kind).count())), [1, 1]);

  await bench.page.click(`${bench.row(4)} .margin`);
  await bench.press("F8");
  await bench.shows("#state", "Waiting for input");
  await bench.press("2", "Enter");
  await bench.shows(".row.next .line-number", "4");
  await bench.press("F7");
  await bench.shows(".row.next .line-number", "5");
  await bench.press("F9", "F8");
  await bench.shows("#state", "Halted");
  await bench.shows("#output .written", "105!\n");
});

test("IC: a graph is fetched when its method is chosen, and a long one is not drawn", async (bench) => {
  const long = `static void long(int n) {\n${"Library.printi(n);\n".repeat(5001)}}`;
  await bench.open({ "a.ic": `class A { static void main(string[] a) { long(1); }\nint other() { return 42; }\n${long} }\n` });
  await bench.shows("#state", "Ready");
  await bench.shows("#stages pre", /prints it all$/);
  await bench.page.selectOption(".method >> nth=0", "A.other");
  await bench.shows("#stages .block", /return 42/);
  await bench.page.selectOption(".method >> nth=0", "A.long");
  await bench.shows("#stages .empty", /too long/);
});

test("the slowest speed is a step a second", async (bench) => {
  await bench.open({ "spin.asm": "(A)\n@A\nD=D+1\n0;JMP\n" }, ["spin.asm", "-m", "hack"]);
  await bench.page.press("#speed", "Home");
  await bench.shows("#speed-text", "1 step/s");
  const start = Date.now();
  await bench.press("F8");
  await bench.shows("#steps", "2 steps");
  assert(Date.now() - start >= 1000);
});

test("endless output leaves the page alive, and is cut", async (bench) => {
  await bench.open({ "flood.sic": "P START 0\nFIRST LDA #120\nLOOP WD #1\n J LOOP\n END FIRST\n" });
  await bench.page.press("#speed", "End");
  await bench.press("F8");
  await bench.shows("#output .empty", /dropped/);
  await bench.press("F8");
  await bench.shows("#state", "Paused");
  await bench.shows("#output .written", "x".repeat(65536));
});

test("with no file, every example opens", async (bench) => {
  await bench.open({});
  for (const title of await bench.page.locator("#examples b").allTextContents()) {
    await bench.page.press(`#examples button:has(b:text-is("${title}"))`, "Enter");
    await bench.page.waitForSelector("#bench");
    await bench.shows(bench.row(1), /\w{3}/);
    await bench.shows("#state", title === "Mistakes" ? "The program cannot run" : "Ready");
    await bench.page.click("#show-examples");
  }
});
