//! What editors ask about a program.
//!
//! An [`Analysis`] is one run of `check`, and costs no more until something is asked of it. Names
//! and tokens come from each language's survey of the text as it is written, so they are there
//! however broken it is. Values and bytes come from the assembler.

mod analysis;
mod built;
mod completion;
mod hover;
mod index;
mod language;
mod outline;
mod rename;
mod resolve;

pub use analysis::{Analysis, Place};
pub use completion::{Completion, Completions};
pub use hover::{Hover, Paragraph};
pub use index::Index;
pub use language::Language;
pub use outline::Heading;

use crate::{Input, Session, Token};

impl Session<'_> {
    /// The tokens of a source, in order. It need not assemble, and no other file is read.
    pub fn highlight(&mut self, input: &Input) -> Vec<Token> {
        let Some(language) = self.language(input) else { return Vec::new() };
        // IC's survey has resolved its names already.
        if language == Language::Ic {
            return language.survey(&input.file).0.tokens;
        }
        let mut index = Index::new(language, [(input.file.clone(), None)]);
        index.files.swap_remove(0).survey.tokens
    }
}
