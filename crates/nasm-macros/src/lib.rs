//! NASM's tokens, its expressions and its preprocessor.
//!
//! An assembler makes a [`Preprocessor`], and pulls from it one [`Line`] of fully expanded
//! [`Token`]s at a time. The preprocessor opens no file and knows no address: it asks its [`Host`].
//! Both read expressions with [`evaluate`], each over its own [`Domain`] of values.
//!
//! How the preprocessor works, and why it is quick, is told in `engine/mod.rs`.

mod engine;
mod expression;
mod host;
mod lexer;
mod literals;
mod names;
mod origin;
mod preprocessor;
mod token;

pub use engine::{Case, Directive, directive_names, standard_macros};
pub use expression::{Binary, Domain, FloatFormat, Unary, evaluate};
pub use host::{Host, Options, Prelude, WARNING_CLASSES, WarningClass};
pub use lexer::{lex, lex_placed};
pub use literals::{Encoding, Number, parse_number, quote, unquote};
pub use names::{Name, Names};
pub use origin::{Origin, Origins};
pub use preprocessor::{Line, Preprocessor};
pub use token::{Kind, Token};
