//! Writes Jackson's bytes, with a type mark wherever Java needs one.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::{Jackson, JacksonVersion, Marks};
use crate::codec::Fault;
use crate::codec::java::text::text_of;
use crate::codec::java::time::Temporal;
use crate::codec::java::{Java, is_class_name};

/// What Java knows of a value's type when it reads it.
#[derive(Clone, Copy, PartialEq)]
enum Slot {
    Root,
    Field,
    /// An item of a collection in a field, which has a declared type too.
    DeclaredItem,
    /// An item of a collection outside any bean: an `Object`.
    Untyped,
}

impl Slot {
    fn inside(self) -> Self {
        match self {
            Self::Root | Self::Untyped => Self::Untyped,
            Self::Field | Self::DeclaredItem => Self::DeclaredItem,
        }
    }
}

impl Jackson {
    pub(in crate::codec) fn write(&self, value: &Java<'_>) -> Result<Vec<u8>, Fault> {
        let mut writer = Writer { out: String::with_capacity(128), jackson: self };
        if !(matches!(value, Java::Null) && self.lone_null_is_empty) {
            writer.value(value, Slot::Root)?;
        }
        Ok(writer.out.into_bytes())
    }

    /// The class to mark a value with, if it takes a mark here.
    fn mark<'a>(&'a self, value: &'a Java<'_>, slot: Slot) -> Result<Option<&'a str>, Fault> {
        let untyped = slot == Slot::Untyped;
        let marked = match value {
            _ if self.marks == Marks::None => false,
            Java::Bean(name, fields) => {
                // A field that bears the mark's name is the class, as `#[serde(tag = "@class")]` writes it.
                if let Some((_, Java::Text(class))) =
                    fields.iter().find(|(name, _)| *name == self.mark_property)
                {
                    return Ok(Some(class));
                }
                let marked = untyped || self.marks_records || !self.is_record(name);
                return marked.then(|| self.class_of(name)).transpose();
            }
            Java::Enum(name, _) => return untyped.then(|| self.class_of(name)).transpose(),
            Java::Text(_) | Java::Integer(_) | Java::Boolean(_) => false,
            Java::Double(number) => untyped && !number.is_finite(),
            Java::Long(_) if slot == Slot::Field => false,
            Java::Long(_) | Java::OptionalLong(_) => untyped || self.marks_longs,
            Java::Uuid(_) => untyped || self.marks_uuids,
            // These classes are not final, so a declared type does not settle them.
            Java::List(_)
            | Java::Set(_)
            | Java::Map(_)
            | Java::Decimal(_)
            | Java::Time(Temporal::Date(_)) => true,
            _ => untyped,
        };
        Ok(value.class().filter(|_| marked))
    }

    fn is_record(&self, name: &str) -> bool {
        self.classes.get(name).is_some_and(|class| class.is_record)
    }

    fn class_of<'a>(&'a self, name: &'a str) -> Result<&'a str, Fault> {
        let given = self.classes.get(name).map(|class| &*class.name);
        given.or(is_class_name(name).then_some(name)).ok_or_else(|| {
            Fault::new(format!(
                "Java needs the class of {name}; add #[serde(rename = \"com.example.{name}\")], or call \
                 Jackson::class"
            ))
        })
    }
}

struct Writer<'a> {
    out: String,
    jackson: &'a Jackson,
}

type Property<'a> = (Cow<'a, str>, &'a Java<'a>);

