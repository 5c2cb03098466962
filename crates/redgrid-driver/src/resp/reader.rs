use super::{FromReply, number_line};
use crate::{Error, ErrorKind, Outcome, Result};

/// One element of a reply. The members of an array or map follow it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token<'a> {
    /// No value.
    Nil,
    /// An integer.
    Int(i64),
    /// A floating-point number, as text.
    Double(&'a [u8]),
    /// A boolean.
    Bool(bool),
    /// A string, or a number too large for an integer.
    Bytes(&'a [u8]),
    /// A status, such as `OK`.
    Status(&'a [u8]),
    /// An error.
    Error(&'a [u8]),
    /// An array, set or push message of this many elements.
    Array(usize),
    /// A map of this many pairs.
    Map(usize),
}

impl Token<'_> {
    /// The error for finding this where `wanted` should be. It never quotes data.
    #[cold]
    pub fn unexpected(self, wanted: &str) -> Error {
        let found = match self {
            Self::Error(text) => return Error::from_server(text).with_outcome(Outcome::Failed),
            Self::Nil => "nil (ask for an Option)",
            Self::Int(_) => "an integer",
            Self::Double(_) => "a floating-point number",
            Self::Bool(_) => "a boolean",
            Self::Bytes(_) => "a string",
            Self::Status(_) => "a status",
            Self::Array(_) => "an array",
            Self::Map(_) => "a map",
        };
        Error::new(ErrorKind::Decode, format!("expected {wanted}, but the reply is {found}"))
    }
}

/// A cursor over a whole reply, for decoding straight from its bytes.
#[derive(Clone)]
pub struct Reader<'a> {
    rest: &'a [u8],
}

impl<'a> Reader<'a> {
    /// A cursor at the start of encoded replies.
    #[inline]
    pub fn new(frames: &'a [u8]) -> Self {
        Self { rest: frames }
    }

    /// Takes the next element.
    #[inline]
    pub fn token(&mut self) -> Result<Token<'a>> {
        match self.string() {
            Some(bytes) => Ok(Token::Bytes(bytes)),
            None => self.other_token(),
        }
    }

    /// The next element, left in place.
    #[inline]
    pub fn peek(&self) -> Result<Token<'a>> {
        self.clone().token()
    }

    /// Decodes the next element and its members.
    #[inline]
    pub fn read<T: FromReply>(&mut self) -> Result<T> {
        T::from_reply(self)
    }

    /// Takes a string, status or floating-point number as it was sent.
    #[inline]
    pub fn bytes(&mut self) -> Result<&'a [u8]> {
        match self.token()? {
            Token::Bytes(bytes) | Token::Status(bytes) | Token::Double(bytes) => Ok(bytes),
            other => Err(other.unexpected("a string")),
        }
    }

    /// Takes a nil as `None`, and anything else with `read`.
    #[inline]
    pub fn optional<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        match self.rest {
            [b'_', _, _, rest @ ..] | [b'$' | b'*', b'-', _, _, _, rest @ ..] => {
                self.rest = rest;
                Ok(None)
            }
            _ => read(self).map(Some),
        }
    }

    /// Takes the head of an array and returns its length. A map counts as keys and values in turn, nil as empty.
    #[inline]
    pub fn array(&mut self) -> Result<usize> {
        match self.token()? {
            Token::Array(length) => Ok(length),
            Token::Map(pairs) => Ok(pairs * 2),
            Token::Nil => Ok(0),
            other => Err(other.unexpected("an array")),
        }
    }

    /// Takes the head of an array that must have `length` elements.
    pub fn array_of(&mut self, length: usize) -> Result<()> {
        match self.array()? {
            found if found == length => Ok(()),
            found => Err(Error::new(ErrorKind::Decode, format!("expected {length} elements, not {found}"))),
        }
    }

    /// Takes an array, each element with `read`.
    #[inline]
    pub fn list<T>(&mut self, read: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let length = self.array()?;
        self.repeat(length, read)
    }

    /// Takes rows of `width` elements, whether they come as a map, as arrays in an array, or flat.
    pub fn rows<T>(&mut self, width: usize, mut read: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let is_map = matches!(self.peek()?, Token::Map(_));
        let length = self.array()?;
        if !is_map && length > 0 && matches!(self.peek()?, Token::Array(_)) {
            return self.repeat(length, |row| row.array_of(width).and_then(|()| read(row)));
        }
        if length % width != 0 {
            return Err(Error::new(
                ErrorKind::Decode,
                format!("{length} elements do not make rows of {width}"),
            ));
        }
        self.repeat(length / width, read)
    }

    /// Passes over the next element and its members, and returns their bytes.
    pub fn skip(&mut self) -> Result<&'a [u8]> {
        let start = self.rest;
        self.skip_many(1)?;
        Ok(&start[..start.len() - self.rest.len()])
    }

    /// Whether all has been read.
    pub fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    /// The bytes not yet read.
    pub(crate) fn rest(&self) -> &'a [u8] {
        self.rest
    }

    #[inline]
    fn repeat<T>(&mut self, count: usize, mut read: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::with_capacity(count.min(self.rest.len()));
        for _ in 0..count {
            items.push(read(self)?);
        }
        Ok(items)
    }

    fn skip_many(&mut self, mut remaining: usize) -> Result<()> {
        while remaining > 0 {
            let is_attribute = self.rest.first() == Some(&b'|');
            let members = match self.element().ok_or_else(ended)? {
                Token::Array(length) => length,
                Token::Map(pairs) => pairs.saturating_mul(2),
                _ => 0,
            };
            remaining = remaining.saturating_add(members) - usize::from(!is_attribute);
        }
        Ok(())
    }

    #[inline]
    fn string(&mut self) -> Option<&'a [u8]> {
        let [b'$', rest @ ..] = self.rest else { return None };
        let (length, used) = number_line(rest)?;
        let (bytes, rest) = rest[used..].split_at_checked(usize::try_from(length).ok()?)?;
        self.rest = rest.get(2..)?;
        Some(bytes)
    }

    fn other_token(&mut self) -> Result<Token<'a>> {
        loop {
            let is_attribute = self.rest.first() == Some(&b'|');
            match self.element().ok_or_else(ended)? {
                Token::Map(pairs) if is_attribute => self.skip_many(pairs.saturating_mul(2))?,
                token => return Ok(token),
            }
        }
    }

    fn element(&mut self) -> Option<Token<'a>> {
        let (&mark, rest) = self.rest.split_first()?;
        if matches!(mark, b'+' | b'-' | b',' | b'(' | b'#' | b'_') {
            let end = rest.iter().position(|&byte| byte == b'\n')?;
            let line = &rest[..end.checked_sub(1)?];
            self.rest = &rest[end + 1..];
            return Some(match mark {
                b'+' => Token::Status(line),
                b'-' => Token::Error(line),
                b',' => Token::Double(line),
                b'(' => Token::Bytes(line),
                b'#' => Token::Bool(line == b"t"),
                _ => Token::Nil,
            });
        }
        let (number, used) = number_line(rest)?;
        self.rest = &rest[used..];
        match (mark, usize::try_from(number)) {
            (b':', _) => Some(Token::Int(number)),
            (_, Err(_)) => Some(Token::Nil),
            (b'*' | b'~' | b'>', Ok(length)) => Some(Token::Array(length)),
            (b'%' | b'|', Ok(pairs)) => Some(Token::Map(pairs)),
            (_, Ok(length)) => {
                let (bytes, rest) = self.rest.split_at_checked(length)?;
                self.rest = rest.get(2..)?;
                Some(match mark {
                    b'!' => Token::Error(bytes),
                    // A verbatim string starts with its format, as in `txt:`.
                    b'=' => Token::Bytes(bytes.get(4..).unwrap_or_default()),
                    _ => Token::Bytes(bytes),
                })
            }
        }
    }
}

impl std::fmt::Debug for Reader<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Reader({} bytes left)", self.rest.len())
    }
}

#[cold]
fn ended() -> Error {
    Error::new(ErrorKind::Decode, "the reply has fewer elements than expected")
}
