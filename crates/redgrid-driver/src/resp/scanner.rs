use super::{MAX_NUMBER_LINE, number_line};
use crate::{Error, ErrorKind, Result};

/// Finds where a reply ends without building it, and resumes where the input ran out.
#[derive(Debug)]
pub(crate) struct Scanner {
    max_size: usize,
    /// The start of the first element that is not yet whole.
    position: usize,
    /// Elements still to come, at any depth. Zero between replies.
    remaining: usize,
    /// How far the input is known to have to reach, or to hold no line end.
    horizon: usize,
    saw_error: bool,
}

impl Scanner {
    pub fn new(max_size: usize) -> Self {
        Self { max_size, position: 0, remaining: 0, horizon: 0, saw_error: false }
    }

    /// The length of the `frames` replies that `input` starts with, once they are whole. After `None`, call
    /// again with the same bytes and more.
    pub fn scan(&mut self, input: &[u8], frames: usize) -> Result<Option<usize>> {
        if self.remaining == 0 {
            // Until its first byte is here, the reply may turn out to be for a command that is not yet sent.
            if input.is_empty() {
                return Ok(None);
            }
            *self = Self { remaining: frames, ..Self::new(self.max_size) };
        }
        while self.remaining > 0 {
            let Some(end) = self.element(input)? else {
                return self.within_limit(self.horizon).map(|()| None);
            };
            self.position = end;
            self.remaining -= 1;
        }
        self.within_limit(self.position).map(|()| Some(self.position))
    }

    /// The least length that the unfinished reply can have.
    pub fn expected_length(&self) -> usize {
        if self.remaining == 0 { 0 } else { self.horizon }
    }

    /// Whether the last reply holds an error at any depth.
    pub fn saw_error(&self) -> bool {
        self.saw_error
    }

    #[inline]
    fn element(&mut self, input: &[u8]) -> Result<Option<usize>> {
        let Some(&mark) = input.get(self.position) else {
            self.horizon = self.position;
            return Ok(None);
        };
        let body = self.position + 1;
        self.saw_error |= matches!(mark, b'-' | b'!');
        match mark {
            b'$' | b'*' | b':' | b'%' | b'~' | b'>' | b'|' | b'=' | b'!' => {}
            b'+' | b'-' | b',' | b'(' | b'#' | b'_' => return self.line(input, mark, body),
            _ => return Err(malformed(format!("a reply cannot start with '{}'", mark.escape_ascii()))),
        }
        let Some((number, used)) = number_line(&input[body..]) else {
            let rest = &input[body..];
            self.horizon = body;
            let unfinished = rest.len() < MAX_NUMBER_LINE && !rest.contains(&b'\n');
            return if unfinished { Ok(None) } else { Err(malformed("a bad number")) };
        };
        let after = body + used;
        if mark == b':' || (number == -1 && matches!(mark, b'$' | b'*')) {
            return Ok(Some(after));
        }
        let count = usize::try_from(number).map_err(|_| malformed("a negative length"))?;
        self.within_limit(count)?;
        let children = match mark {
            b'$' | b'=' | b'!' => return self.string(input, after.saturating_add(count)),
            b'%' => count.saturating_mul(2),
            // An attribute comes before the element that it describes.
            b'|' => count.saturating_mul(2).saturating_add(1),
            _ => count,
        };
        self.remaining = self.remaining.saturating_add(children);
        Ok(Some(after))
    }

    #[inline]
    fn string(&mut self, input: &[u8], end: usize) -> Result<Option<usize>> {
        self.horizon = end.saturating_add(2);
        match input.get(end..self.horizon) {
            Some(b"\r\n") => Ok(Some(self.horizon)),
            Some(_) => Err(malformed("a string is longer than it says")),
            None => Ok(None),
        }
    }

    fn line(&mut self, input: &[u8], mark: u8, body: usize) -> Result<Option<usize>> {
        let from = self.horizon.max(body);
        let Some(offset) = input[from..].iter().position(|&byte| byte == b'\n') else {
            self.horizon = input.len();
            return Ok(None);
        };
        let end = from + offset + 1;
        match (mark, &input[body..end]) {
            (b'_', b"\r\n") | (b'#', b"t\r\n" | b"f\r\n") => Ok(Some(end)),
            (b'+' | b'-' | b',' | b'(', [.., b'\r', b'\n']) => Ok(Some(end)),
            _ => Err(malformed("a bad line")),
        }
    }

    #[inline]
    fn within_limit(&self, size: usize) -> Result<()> {
        if size <= self.max_size { Ok(()) } else { Err(too_large(self.max_size)) }
    }
}

#[cold]
fn too_large(limit: usize) -> Error {
    Error::new(ErrorKind::Protocol, format!("a reply is larger than max_reply_size ({limit} bytes)"))
}

#[cold]
fn malformed(what: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Protocol, format!("the reply is not in Redis's protocol: {what}"))
}
