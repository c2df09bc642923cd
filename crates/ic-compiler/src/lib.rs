//! Compiles a checked IC program to x86-64 assembly language.
//!
//! ```text
//! checked tree ─ lower ─→ IR ─ optimise ─→ IR ─ allocate ─→ places ─ emit, peephole ─→ text
//! ```
//!
//! Lowering recurses over the tree, so it belongs inside [`tenon_ic::with_program`].

mod dataflow;
mod dot;
mod ir;
mod lists;
mod lower;
mod optimise;
mod x86;

use std::cell::OnceCell;

use tenon_ic::Program;
use tenon_source::{Diagnostics, Origin, SourceFile, Sources, Text};

use self::ir::{Function, Printer, Unit};
use self::optimise::Trace;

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

/// A program on its way through the compiler. However many stages are asked for, it is lowered and
/// optimised once.
pub struct Compilation<'a> {
    program: &'a Program,
    options: &'a Options<'a>,
    unit: OnceCell<Unit<'a>>,
}

impl<'a> Compilation<'a> {
    pub fn new(program: &'a Program, options: &'a Options<'a>) -> Compilation<'a> {
        Compilation { program, options, unit: OnceCell::new() }
    }

    /// The whole program in GNU syntax, from `_start`. It needs no library.
    pub fn assembly(&self) -> String {
        x86::assembly(self.unit(), self.options, false, usize::MAX)
    }

    /// Once the text is longer than `enough` bytes, the remaining methods are left out.
    pub fn show(&self, stage: Stage, enough: usize) -> String {
        let each = |show: &dyn Fn(&Unit, &Function, &str) -> String| {
            let mut text = String::new();
            for (name, function) in self.methods() {
                let gap = if text.is_empty() { "" } else { "\n" };
                text.extend([gap, &show(self.unit(), function, name)]);
                if text.len() > enough {
                    break;
                }
            }
            text
        };
        let allocate = |function: &Function| x86::allocate(function.clone(), self.options);
        match stage {
            Stage::Passes if self.options.optimises => {
                let mut trace = Trace { text: String::new(), enough };
                _ = self.unit.set(self.optimised(Some(&mut trace)));
                trace.text
            }
            Stage::Ir | Stage::Passes => {
                each(&|unit, it, name| Printer::new(unit, it).function(name))
            }
            Stage::Cfg => dot::whole(
                "digraph",
                &each(&|unit, it, name| dot::control_flow(&graph(unit, it, name))),
            ),
            Stage::Liveness => each(&|unit, it, name| {
                let (method, graph) = allocate(it);
                method.liveness(&graph, unit, name)
            }),
            Stage::Interference => {
                let clusters = each(&|unit, it, name| {
                    let (method, graph) = allocate(it);
                    method.interference(&graph, unit, name)
                });
                dot::whole("graph", &clusters)
            }
            Stage::Frames => each(&|unit, it, name| allocate(it).0.frame(unit, name)),
            Stage::Asm => x86::assembly(self.unit(), self.options, true, enough),
        }
    }

    /// With those of the optimiser's copies.
    pub fn method_names(&self) -> Vec<String> {
        self.methods().map(|(name, _)| name.into()).collect()
    }

    /// That of the method of this name, or else that of the first.
    pub fn graph(&self, method: &str) -> Option<Graph> {
        let (name, function) =
            self.methods().find(|it| it.0 == method).or(self.methods().next())?;
        Some(graph(self.unit(), function, name))
    }

    fn methods(&self) -> impl Iterator<Item = (&str, &Function)> {
        let unit = self.unit();
        unit.methods().map(|id| (&unit.symbols[id.index()][..], &unit.functions[id.index()]))
    }

    fn unit(&self) -> &Unit<'a> {
        self.unit.get_or_init(|| self.optimised(None))
    }

    fn optimised(&self, trace: Option<&mut Trace>) -> Unit<'a> {
        let mut unit = lower::lower(self.program, self.options, false);
        if self.options.optimises {
            optimise::optimise(&mut unit, trace);
        }
        unit
    }
}

/// Compiles a run time: one class, which calls `Machine` in place of `Library`.
pub fn compile_runtime(source: &'static str) -> Result<String, String> {
    let file = Sources::default().add("runtime.ic", Text::exact(source), Origin::Input);
    let file = file.map_err(|error| error.message().to_owned())?;
    // A debugger has to unwind it, to step over a call of the Library.
    let options = Options {
        file: &file,
        folder: "",
        optimises: true,
        debug_info: true,
        collects_always: false,
        runtime: "",
    };
    let mut diagnostics = Diagnostics::default();
    let assembly = tenon_ic::with_program(&file, &lower::MACHINE, &mut diagnostics, |program| {
        let mut unit = lower::lower(program, &options, true);
        optimise::optimise(&mut unit, None);
        x86::assembly(&unit, &options, false, usize::MAX)
    });
    assembly.ok_or_else(|| format!("{diagnostics:?}"))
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
