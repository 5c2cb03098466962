//! Writes what Kryo would.

use super::wire::{self, INTS};
use super::{BY_NAME, ITEMS_PER_BYTE, NULL, NUMBERED, own_null};
use crate::codec::Fault;
use crate::codec::java::Java;
use crate::codec::java::decimal::Decimal;
use crate::codec::java::time::{self, Temporal};

pub fn write(value: &Java<'_>) -> Result<Vec<u8>, Fault> {
    let mut writer = Writer { out: Vec::with_capacity(64), named: Vec::new() };
    writer.class_and_value(value)?;
    Ok(writer.out)
}

struct Writer {
    out: Vec<u8>,
    named: Vec<&'static str>,
}

fn class_of(value: &Java<'_>) -> Result<Option<&'static str>, Fault> {
    match value {
        Java::Bean(..) => Err(Fault::new(
            "Kryo cannot carry a struct; give this key a Jackson codec, in Java too (TypedJsonJacksonCodec)",
        )),
        Java::Enum(..) => Err(Fault::new("Kryo cannot carry an enum; store its name as a String")),
        _ => Ok(value.class()),
    }
}

impl Writer {
    fn class_and_value(&mut self, value: &Java<'_>) -> Result<(), Fault> {
        self.class(class_of(value)?);
        self.value(value)
    }

    fn class(&mut self, class: Option<&'static str>) {
        let Some(class) = class else { return self.out.push(NULL) };
        if let Some(index) = NUMBERED.iter().position(|numbered| *numbered == class) {
            return self.out.push(index as u8 + 2);
        }
        let known = self.named.iter().position(|named| *named == class);
        self.out.extend([BY_NAME, known.unwrap_or(self.named.len()) as u8]);
        if known.is_none() {
            self.named.push(class);
            wire::write_ascii(&mut self.out, class);
        }
    }

    fn value(&mut self, value: &Java<'_>) -> Result<(), Fault> {
        let out = &mut self.out;
        match value {
            Java::Boolean(value) => out.push((*value).into()),
            Java::Byte(number) => out.extend(number.to_le_bytes()),
            Java::Short(number) => out.extend(number.to_le_bytes()),
            Java::Integer(number) => wire::write_zigzag(out, (*number).into()),
            Java::Long(number) | Java::OptionalLong(number) => wire::write_zigzag(out, *number),
            Java::Float(number) => out.extend(number.to_le_bytes()),
            Java::Double(number) => out.extend(number.to_le_bytes()),
            Java::Character(character) => out.extend((*character as u16).to_le_bytes()),
            Java::Text(text) => wire::write_string(out, text),
            Java::Bytes(bytes) => write_bytes(out, bytes),
            Java::Uuid(bits) => out.extend(bits.rotate_left(64).to_le_bytes()),
            Java::Decimal(digits) => {
                let Decimal { unscaled, scale } = Decimal::parse(digits)?;
                // The fewest bytes that keep the sign bit.
                let spare_bits = unscaled.leading_zeros().max(unscaled.leading_ones()) - 1;
                write_bytes(out, &unscaled.to_be_bytes()[spare_bits as usize / 8..]);
                wire::write_zigzag(out, scale.into());
            }
            Java::Time(time) => write_time(out, time)?,
            Java::List(items) | Java::Set(items) => self.collection(items)?,
            Java::Map(entries) => {
                wire::write_count(out, entries.len());
                for (key, value) in entries {
                    self.class_and_value(key)?;
                    self.class_and_value(value)?;
                }
            }
            // These have no class, so they are a null or were refused.
            Java::Null | Java::Bean(..) | Java::Enum(..) | Java::Shared(_) | Java::Unreadable(_) => {}
        }
        Ok(())
    }

    /// Items of one class share a single mention of it.
    fn collection(&mut self, items: &[Java<'_>]) -> Result<(), Fault> {
        let (mut shared, mut mixed, mut has_null) = (None, false, false);
        for item in items {
            match class_of(item)? {
                Some(class) => mixed |= *shared.get_or_insert(class) != class,
                None => has_null = true,
            }
        }
        // Kryo reads either form, and our own reader would refuse a long run of nulls in the short one.
        let item_by_item = mixed || items.is_empty() || shared.is_none() && items.len() > 2 * ITEMS_PER_BYTE;
        wire::write_flagged_count(&mut self.out, !item_by_item, items.len());
        if item_by_item {
            return items.iter().try_for_each(|item| self.class_and_value(item));
        }
        self.class(shared);
        let Some(class) = shared else { return Ok(()) };
        self.out.push(has_null.into());
        let own_null = own_null(class);
        for item in items {
            match item {
                Java::Null => self.out.push(own_null.unwrap_or(NULL)),
                _ if has_null && own_null.is_none() => self.out.push(1),
                _ => {}
            }
            self.value(item)?;
        }
        Ok(())
    }
}

fn write_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    wire::write_count(out, bytes.len());
    out.extend_from_slice(bytes);
}

fn write_time(out: &mut Vec<u8>, time: &Temporal) -> Result<(), Fault> {
    match time {
        Temporal::Date(at) => wire::write_varlong(out, at.as_millisecond() as u64),
        Temporal::Instant(at) => {
            let (seconds, nanos) = time::split(at.as_duration())?;
            wire::write_varlong(out, seconds as u64);
            (INTS.write)(out, nanos);
        }
        Temporal::Duration(duration) => {
            let (seconds, nanos) = time::split(*duration)?;
            out.extend(seconds.to_le_bytes());
            (INTS.write)(out, nanos);
        }
        _ => INTS.write_calendar(out, time)?,
    }
    Ok(())
}
