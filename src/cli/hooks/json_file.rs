//! Edits a host's JSON settings in place, so that everything outside an edit stays: order, spacing and comments.

use anyhow::{Context, Result};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstObject, CstObjectProp, CstRootNode};
use serde_json::Value;

const BYTE_ORDER_MARK: &str = "\u{feff}";

pub struct JsonFile {
    /// The byte-order mark, if the file has one.
    prefix: &'static str,
    root: CstRootNode,
    pub object: CstObject,
}

impl JsonFile {
    /// A blank text is an empty object.
    pub fn parse(text: &str, allows_comments: bool) -> Result<Self> {
        let prefix = if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK } else { "" };
        let text = &text[prefix.len()..];
        let text = if text.trim().is_empty() { "{}\n" } else { text };
        if !allows_comments {
            serde_json::from_str::<serde::de::IgnoredAny>(text).context("it is not valid JSON")?;
        }
        let options = ParseOptions { allow_missing_commas: false, ..ParseOptions::default() };
        let root = CstRootNode::parse(text, &options).context("it is not valid JSON")?;
        let object = root.object_value().context("it must hold a JSON object")?;
        Ok(Self { prefix, root, object })
    }

    pub fn text(&self) -> String {
        format!("{}{}", self.prefix, self.root)
    }
}

/// Of two members with one name the last counts, as it does for the hosts.
pub fn member(object: &CstObject, name: &str) -> Option<CstObjectProp> {
    object.properties().into_iter().rfind(|member| member.decoded_name().as_deref() == Some(name))
}

pub fn object_or_new(object: &CstObject, name: &str) -> Result<CstObject> {
    let member = member(object, name).unwrap_or_else(|| object.append(name, CstInputValue::Object(Vec::new())));
    member.object_value().with_context(|| format!("its {name:?} must be an object"))
}

pub fn list_or_new(object: &CstObject, name: &str) -> Result<CstArray> {
    let member = member(object, name).unwrap_or_else(|| object.append(name, CstInputValue::Array(Vec::new())));
    member.array_value().with_context(|| format!("its {name:?} must be a list"))
}

pub fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(members) => {
            CstInputValue::Object(members.iter().map(|(name, value)| (name.clone(), input(value))).collect())
        }
    }
}
