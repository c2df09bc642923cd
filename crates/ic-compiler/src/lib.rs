//! Compiles a checked IC program to x86-64 assembly language.
//!
//! ```text
//! checked tree ─ lower ─→ IR ─ optimise ─→ IR ─ allocate ─→ places ─ emit, peephole ─→ text
//! ```
//!
//! Lowering recurses over the tree, so deep expressions need a large stack.

mod dataflow;
mod dot;
mod ir;
mod lists;
mod lower;
mod optimise;
mod x86;

use tenon_ic::Program;
use tenon_source::{Diagnostics, Origin, SourceFile, Sources, Text};

use self::ir::{Function, Printer, Unit};

pub struct Options<'a> {
    pub file: &'a SourceFile,
    /// The working folder, for the debug information.
    pub folder: &'a str,
    pub optimises: bool,
    pub debug_info: bool,
    /// Whether every allocation starts a collection, to test the collector and the stack maps.
    pub collects_always: bool,
    /// What [`compile_runtime`] gave, with its start. It ends the program's assembly language.
    pub runtime: &'a str,
}

impl Options<'_> {
    /// Whether each variable has a place in the frame, where a debugger finds it.
    fn shows_variables(&self) -> bool {
        self.debug_info && !self.optimises
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Ir,
    /// The IR at the start, and after each pass that changes it.
    Passes,
    Cfg,
    Liveness,
    Interference,
    Frames,
    /// With comments.
    Asm,
}

/// The control-flow graph of one method. Its first node is the entry.
#[derive(Clone, Debug)]
pub struct Graph {
    pub name: String,
    pub nodes: Vec<Node>,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub name: String,
    pub lines: Vec<String>,
    /// After a branch, the first is where the condition holds.
    pub successors: Vec<usize>,
}

/// The whole program in GNU syntax, from `_start`. It needs no library.
pub fn compile(program: &Program, options: &Options) -> String {
    x86::assembly(&optimised(program, options, None), options, false)
}

pub fn show(program: &Program, options: &Options, stage: Stage) -> String {
    let mut passes = String::new();
    let unit = &optimised(program, options, (stage == Stage::Passes).then_some(&mut passes));
    let each = |show: &dyn Fn(&Function, &str) -> String| {
        let methods = unit.methods().map(|id| id.index());
        methods
            .map(|id| show(&unit.functions[id], &unit.symbols[id]))
            .collect::<Vec<_>>()
            .join("\n")
    };
    let allocated = |function: &Function| x86::allocate(function.clone(), options);
    match stage {
        Stage::Passes if options.optimises => passes,
        Stage::Ir | Stage::Passes => each(&|it, name| Printer::new(unit, it).function(name)),
        Stage::Cfg => {
            dot::whole("digraph", &each(&|it, name| dot::control_flow(&graph(unit, it, name))))
        }
        Stage::Liveness => each(&|it, name| allocated(it).liveness(unit, name)),
        Stage::Interference => {
            dot::whole("graph", &each(&|it, name| allocated(it).interference(unit, name)))
        }
        Stage::Frames => each(&|it, name| allocated(it).frame(unit, name)),
        Stage::Asm => x86::assembly(unit, options, true),
    }
}

pub fn graphs(program: &Program, options: &Options) -> Vec<Graph> {
    let unit = &optimised(program, options, None);
    let methods = unit.methods().map(|id| id.index());
    methods.map(|id| graph(unit, &unit.functions[id], &unit.symbols[id])).collect()
}

/// Compiles a run time: one class, which calls `Machine` in place of `Library`.
pub fn compile_runtime(source: &'static str) -> Result<String, String> {
    let mut diagnostics = Diagnostics::default();
    let file = diagnostics.report(Sources::default().add(
        "runtime.ic",
        Text::exact(source),
        Origin::Input,
    ));
    let program =
        file.as_ref().and_then(|file| tenon_ic::check(file, &lower::MACHINE, &mut diagnostics));
    let (file, program) = file.zip(program).ok_or_else(|| format!("{diagnostics:?}"))?;
    // A debugger has to unwind it, to step over a call of the Library.
    let options = Options {
        file: &file,
        folder: "",
        optimises: true,
        debug_info: true,
        collects_always: false,
        runtime: "",
    };
    let mut unit = lower::lower(&program, &options, true);
    optimise::optimise(&mut unit, None);
    Ok(x86::assembly(&unit, &options, false))
}

fn optimised<'a>(program: &'a Program, options: &Options, trace: Option<&mut String>) -> Unit<'a> {
    let mut unit = lower::lower(program, options, false);
    if options.optimises {
        optimise::optimise(&mut unit, trace);
    }
    unit
}

fn graph(unit: &Unit, function: &Function, name: &str) -> Graph {
    let printer = Printer::new(unit, function);
    let blocks: Vec<_> = printer.shown_blocks().collect();
    let node = |&block| Node {
        name: printer.heading(block),
        lines: printer.lines(block).collect(),
        successors: printer
            .successors(block)
            .filter_map(|it| blocks.binary_search(&it).ok())
            .collect(),
    };
    Graph { name: name.into(), nodes: blocks.iter().map(node).collect() }
}
