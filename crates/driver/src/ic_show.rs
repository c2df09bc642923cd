//! Shows the stages of the IC compiler: one whole, or the starts of several side by side.

use tenon_ic_compiler::{Graph, Stage};
use tenon_source::{Diagnostics, SourceFile};

use crate::{IcOptions, IcStage, Session};

/// As much of a stage as a window has use for.
pub enum IcPreview {
    Text(String),
    /// The names of all the methods, and the control-flow graph of one.
    Graph(Vec<String>, Graph),
}

/// The part of the compiler that a stage comes from.
enum Maker {
    Front(fn(&SourceFile, &mut Diagnostics) -> Option<String>),
    Back(Stage),
}

fn maker(stage: IcStage) -> Maker {
    match stage {
        IcStage::Tokens => Maker::Front(tenon_ic::show_tokens),
        IcStage::Ast => Maker::Front(tenon_ic::show_tree),
        IcStage::Symbols => Maker::Front(tenon_ic::show_symbols),
        IcStage::Ir => Maker::Back(Stage::Ir),
        IcStage::Passes => Maker::Back(Stage::Passes),
        IcStage::Cfg => Maker::Back(Stage::Cfg),
        IcStage::Liveness => Maker::Back(Stage::Liveness),
        IcStage::Interference => Maker::Back(Stage::Interference),
        IcStage::Frames => Maker::Back(Stage::Frames),
        IcStage::Asm => Maker::Back(Stage::Asm),
    }
}

impl Session<'_> {
    /// The tokens need only a source with no lexical error, and the tree one with no syntax error.
    pub fn show_ic(
        &mut self,
        file: &SourceFile,
        options: IcOptions,
        stage: IcStage,
    ) -> Option<String> {
        match maker(stage) {
            Maker::Front(show) => show(file, &mut self.diagnostics),
            Maker::Back(stage) => {
                self.with_compiler(file, options, |it| it.show(stage, usize::MAX))
            }
        }
    }

    /// Each of these stages that comes before any error, all from one compilation. A text may stop
    /// once it is longer than `enough` bytes. Beside a stage stands the method whose graph is wanted.
    pub fn preview_ic(
        &mut self,
        file: &SourceFile,
        options: IcOptions,
        wanted: &[(IcStage, &str)],
        enough: usize,
    ) -> Vec<Option<IcPreview>> {
        let front = |&(stage, _): &(IcStage, &str)| match maker(stage) {
            Maker::Front(show) => show(file, &mut Diagnostics::default()).map(IcPreview::Text),
            Maker::Back(_) => None,
        };
        let mut previews: Vec<_> = wanted.iter().map(front).collect();
        self.with_compiler(file, options, |compilation| {
            for (preview, &(stage, method)) in previews.iter_mut().zip(wanted) {
                *preview = match maker(stage) {
                    Maker::Front(_) => continue,
                    Maker::Back(Stage::Cfg) => (compilation.graph(method))
                        .map(|graph| IcPreview::Graph(compilation.method_names(), graph)),
                    Maker::Back(stage) => Some(IcPreview::Text(compilation.show(stage, enough))),
                };
            }
        });
        previews
    }
}
