//! JSON into a tree that keeps each number's digits. serde_json would round a `BigDecimal` or an `Instant`.

use std::borrow::Cow;

use crate::codec::java::{Java, MAX_NESTING, too_nested};
use crate::codec::{Fault, plain};

pub fn parse(bytes: &[u8]) -> Result<Java<'_>, Fault> {
    let mut parser = Parser { rest: plain::utf8(bytes)?, length: bytes.len() };
    let value = parser.value(1)?;
    parser.skip_blanks();
    if parser.rest.is_empty() { Ok(value) } else { Err(parser.not_json()) }
}

struct Parser<'a> {
    rest: &'a str,
    length: usize,
}

impl<'a> Parser<'a> {
    fn value(&mut self, depth: usize) -> Result<Java<'a>, Fault> {
        if depth > MAX_NESTING {
            return Err(too_nested());
        }
        if self.eat("[") {
            self.parts("]", |parser| parser.value(depth + 1)).map(Java::List)
        } else if self.eat("{") {
            self.parts("}", |parser| parser.property(depth + 1)).map(Java::Map)
        } else {
            self.scalar()
        }
    }

    fn scalar(&mut self) -> Result<Java<'a>, Fault> {
        if self.rest.starts_with('"') {
            return self.string().map(Java::Text);
        }
        let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"+-.".contains(byte);
        let (word, rest) = self.rest.split_at(self.rest.bytes().take_while(is_word).count());
        let value = match word {
            "null" => Java::Null,
            "true" => Java::Boolean(true),
            "false" => Java::Boolean(false),
            _ if word.ends_with(|c: char| c.is_ascii_digit()) && word.parse::<f64>().is_ok() => {
                Java::Decimal(word.into())
            }
            _ => return Err(self.not_json()),
        };
        self.rest = rest;
        Ok(value)
    }

    fn parts<T>(
        &mut self,
        close: &str,
        mut part: impl FnMut(&mut Self) -> Result<T, Fault>,
    ) -> Result<Vec<T>, Fault> {
        let mut parts = Vec::new();
        while !self.eat(close) {
            if !parts.is_empty() && !self.eat(",") {
                return Err(self.not_json());
            }
            parts.push(part(self)?);
        }
        Ok(parts)
    }

    fn property(&mut self, depth: usize) -> Result<(Java<'a>, Java<'a>), Fault> {
        self.skip_blanks();
        let name = Java::Text(self.string()?);
        if self.eat(":") { Ok((name, self.value(depth)?)) } else { Err(self.not_json()) }
    }

    fn string(&mut self) -> Result<Cow<'a, str>, Fault> {
        let inside = self.rest.strip_prefix('"').ok_or_else(|| self.not_json())?;
        if let Some((text, rest)) = inside.split_once('"').filter(|(text, _)| !text.contains('\\')) {
            self.rest = rest;
            return Ok(text.into());
        }
        let mut strings = serde_json::Deserializer::from_str(self.rest).into_iter::<String>();
        let text = strings.next().and_then(Result::ok).ok_or_else(|| self.not_json())?;
        self.rest = &self.rest[strings.byte_offset()..];
        Ok(text.into())
    }

    fn skip_blanks(&mut self) {
        self.rest = self.rest.trim_ascii_start();
    }

    fn eat(&mut self, token: &str) -> bool {
        self.skip_blanks();
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn not_json(&self) -> Fault {
        Fault::new(format!("it is not valid JSON at byte {}", self.length - self.rest.len()))
    }
}
