//! Cuts a body into JSON events as its bytes arrive: a JSON array, NDJSON or server-sent events.

#[derive(Debug, PartialEq)]
pub enum SplitFault {
    Malformed(&'static str),
    TooLarge,
}

pub struct Splitter {
    event_bytes_max: usize,
    /// Known from the first byte that is neither a space nor part of a byte-order mark.
    is_sse: Option<bool>,
    /// The server-sent line so far.
    line: Vec<u8>,
    /// The JSON object so far.
    event: Vec<u8>,
    depth: usize,
    in_string: bool,
    escaped: bool,
}

impl Splitter {
    pub fn new(event_bytes_max: usize) -> Self {
        let (line, event) = Default::default();
        Self { event_bytes_max, is_sse: None, line, event, depth: 0, in_string: false, escaped: false }
    }

    /// Adds the events that these bytes complete. Those before a fault are added too.
    pub fn feed(&mut self, mut bytes: &[u8], events: &mut Vec<Vec<u8>>) -> Result<(), SplitFault> {
        if self.is_sse.is_none() {
            let start = bytes.iter().position(|byte| !byte.is_ascii_whitespace() && !b"\xEF\xBB\xBF".contains(byte));
            bytes = &bytes[start.unwrap_or(bytes.len())..];
            self.is_sse = bytes.first().map(|first| !b"[{".contains(first));
        }
        if self.is_sse != Some(true) {
            return self.scan(bytes, events);
        }
        for piece in bytes.split_inclusive(|byte| b"\r\n".contains(byte)) {
            self.line.extend(piece);
            if self.line.len() > self.event_bytes_max {
                return Err(SplitFault::TooLarge);
            }
            if piece.ends_with(b"\n") || piece.ends_with(b"\r") {
                self.end_line(events)?;
            }
        }
        Ok(())
    }

    pub fn finish(&mut self, events: &mut Vec<Vec<u8>>) -> Result<(), SplitFault> {
        self.end_line(events)?;
        if self.depth > 0 { Err(SplitFault::Malformed("the body ends in the middle of an event")) } else { Ok(()) }
    }

    /// How many bytes wait for the rest of their event.
    pub fn held_bytes(&self) -> usize {
        self.line.len() + self.event.len()
    }

    /// An event is complete with its closing brace, so the blank line after it is not waited for.
    fn end_line(&mut self, events: &mut Vec<Vec<u8>>) -> Result<(), SplitFault> {
        let line = std::mem::take(&mut self.line);
        match line.strip_prefix(b"data:") {
            Some(data) if data.trim_ascii() != b"[DONE]" => self.scan(data, events),
            _ => Ok(()),
        }
    }

    fn scan(&mut self, bytes: &[u8], events: &mut Vec<Vec<u8>>) -> Result<(), SplitFault> {
        for &byte in bytes {
            if self.depth == 0 && byte != b'{' {
                if byte.is_ascii_whitespace() || b"[],".contains(&byte) {
                    continue;
                }
                return Err(SplitFault::Malformed("each event must be a JSON object"));
            }
            if self.event.len() == self.event_bytes_max {
                return Err(SplitFault::TooLarge);
            }
            self.event.push(byte);
            match byte {
                _ if self.escaped => self.escaped = false,
                b'\\' if self.in_string => self.escaped = true,
                b'"' => self.in_string = !self.in_string,
                b'{' if !self.in_string => self.depth += 1,
                b'}' if !self.in_string => self.depth -= 1,
                _ => {}
            }
            if self.depth == 0 {
                events.push(std::mem::take(&mut self.event));
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn split(body: &[u8], chunk_bytes: usize) -> (Vec<Vec<u8>>, Result<(), SplitFault>) {
        let (mut splitter, mut events) = (Splitter::new(64), Vec::new());
        let fed = body.chunks(chunk_bytes).try_for_each(|chunk| splitter.feed(chunk, &mut events));
        let result = fed.and_then(|()| splitter.finish(&mut events));
        (events, result)
    }

    #[test]
    fn every_framing_gives_the_same_events() {
        let (first, second) = (r#"{"a":"}\"{é"}"#, r#"{"b":{}}"#);
        for body in [
            format!("\u{feff} [{first},\n{second}]"),
            format!("{first}\r\n\r\n{second}"),
            format!(": hello\r\nevent: x\r\ndata: {first}\r\n\r\nid: 2\rdata:{second}\n\ndata: [DONE]"),
        ] {
            assert_eq!(split(body.as_bytes(), 1), (vec![first.into(), second.into()], Ok(())), "{body}");
        }
        assert_eq!(split(format!("{{\"a\":\"{}\"}}", "x".repeat(64)).as_bytes(), 7).1, Err(SplitFault::TooLarge));
    }

    proptest! {
        #![proptest_config(crate::domain::seeded(1000))]

        #[test]
        fn no_body_panics_and_chunking_changes_nothing(body in "(data:|[{}\\[\\]\",\\\\\r\n ]|\\PC){0,12}", size in 1usize..9) {
            prop_assert_eq!(split(body.as_bytes(), size), split(body.as_bytes(), 1000));
        }
    }
}
