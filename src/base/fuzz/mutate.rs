//! Makes a new input from the corpus, by changing its bytes or, where it is JSON, its values.

use std::ops::Range;

use fastrand::Rng;
use serde_json::{Value, json};

const INPUT_BYTES_MAX: usize = 64 * 1024;
/// Pieces that parsers tend to trip on: delimiters, characters of several bytes, and letters whose case has another
/// length.
const PIECES: &[&str] = &[
    "\n",
    "\r\n",
    "\n\n",
    "\r",
    " ",
    "\t",
    "\0",
    "\u{feff}",
    "\u{2060}",
    "\u{a0}",
    "\u{1b}[31m",
    "é",
    "e\u{301}",
    "İ",
    "ẞ",
    "导",
    "。",
    "？",
    "：",
    "—",
    "’",
    "“",
    "👨‍👩‍👧",
    "\"",
    "\\",
    "\\ud800",
    "\\u0000",
    "{",
    "}",
    "[",
    "]",
    "(",
    ")",
    "<",
    ">",
    "</",
    "`",
    "```",
    "*",
    "**",
    "_",
    "# ",
    "- ",
    "1. ",
    "|",
    ":",
    ", ",
    ". ",
    "?",
    "/",
    "..",
    "-",
    "0",
    "1e999",
    "null",
];

pub fn mutated(corpus: &[Vec<u8>], rng: &mut Rng) -> Vec<u8> {
    let mut input = corpus[rng.usize(..corpus.len())].clone();
    for _ in 0..rng.usize(1..=4) {
        let other = &corpus[rng.usize(..corpus.len())];
        if rng.u8(..4) == 0 || !change_json_line(&mut input, other, rng) {
            change_bytes(&mut input, other, rng);
        }
    }
    input.truncate(INPUT_BYTES_MAX);
    input
}

fn change_bytes(input: &mut Vec<u8>, other: &[u8], rng: &mut Rng) {
    let span = span_in(input, rng);
    let here = span.start..span.start;
    let (replaced, replacement) = match rng.u8(..20) {
        0 => (span.start..input.len(), Vec::new()),
        1 => (here, input[span].repeat(rng.usize(2..400))),
        2 => (here, vec![rng.u8(..)]),
        3..=5 => (span, Vec::new()),
        6..=8 => (span, other[span_in(other, rng)].to_vec()),
        9..=12 => (here, other[span_in(other, rng)].to_vec()),
        _ => (here, PIECES[rng.usize(..PIECES.len())].as_bytes().to_vec()),
    };
    input.splice(replaced, replacement);
}

/// Mostly a short span, and now and then a long one.
fn span_in(bytes: &[u8], rng: &mut Rng) -> Range<usize> {
    let start = rng.usize(..=bytes.len());
    let length_max = 1 << rng.u8(..8);
    start..bytes.len().min(start + rng.usize(..=length_max))
}

/// Changes one value on one line, so that the input still parses and reaches what lies behind the parser. It returns
/// false if the chosen line holds no JSON.
fn change_json_line(input: &mut Vec<u8>, other: &[u8], rng: &mut Rng) -> bool {
    let line = json_span(input, rng);
    let Ok(mut document) = serde_json::from_slice::<Value>(&input[line.clone()]) else { return false };
    let mut donor = serde_json::from_slice(&other[json_span(other, rng)]).unwrap_or_default();
    let donated = any_node(&mut donor, rng).take();
    match (any_node(&mut document, rng), donated, rng.u8(..4)) {
        (Value::String(text), _, 0 | 1) => {
            let mut bytes = std::mem::take(text).into_bytes();
            change_bytes(&mut bytes, other, rng);
            *text = String::from_utf8_lossy(&bytes).into_owned();
        }
        (Value::Object(fields), _, 0) => fields.retain(|_, _| rng.u8(..4) > 0),
        (Value::Object(fields), Value::Object(more), _) => fields.extend(more),
        (Value::Array(items), donated, 0 | 1) => items.insert(rng.usize(..=items.len()), donated),
        (node, donated, 2) => *node = donated,
        (node, _, _) => *node = odd_value(rng),
    }
    input.splice(line, document.to_string().into_bytes());
    true
}

/// A line, from its first bracket on.
fn json_span(bytes: &[u8], rng: &mut Rng) -> Range<usize> {
    let at = rng.usize(..=bytes.len());
    let line_start = bytes[..at].iter().rposition(|byte| *byte == b'\n').map_or(0, |newline| newline + 1);
    let end = bytes[at..].iter().position(|byte| *byte == b'\n').map_or(bytes.len(), |length| at + length);
    let prefix = bytes[line_start..end].iter().position(|byte| b"{[".contains(byte)).unwrap_or(0);
    line_start + prefix..end
}

fn any_node<'a>(value: &'a mut Value, rng: &mut Rng) -> &'a mut Value {
    let children = match value {
        Value::Array(items) => items.len(),
        Value::Object(fields) => fields.len(),
        _ => 0,
    };
    if children == 0 || rng.u8(..5) == 0 {
        return value;
    }
    let index = rng.usize(..children);
    let child = match value {
        Value::Object(fields) => fields.values_mut().nth(index).expect("the index is in range"),
        items => &mut items[index],
    };
    any_node(child, rng)
}

fn odd_value(rng: &mut Rng) -> Value {
    let numbers = [json!(0), json!(-1), json!(0.5), json!(1e300), json!(i64::MAX), json!(i64::MIN), json!(u64::MAX)];
    let texts = ["", " ", "\0", "9999-12-31T23:59:59-23:59", "0000-01-01T00:00:00+23:59"].map(Value::from);
    let others = [Value::Null, json!(true), json!([]), json!({}), json!([null]), json!("导".repeat(300))];
    rng.choice([numbers.as_slice(), &texts, &others].concat()).expect("the list is not empty")
}
