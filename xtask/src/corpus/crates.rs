//! C and assembly sources that come inside crates. Cargo fetches them, and they stay in its cache.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::project::{cargo, output_of, target_folder};

const CRATES: &[(&str, &str)] = &[
    ("libsqlite3-sys", "0.30.1"),
    ("lua-src", "547.0.0"),
    ("zstd-sys", "2.0.13"),
    ("ring", "0.17.8"),
    ("blake3", "1.5.4"),
    ("aws-lc-sys", "0.48.0"),
    ("rav1e", "0.8.1"),
    ("mozjpeg-sys", "2.2.3"),
    ("customasm", "0.14.2"),
];

/// The folder of one of [`CRATES`].
pub fn folder(name: &str) -> Result<PathBuf> {
    let package = target_folder("corpus/crates")?;
    let wanted: String =
        CRATES.iter().map(|(name, version)| format!("{name} = \"={version}\"\n")).collect();
    let header = "[package]\nname = \"sources\"\nedition = \"2024\"\n[lib]\npath = \"none.rs\"\n[workspace]\n";
    fs::write(package.join("Cargo.toml"), format!("{header}[dependencies]\n{wanted}"))?;
    let listing = output_of(cargo().args(["metadata", "--format-version=1"]).current_dir(package))?;
    let listing: Value = serde_json::from_slice(&listing)?;
    let mut packages = listing["packages"].as_array().into_iter().flatten();
    let manifest = packages
        .find(|package| package["name"] == name)
        .and_then(|package| package["manifest_path"].as_str());
    let mut folder =
        PathBuf::from(manifest.with_context(|| format!("cargo did not fetch {name}"))?);
    folder.pop();
    Ok(folder)
}
