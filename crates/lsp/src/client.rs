//! What the editor has said that it can do. What it leaves unsaid, it cannot.

use serde_json::Value;

#[derive(Default)]
pub struct Client {
    pub takes_related_information: bool,
    pub takes_symbol_trees: bool,
    pub takes_versioned_edits: bool,
    pub prepares_renames: bool,
    pub watches_files: bool,
    /// Whether it asks again for semantic tokens that the server has given up.
    pub retries_tokens: bool,
    pub hover: HoverFormat,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum HoverFormat {
    /// A bare string of Markdown, as before there was a choice.
    #[default]
    MarkedString,
    Markdown,
    PlainText,
}

impl Client {
    pub fn new(capabilities: &Value) -> Client {
        let has = |path| capabilities.pointer(path).is_some_and(|it| *it == true);
        let formats = capabilities["textDocument"]["hover"]["contentFormat"].as_array();
        let preferred = formats.into_iter().flatten().find_map(|format| match format.as_str()? {
            "markdown" => Some(HoverFormat::Markdown),
            "plaintext" => Some(HoverFormat::PlainText),
            _ => None,
        });
        Client {
            takes_related_information: has("/textDocument/publishDiagnostics/relatedInformation"),
            takes_symbol_trees: has(
                "/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport",
            ),
            takes_versioned_edits: has("/workspace/workspaceEdit/documentChanges"),
            prepares_renames: has("/textDocument/rename/prepareSupport"),
            watches_files: has("/workspace/didChangeWatchedFiles/dynamicRegistration"),
            retries_tokens: has("/textDocument/semanticTokens/serverCancelSupport"),
            hover: preferred.unwrap_or_default(),
        }
    }
}
