//! Reads the text files that settings come from.

use std::path::Path;

use anyhow::{Context, Result, ensure};

/// UTF-8, or the UTF-16 with a byte order mark that Windows PowerShell writes.
pub fn read_text(path: &Path) -> Result<String> {
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    ensure!(!is_malformed, "{} is not valid {}", path.display(), encoding.name());
    Ok(text.into_owned())
}