impl Writer<'_> {
    fn value(&mut self, value: &Java<'_>, slot: Slot) -> Result<(), Fault> {
        let mark = self.jackson.mark(value, slot)?;
        let is_object = matches!(value, Java::Bean(..) | Java::Map(_));
        match mark {
            Some(class) if !is_object || self.jackson.marks == Marks::InArrays => {
                self.out.push('[');
                self.string(class);
                self.out.push(',');
                self.bare(value, slot, None)?;
                self.out.push(']');
                Ok(())
            }
            _ => self.bare(value, slot, mark),
        }
    }

    fn bare(&mut self, value: &Java<'_>, slot: Slot, class_property: Option<&str>) -> Result<(), Fault> {
        match value {
            Java::List(items) | Java::Set(items) => {
                self.out.push('[');
                for item in items {
                    self.separate();
                    self.value(item, slot.inside())?;
                }
                self.out.push(']');
                Ok(())
            }
            Java::Map(entries) => {
                let properties = entries.iter().map(|(key, value)| Ok((self.key(key)?, value)));
                self.object(class_property, properties.collect::<Result<_, Fault>>()?, slot.inside())
            }
            Java::Bean(name, fields) => {
                self.object(class_property, self.properties(name, fields), Slot::Field)
            }
            _ => self.scalar(value),
        }
    }

    fn scalar(&mut self, value: &Java<'_>) -> Result<(), Fault> {
        let quoted = match value {
            Java::Null => return self.raw("null"),
            Java::Time(time) => return self.raw(&self.jackson.time(time)?),
            Java::Bytes(bytes) => return self.raw(&format!("\"{}\"", STANDARD.encode(bytes))),
            Java::Float(number) => !number.is_finite(),
            Java::Double(number) => !number.is_finite(),
            _ => matches!(value, Java::Text(_) | Java::Character(_) | Java::Uuid(_) | Java::Enum(..)),
        };
        let text = text_of(value).ok_or_else(Fault::damaged)?;
        if quoted {
            self.string(&text);
            return Ok(());
        }
        self.raw(&text)
    }

    fn raw(&mut self, json: &str) -> Result<(), Fault> {
        self.out.push_str(json);
        Ok(())
    }

    fn key<'a>(&self, key: &'a Java<'_>) -> Result<Cow<'a, str>, Fault> {
        let text =
            text_of(key).ok_or_else(|| Fault::new("a map's key must be a single value that has text"))?;
        // Java would take the entry for a mark, and load whatever class the data names.
        if text == self.jackson.mark_property {
            return Err(Fault::new(format!("a map cannot have the key {text}, which is the type mark")));
        }
        Ok(text)
    }

    fn properties<'a>(&self, bean: &str, fields: &'a [(&'static str, Java<'a>)]) -> Vec<Property<'a>> {
        let jackson = self.jackson;
        let is_mark = |name: &str, value: &Java<'_>| {
            jackson.marks != Marks::None && name == jackson.mark_property && matches!(value, Java::Text(_))
        };
        let own = fields.iter().filter(|(name, value)| !is_mark(name, value));
        let mut properties: Vec<_> = own.map(|(name, value)| (Cow::from(*name), value)).collect();
        if jackson.sorts_fields && !jackson.is_record(bean) {
            properties.sort_by(|(one, _), (other, _)| one.cmp(other));
        }
        properties
    }

    fn object(
        &mut self,
        class: Option<&str>,
        properties: Vec<Property<'_>>,
        slot: Slot,
    ) -> Result<(), Fault> {
        self.out.push('{');
        if let Some(class) = class {
            self.string(&self.jackson.mark_property);
            self.out.push(':');
            self.string(class);
        }
        for (name, value) in properties {
            // Redisson drops a map's null entries too. A field comes back as None, but an entry would be lost.
            if slot == Slot::Field && self.jackson.skips_nulls && matches!(value, Java::Null) {
                continue;
            }
            self.separate();
            self.string(&name);
            self.out.push(':');
            self.value(value, slot)?;
        }
        self.out.push('}');
        Ok(())
    }

    fn separate(&mut self) {
        if !self.out.ends_with(['[', '{']) {
            self.out.push(',');
        }
    }

    fn string(&mut self, mut text: &str) {
        let escapes_emoji = self.jackson.version == JacksonVersion::V2;
        let is_special = |byte: u8| matches!(byte, ..0x20 | b'"' | b'\\') || escapes_emoji && byte >= 0xf0;
        self.out.push('"');
        while let Some(position) = text.bytes().position(is_special) {
            self.out.push_str(&text[..position]);
            let mut rest = text[position..].chars();
            rest.next().into_iter().for_each(|character| self.escape(character));
            text = rest.as_str();
        }
        self.out.push_str(text);
        self.out.push('"');
    }

    fn escape(&mut self, character: char) {
        let letter = match character {
            '"' | '\\' => character,
            '\u{8}' => 'b',
            '\t' => 't',
            '\n' => 'n',
            '\u{c}' => 'f',
            '\r' => 'r',
            _ => {
                let units = character.encode_utf16(&mut [0; 2]).to_vec();
                return self.out.extend(units.iter().map(|unit| format!("\\u{unit:04X}")));
            }
        };
        self.out.extend(['\\', letter]);
    }
}
