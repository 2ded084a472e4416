//! A program's output as text that a person can read, and its end. `turnline run` and pings share these rules.

use crate::base::redacted::Redacted;

/// How much of a failed run's output is kept with its turn, unless the runner asks for another amount.
pub const TAIL_BYTES_DEFAULT: usize = 8 << 10;

/// The output without colours or other escape sequences. Of a line that was redrawn, only its last state stays.
pub fn readable(output: &str) -> String {
    let mut text = String::with_capacity(output.len());
    // Each line is stripped by itself, so that a sequence which never ends cannot swallow the lines after it.
    for line in output.lines() {
        let mut states = line.rsplit('\r').map(|state| anstream::adapter::strip_str(state).to_string());
        text += &states.find(|state| !state.trim().is_empty()).unwrap_or_default();
        text.push('\n');
    }
    text
}

/// At most the last `bytes_max` bytes, or `None` if they are blank.
pub fn tail(output: &Redacted, bytes_max: usize) -> Option<Redacted> {
    let tail = end_of(output, bytes_max);
    (!tail.is_empty()).then(|| Redacted::trusted(tail))
}

/// At most the last `bytes_max` bytes, without blank lines around them.
///
/// They start with a whole line, or failing that a whole word, since nobody could find a secret that was cut in two.
pub fn end_of(output: &str, bytes_max: usize) -> &str {
    let output = output.trim_end();
    let start = output.ceil_char_boundary(output.len().saturating_sub(bytes_max));
    let mut end = &output[start..];
    if start > 0
        && !output[..start].ends_with('\n')
        && let Some((_, whole)) = end.split_once('\n').or_else(|| end.split_once(' '))
    {
        end = whole;
    }
    end.trim_start_matches('\n')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escape_sequences_and_redrawn_states_are_dropped() {
        assert_eq!(readable("one\r\n10%\r50%\r\x1b[K\nkét"), "one\n50%\nkét\n");
        assert_eq!(readable("\x1b[1;32mSaved\x1b(B\x1b[m \x1b]8;;file:///a\x1b\\it\x1b]8;;\x07\n"), "Saved it\n");
        assert_eq!(readable("\x1b]0;no end\nERROR: full\0\n"), "\nERROR: full\n");
    }

    #[test]
    fn a_tail_starts_at_a_line_or_a_word() {
        let tail = |output: &str, bytes_max| tail(&output.into(), bytes_max).map(Redacted::into_string);
        assert_eq!(tail("first line\nsecond\nthird\n", 15).unwrap(), "second\nthird");
        assert_eq!(tail("first line\nsecond\nthird\n", 12).unwrap(), "second\nthird");
        assert_eq!(tail("password hunter22 refused", 12).unwrap(), "refused");
        assert_eq!(tail("导出表", 7).unwrap(), "出表");
        assert_eq!(tail("words", 0), None);
        assert_eq!(tail("\n \n", 100), None);
    }
}
