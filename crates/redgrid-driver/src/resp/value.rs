use super::{FromReply, Reader, Token};
use crate::{Error, ErrorKind, Result};

/// How deep a [`Value`] may nest.
pub const MAX_DEPTH: usize = 128;

/// A reply of any shape.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// No value.
    Nil,
    /// An integer.
    Int(i64),
    /// A floating-point number (RESP3).
    Double(f64),
    /// A boolean (RESP3).
    Bool(bool),
    /// A string.
    Bytes(Vec<u8>),
    /// A status, such as `OK`.
    Status(String),
    /// An error among the members of a reply.
    Error(String),
    /// An array or a set.
    Array(Vec<Value>),
    /// A map (RESP3), in the server's order.
    Map(Vec<(Value, Value)>),
}

impl Value {
    fn read(reply: &mut Reader<'_>, depth: usize) -> Result<Self> {
        if depth > MAX_DEPTH {
            return Err(Error::new(
                ErrorKind::Decode,
                format!("the reply nests deeper than {MAX_DEPTH} levels"),
            ));
        }
        let member = |reply: &mut Reader<'_>| Self::read(reply, depth + 1);
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        let value = match reply.peek()? {
            Token::Array(_) => return reply.list(member).map(Self::Array),
            Token::Map(_) => return reply.rows(2, |pair| Ok((member(pair)?, member(pair)?))).map(Self::Map),
            Token::Double(_) => return reply.read().map(Self::Double),
            Token::Nil => Self::Nil,
            Token::Int(number) => Self::Int(number),
            Token::Bool(value) => Self::Bool(value),
            Token::Bytes(bytes) => Self::Bytes(bytes.to_vec()),
            Token::Status(bytes) => Self::Status(text(bytes)),
            Token::Error(bytes) => Self::Error(text(bytes)),
        };
        reply.token().map(|_| value)
    }

    /// The text of a status or of a UTF-8 string.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::Bytes(bytes) => str::from_utf8(bytes).ok(),
            Self::Status(text) => Some(text),
            _ => None,
        }
    }
}

impl FromReply for Value {
    fn from_reply(reply: &mut Reader<'_>) -> Result<Self> {
        Self::read(reply, 0)
    }
}
