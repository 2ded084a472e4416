//! Holds the source to its layers: imports point up the list, and no files import each other in a circle.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

const LAYERS: [&str; 15] = [
    "base", "domain", "wire", "config", "hosts", "model", "store", "writer", "jobs", "upkeep", "service", "api",
    "local", "app", "cli",
];

/// A module's path from the crate's root, such as `["store", "db", "plan"]`.
type Module = Vec<String>;

/// The source of each module, without its tests.
fn read_modules(folder: &Path, parent: &Module, modules: &mut BTreeMap<Module, String>) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        if ["tests", "testing", "lib", "main"].contains(&name) {
            continue;
        }
        let mut module = parent.clone();
        if name != "mod" {
            module.push(name.to_owned());
        }
        if path.is_dir() {
            read_modules(&path, &module, modules);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let source = fs::read_to_string(&path).unwrap();
            modules.insert(module, source.split("#[cfg(test)]\nmod tests {").next().unwrap().to_owned());
        }
    }
}

/// The paths that a `use` names. `a::{b, c::{d, e}}` gives `a::b`, `a::c::d` and `a::c::e`.
fn paths_of(tree: &str) -> Vec<String> {
    let mut paths = Vec::new();
    let mut prefixes = vec![String::new()];
    let mut path = String::new();
    for character in tree.chars().chain([',']) {
        match character {
            '{' => prefixes.push(prefixes.last().unwrap().clone() + std::mem::take(&mut path).trim()),
            ',' | '}' => {
                if !path.trim().is_empty() {
                    paths.push(prefixes.last().unwrap().clone() + std::mem::take(&mut path).trim());
                }
                if character == '}' {
                    prefixes.pop();
                }
            }
            _ => path.push(character),
        }
    }
    paths
}

/// The module that a path leads to, if it is one of this crate.
fn resolve(path: &str, from: &Module, modules: &BTreeMap<Module, String>) -> Option<Module> {
    let mut module = from.clone();
    for segment in path.split(" as ").next().unwrap().split("::") {
        match segment {
            "crate" => module.clear(),
            "super" => module.truncate(module.len() - 1),
            _ => {
                module.push(segment.to_owned());
                if !modules.contains_key(&module) {
                    module.pop();
                    break;
                }
            }
        }
    }
    (module != *from).then_some(module)
}

fn imports() -> BTreeMap<Module, BTreeSet<Module>> {
    let mut modules = BTreeMap::new();
    read_modules(Path::new("src"), &Module::new(), &mut modules);
    let mut imports = BTreeMap::new();
    for (module, source) in &modules {
        let mut imported = BTreeSet::new();
        for (start, _) in source.match_indices("use ") {
            let line_start = source[..start].rfind('\n').map_or(0, |index| index + 1);
            let before = source[line_start..start].trim();
            if before.is_empty() || before.starts_with("pub") {
                let tree = source[start + "use ".len()..].split(';').next().unwrap();
                imported.extend(paths_of(tree).iter().filter_map(|path| resolve(path, module, &modules)));
            }
        }
        imports.insert(module.clone(), imported);
    }
    imports
}

#[test]
fn imports_point_up_the_list_of_layers() {
    let rank = |module: &Module| LAYERS.iter().position(|layer| *layer == module[0]).expect("its layer is listed");
    let mut faults = Vec::new();
    for (module, imported) in imports() {
        for other in imported.iter().filter(|other| rank(other) > rank(&module)) {
            faults.push(format!("{} imports {}", module.join("::"), other.join("::")));
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let mut remaining = imports();
    // A module that imports none of the rest, or that none of them imports, is in no circle.
    loop {
        let before = remaining.clone();
        remaining.retain(|module, imported| {
            imported.retain(|other| before.contains_key(other));
            !imported.is_empty() && before.values().any(|imported| imported.contains(module))
        });
        if remaining.len() == before.len() {
            break;
        }
    }
    let mut circles = Vec::new();
    for (module, imported) in remaining {
        let names: Vec<String> = imported.iter().map(|other| other.join("::")).collect();
        circles.push(format!("{} imports {}", module.join("::"), names.join(", ")));
    }
    assert!(circles.is_empty(), "{circles:#?}");
}
