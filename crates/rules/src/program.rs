//! All that a source has defined.

use std::sync::Arc;

use foldhash::HashMap;
use tenon_source::{Diagnostic, SourceFile, Span, Text};

use crate::compile::Code;
use crate::evaluate::Templates;
use crate::matcher::Lines;
use crate::rules::Rules;
use crate::symbols::Symbols;
use crate::syntax::{Name, NodeId, Tree, semantic_comments};
use crate::value::Builtin;
use crate::{Bank, BankId, Legacy, Symbol, SymbolId};

pub struct Program {
    pub(crate) legacy: Legacy,
    pub(crate) tree: Tree,
    pub(crate) rules: Rules,
    pub(crate) lines: Lines,
    pub(crate) templates: Templates,
    pub(crate) symbols: Symbols,
    pub(crate) functions: Vec<Function>,
    /// The usual one, and then those of `#bankdef`.
    pub banks: Vec<Bank>,
    /// The sources and objects that were read.
    pub(crate) files: Vec<Arc<SourceFile>>,
    /// The parts of them that do not count, such as the arms of an `#if` that were not taken.
    pub(crate) skipped: Vec<Span>,
    /// The files of `$incbin` and its kin, by their paths.
    pub(crate) data_files: HashMap<String, Arc<Text>>,
}

pub(crate) struct Function {
    pub parameters: Vec<Name>,
    pub body: NodeId,
    pub span: Span,
    pub code: Option<Code>,
}

impl Program {
    pub(crate) fn new(legacy: Legacy) -> Program {
        Program {
            legacy,
            tree: Tree::new(),
            rules: Rules::new(),
            lines: Lines::default(),
            templates: Templates::default(),
            symbols: Symbols::default(),
            functions: Vec::new(),
            banks: vec![Bank::new(String::new(), Span::default())],
            files: Vec::new(),
            skipped: Vec::new(),
            data_files: HashMap::default(),
        }
    }

    /// In the order of their declarations.
    pub fn symbols(&self) -> impl Iterator<Item = (SymbolId, &Symbol)> {
        (0..).map(SymbolId).zip(&self.symbols.all)
    }

    /// With those that it is nested under: `main.loop`.
    pub fn full_name(&self, symbol: SymbolId) -> String {
        let outward = std::iter::successors(Some(symbol), |&inner| self.symbols[inner].parent);
        let mut names: Vec<_> =
            outward.map(|id| self.tree.names.get(self.symbols[id].name.0)).collect();
        names.reverse();
        String::from_utf8_lossy(&names.join(&b'.')).into()
    }

    pub fn bank(&self, bank: BankId) -> &Bank {
        &self.banks[bank.index()]
    }

    /// The first that `#bankdef` defines, or else the usual one.
    pub(crate) fn first_bank(&self) -> BankId {
        if self.banks.len() > 1 { BankId(1) } else { BankId::USUAL }
    }

    /// The comments that start with `;>`, whole, in the order in which their files were read.
    pub fn semantic_comments(&self) -> Vec<Span> {
        let mut skipped = self.skipped.clone();
        skipped.sort();
        skipped.dedup_by(|inner, outer| outer.to(*inner) == *outer);
        let counts = |span: &Span| {
            let before = skipped.partition_point(|skipped| skipped.start <= span.start);
            skipped[..before].last().is_none_or(|skipped| skipped.end <= span.start)
        };
        let of_file = |file| comments_in(file).filter(counts);
        self.files.iter().map(|file| &**file).flat_map(of_file).collect()
    }

    /// What a name means if no variable has it, and no symbol either.
    #[inline]
    pub(crate) fn builtin(&self, name: Name) -> Option<Builtin> {
        name.builtin().or_else(|| match self.legacy {
            Legacy::On => name.older_builtin(),
            Legacy::WhereFree if self.symbols.find(None, name).is_none() => name.older_builtin(),
            _ => None,
        })
    }

    pub(crate) fn check_free(&self, name: Name) -> Result<(), Diagnostic> {
        let is_older = self.legacy == Legacy::On && name.older_builtin().is_some();
        if is_older || self.tree.names.get(name.0).starts_with(b"$") {
            return Err(Diagnostic::error(format!(
                "the name {} is reserved",
                self.tree.spelling(name)
            )));
        }
        Ok(())
    }
}

fn comments_in(file: &SourceFile) -> impl Iterator<Item = Span> {
    semantic_comments(&file.text).map(|range| file.span(range))
}
