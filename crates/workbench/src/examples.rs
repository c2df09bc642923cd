//! A program that the page offers when no file is named.

use serde::Serialize;

#[derive(Serialize)]
pub struct Example {
    pub machine: &'static str,
    pub title: &'static str,
    pub about: &'static str,
    /// Each one's name and text.
    #[serde(skip)]
    pub files: &'static [(&'static str, &'static str)],
}
