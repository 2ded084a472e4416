//! Writes values into a statement's text, because PostgreSQL takes several statements in one message only without
//! parameters. This is the one place where a caller's text becomes part of SQL.

use std::fmt::Write;

use super::error::{Error, Result};
use super::sql::Sql;
use super::value::Value;

pub fn postgres_script(statements: &[Sql]) -> Result<String> {
    let mut script = String::new();
    for sql in statements {
        let mut parts = sql.text.split('?');
        script.push_str(parts.next().unwrap_or_default());
        assert_eq!(parts.clone().count(), sql.values.len(), "each parameter needs a value: {}", sql.text);
        for (value, part) in sql.values.iter().zip(parts) {
            match value {
                Value::Int(Some(number)) => write!(script, "'{number}'::bigint").expect("a string takes any text"),
                Value::BeforeHead(count) => script.push_str(&format!("((SELECT version FROM meta) - {count})")),
                Value::Int(None) => script.push_str("NULL::bigint"),
                Value::Text(Some(text)) => push_text(&mut script, text)?,
                Value::Shared(Some(text)) => push_text(&mut script, text)?,
                Value::Text(None) | Value::Shared(None) => script.push_str("NULL::text"),
            }
            script.push_str(part);
        }
        script.push(';');
    }
    Ok(script)
}

/// The `E` form reads the same whatever `standard_conforming_strings` is. The driver always speaks UTF-8, in which
/// no other character contains the byte of a quote or of a backslash.
fn push_text(script: &mut String, text: &str) -> Result<()> {
    script.push_str("E'");
    for character in text.chars() {
        match character {
            '\0' => return Err(Error::Other("PostgreSQL cannot store a text with a zero byte".into())),
            '\'' => script.push_str("''"),
            '\\' => script.push_str("\\\\"),
            _ => script.push(character),
        }
    }
    script.push_str("'::text");
    Ok(())
}
