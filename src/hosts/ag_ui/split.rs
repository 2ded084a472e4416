//! Cuts a body into JSON events as its bytes arrive: a JSON array, NDJSON or server-sent events.
//!
//! It only finds where each object ends. Whether the object is valid JSON is for the parser to say.

const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

#[derive(Debug, PartialEq)]
pub enum SplitFault {
    Malformed(&'static str),
    TooLarge,
}

#[derive(Clone, Copy)]
enum Framing {
    /// An array or NDJSON. Both are objects with punctuation between them.
    Json,
    ServerSent,
}

#[derive(Default)]
pub struct Splitter {
    event_bytes_max: usize,
    /// Known from the first byte that is neither a space nor part of a byte-order mark.
    framing: Option<Framing>,
    /// The server-sent line so far.
    line: Vec<u8>,
    /// The JSON object so far.
    event: Vec<u8>,
    depth: usize,
    in_string: bool,
    after_backslash: bool,
}

impl Splitter {
    pub fn new(event_bytes_max: usize) -> Self {
        Self { event_bytes_max, ..Self::default() }
    }

    /// Adds the events that these bytes complete. Those before a fault are added too.
    pub fn feed(&mut self, mut bytes: &[u8], events: &mut Vec<Vec<u8>>) -> Result<(), SplitFault> {
        while self.framing.is_none() {
            match bytes {
                [] => break,
                [byte, rest @ ..] if byte.is_ascii_whitespace() || BYTE_ORDER_MARK.contains(byte) => bytes = rest,
                [b'[' | b'{', ..] => self.framing = Some(Framing::Json),
                _ => self.framing = Some(Framing::ServerSent),
            }
        }
        match self.framing {
            None => Ok(()),
            Some(Framing::Json) => self.scan(bytes, events),
            Some(Framing::ServerSent) => self.read_lines(bytes, events),
        }
    }

    pub fn finish(&mut self, events: &mut Vec<Vec<u8>>) -> Result<(), SplitFault> {
        self.end_line(events)?;
        if self.depth > 0 {
            return Err(SplitFault::Malformed("the body ends in the middle of an event"));
        }
        Ok(())
    }

    /// How many bytes wait for the rest of their event.
    pub fn held_bytes(&self) -> usize {
        self.line.len() + self.event.len()
    }

    fn read_lines(&mut self, bytes: &[u8], events: &mut Vec<Vec<u8>>) -> Result<(), SplitFault> {
        for piece in bytes.split_inclusive(|byte| matches!(byte, b'\r' | b'\n')) {
            self.line.extend(piece);
            if self.line.len() > self.event_bytes_max {
                return Err(SplitFault::TooLarge);
            }
            if matches!(piece.last(), Some(b'\r' | b'\n')) {
                self.end_line(events)?;
            }
        }
        Ok(())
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
                if byte.is_ascii_whitespace() || matches!(byte, b'[' | b']' | b',') {
                    continue;
                }
                return Err(SplitFault::Malformed("each event must be a JSON object"));
            }
            if self.event.len() == self.event_bytes_max {
                return Err(SplitFault::TooLarge);
            }
            self.event.push(byte);
            match byte {
                _ if self.after_backslash => self.after_backslash = false,
                b'\\' if self.in_string => self.after_backslash = true,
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
    use super::*;

    fn split(body: &[u8], chunk_bytes: usize) -> (Vec<Vec<u8>>, Result<(), SplitFault>) {
        let mut splitter = Splitter::new(64);
        let mut events = Vec::new();
        let fed = body.chunks(chunk_bytes).try_for_each(|chunk| splitter.feed(chunk, &mut events));
        let result = fed.and_then(|()| splitter.finish(&mut events));
        (events, result)
    }

    #[test]
    fn every_framing_gives_the_same_events() {
        let first = r#"{"a":"}\"{é"}"#;
        let second = r#"{"b":{}}"#;
        for body in [
            format!("\u{feff} [{first},\n{second}]"),
            format!("{first}\r\n\r\n{second}"),
            format!(": hello\r\nevent: x\r\ndata: {first}\r\n\r\nid: 2\rdata:{second}\n\ndata: [DONE]"),
        ] {
            assert_eq!(split(body.as_bytes(), 1), (vec![first.into(), second.into()], Ok(())), "{body}");
        }
        assert_eq!(split(format!("{{\"a\":\"{}\"}}", "x".repeat(64)).as_bytes(), 7).1, Err(SplitFault::TooLarge));
    }
}
