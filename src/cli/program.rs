//! Where this program and the person's home are, for the settings that name them.

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result};

/// A whole path, since an editor may start the host with another PATH. A link on PATH outlives an upgrade, so it wins.
pub fn path() -> Result<String> {
    let real = env::current_exe().and_then(|path| path.canonicalize()).context("cannot find this program's path")?;
    let search = env::var_os("PATH").unwrap_or_default();
    let folders = env::split_paths(&search).filter(|folder| folder.is_absolute());
    let mut candidates = folders.map(|folder| folder.join("turnline"));
    let path = candidates.find(|path| path.canonicalize().is_ok_and(|path| path == real)).unwrap_or(real);
    path.to_str().map(String::from).context("this program's path is not UTF-8, so a settings file cannot hold it")
}

pub fn home() -> Result<PathBuf> {
    env::home_dir().context("there is no home directory")
}
