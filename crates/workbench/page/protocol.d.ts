// The messages between the page and the engine. `src/protocol.rs` is their other half.

export type Command =
  | { type: "openExample"; index: number }
  | { type: "file"; file: string; change: Change }
  | { type: "machine"; action: Action }
  | { type: "explain"; file: string; line: number }
  | { type: "stages"; wanted: { name: string; method: string }[] }
  | { type: "optimise"; isOn: boolean }
  | { type: "speed"; speed: number | null }
  | { type: "view"; view: View }
  | { type: "ready" };

export type Change =
  | { edit: Splice & { epoch: number; isLate: boolean } }
  | "save"
  | { keep: "page" | "disk" }
  | { toggleBreakpoint: number };

export type Action =
  | { move: Move }
  | { set: [Target, string] }
  | { input: string }
  | "endInput"
  | { key: string | null };

export type Move = "run" | "pause" | "step" | "stepOver" | "stepBack" | "reset";
export type Splice = { first: number; removed: number; lines: string[] };
export type Target = { register: number } | { part: number } | { space: number; address: string; count: number };
export type View = { window: Window | null; signalsRedraws: boolean };

export type Window =
  | { pane: "memory"; space: number; at: string; skipped: number; rows: number; columns: number }
  | { pane: "stack"; pointer: string; rows: number }
  | { pane: "symbols"; filter: string };

/** By their `type`. The screen's pixels come as a binary message. */
export type Replies = {
  welcome: { examples: Example[] };
  files: { edits: number; files: Standing[] };
  build: { edits: number; outline: Outline };
  frame: { frame: Frame };
  encodings: { file: string; line: number; encodings: Explained[] };
  stages: { stages: [string, Stage | null][] };
  refusal: { message: string };
  replaced: object;
  pixels: Uint8Array;
  closed: object;
};

export type Example = { machine: string; title: string; about: string };

export type Standing = {
  name: string;
  home: "disk" | "example" | "library";
  epoch: number;
  text: string | null;
  isChanged: boolean;
  hasConflict: boolean;
  breakpoints: number[];
};

export type Outline = { problems: Problem[]; marks: Marks[]; machine: Parts | null; stages: string[]; optimises: boolean };
export type Stage = { text: string } | (Graph & { methods: string[] });
export type Graph = { name: string; nodes: { name: string; lines: string[]; successors: number[] }[] };
export type Marks = { file: string; kinds: string[]; notes: string; widths: [number, number] };
export type Spot = { file: string; line: number; from: number; to: number };
export type Problem = { isError: boolean; message: string; help: string[]; spot: Spot | null; related: [Spot, string][] };
export type Explained = { statement: string; fields: Field[]; steps: string[] };
export type Field = { name: string; bits: string; meaning: string; parts: Field[] };

export type Parts = {
  isHexadecimal: boolean;
  registers: [string, number][];
  usualRegisters: number;
  spaces: [string, number][];
  home: [number, string];
  hasConsole: boolean;
  hasKeyboard: boolean;
  hasTextScreen: boolean;
  screen: Picture | null;
};

export type Picture = { width: number; height: number; pixelBits: number; palette: number[][]; redrawFlag: string | null };
export type State = "paused" | "running" | "waiting" | "atBreakpoint" | "atStartOfHistory" | "halted" | "faulted";

export type Frame = {
  state: State;
  steps: string;
  isCounted: boolean;
  barrier: string | null;
  exitStatus: number;
  awaited: number | null;
  lines: [string, number][];
  instruction: string | null;
  problems: Problem[];
  registers: Value[];
  table: Table;
  textScreen: string | null;
  transcript: Transcript | null;
};

export type Value = { target: Target; hex: string; number: string; isReal: boolean; remark: string | null };
export type Table = { pane: Window["pane"] | ""; rows: Row[]; note: string; edge: number | null };
export type Row = { address: string; name: string; values: Value[]; marked: number | null; isBeyond: boolean };
export type Transcript = { stretches: [number, boolean, string][]; isCut: boolean; unread: string };
