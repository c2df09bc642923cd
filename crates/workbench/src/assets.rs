//! The files of the page, which are part of the binary.

macro_rules! embedded {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!("../page/", $name))),)*] };
}

const FILES: &[(&str, &str)] = embedded![
    "index.html" "icon.svg" "theme.css" "layout.css" "editor.css" "panes.css" "stages.css"
    "main.js" "connection.js" "controls.js" "console.js" "dom.js" "editor.js" "encoding.js"
    "field.js" "files.js" "find.js" "memory.js" "problems.js" "rows.js" "screens.js" "source.js"
    "graph.js" "stages.js" "values.js" "welcome.js"
];

/// A file's media type, and its text.
pub fn find(name: &str) -> Option<(&'static str, &'static str)> {
    let kind = match name.rsplit_once('.')?.1 {
        "html" => "text/html; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        "svg" => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    FILES.iter().find(|file| file.0 == name).map(|file| (kind, file.1))
}
