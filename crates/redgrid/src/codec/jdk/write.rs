//! Writes what `ObjectOutputStream` would.

use super::*;
use crate::codec::Fault;
use crate::codec::java::decimal::Decimal;
use crate::codec::java::time::{self, Temporal};
use crate::codec::java::utf::{self, Nul};
use crate::codec::java::{Java, is_class_name};

#[derive(Clone, Copy)]
struct Class {
    name: &'static str,
    uid: u64,
    flags: u8,
    /// Each field's type and name.
    fields: &'static [(&'static str, &'static str)],
    parent: Option<&'static Class>,
}

impl Class {
    const fn new(name: &'static str, uid: u64, fields: &'static [(&'static str, &'static str)]) -> Self {
        Self { name, uid, flags: SERIALIZABLE, fields, parent: None }
    }

    const fn number(self) -> Self {
        Self { parent: Some(&NUMBER), ..self }
    }

    const fn writing_more(self) -> Self {
        Self { flags: SERIALIZABLE | WRITES_MORE, ..self }
    }
}

const NUMBER: Class = Class::new("java.lang.Number", 0x86ac_951d_0b94_e08b, &[]);
const BYTE: Class = Class::new("java.lang.Byte", 0x9c4e_6084_ee50_f51c, &[("B", "value")]).number();
const SHORT: Class = Class::new("java.lang.Short", 0x684d_3713_3460_da52, &[("S", "value")]).number();
const INTEGER: Class = Class::new("java.lang.Integer", 0x12e2_a0a4_f781_8738, &[("I", "value")]).number();
const LONG: Class = Class::new("java.lang.Long", 0x3b8b_e490_cc8f_23df, &[("J", "value")]).number();
const FLOAT: Class = Class::new("java.lang.Float", 0xdaed_c9a2_db3c_f0ec, &[("F", "value")]).number();
const DOUBLE: Class = Class::new("java.lang.Double", 0x80b3_c24a_296b_fb04, &[("D", "value")]).number();
const BOOLEAN: Class = Class::new("java.lang.Boolean", 0xcd20_7280_d59c_faee, &[("Z", "value")]);
const CHARACTER: Class = Class::new("java.lang.Character", 0x348b_47d9_6b1a_2678, &[("C", "value")]);
const BYTES: Class = Class::new("[B", 0xacf3_17f8_0608_54e0, &[]);
const UUID: Class =
    Class::new("java.util.UUID", 0xbc99_03f7_986d_852f, &[("J", "leastSigBits"), ("J", "mostSigBits")]);
const DATE: Class = Class::new("java.util.Date", 0x686a_8101_4b59_7419, &[]).writing_more();
const LIST: Class = Class::new("java.util.ArrayList", 0x7881_d21d_99c7_619d, &[("I", "size")]).writing_more();
const SET: Class = Class::new("java.util.HashSet", 0xba44_8595_96b8_b734, &[]).writing_more();
const MAP: Class =
    Class::new("java.util.HashMap", 0x0507_dac1_c316_60d1, &[("F", "loadFactor"), ("I", "threshold")])
        .writing_more();
const TIME: Class =
    Class { flags: EXTERNALIZABLE | IN_BLOCKS, ..Class::new("java.time.Ser", 0x955d_84ba_1b22_48b2, &[]) };
const ANY_ENUM: Class = Class { flags: SERIALIZABLE | IS_ENUM, ..Class::new("java.lang.Enum", 0, &[]) };
const BIG_DECIMAL: Class = Class::new(
    "java.math.BigDecimal",
    0x54c7_1557_f981_284f,
    &[("I", "scale"), ("Ljava/math/BigInteger;", "intVal")],
)
.number()
.writing_more();
const BIG_INTEGER: Class = Class::new(
    "java.math.BigInteger",
    0x8cfc_9f1f_a93b_fb1d,
    &[
        ("I", "bitCount"),
        ("I", "bitLength"),
        ("I", "firstNonzeroByteNum"),
        ("I", "lowestSetBit"),
        ("I", "signum"),
        ("[B", "magnitude"),
    ],
)
.number()
.writing_more();

const LOAD_FACTOR: f32 = 0.75;

pub fn write(value: &Java<'_>, nulls: Nulls) -> Result<Vec<u8>, Fault> {
    if matches!(value, Java::Null) && nulls == Nulls::Empty {
        return Ok(Vec::new());
    }
    let mut writer = Writer { out: Vec::with_capacity(128), described: Vec::new(), handles: 0 };
    writer.out.extend(MAGIC);
    writer.value(value)?;
    Ok(writer.out)
}

struct Writer {
    out: Vec<u8>,
    /// The classes written so far, with their handles.
    described: Vec<(&'static str, u32)>,
    handles: u32,
}

impl Writer {
    fn value(&mut self, value: &Java<'_>) -> Result<(), Fault> {
        match value {
            Java::Null => self.out.push(NULL),
            Java::Boolean(value) => self.object(&BOOLEAN, &[(*value).into()]),
            Java::Byte(number) => self.object(&BYTE, &number.to_be_bytes()),
            Java::Short(number) => self.object(&SHORT, &number.to_be_bytes()),
            Java::Integer(number) => self.object(&INTEGER, &number.to_be_bytes()),
            Java::Long(number) | Java::OptionalLong(number) => self.object(&LONG, &number.to_be_bytes()),
            Java::Float(number) => self.object(&FLOAT, &number.to_be_bytes()),
            Java::Double(number) => self.object(&DOUBLE, &number.to_be_bytes()),
            Java::Character(character) => self.object(&CHARACTER, &(*character as u16).to_be_bytes()),
            Java::Uuid(bits) => self.object(&UUID, &bits.rotate_left(64).to_be_bytes()),
            Java::Text(text) => self.string(text),
            Java::Bytes(bytes) => self.bytes(bytes)?,
            Java::Decimal(digits) => self.decimal(Decimal::parse(digits)?)?,
            Java::Time(time) => self.time(time)?,
            Java::List(items) => {
                let size = int(items.len())?;
                self.object(&LIST, &size);
                self.more(&size, items)?;
            }
            Java::Set(items) => {
                self.object(&SET, &[]);
                let head = [int(buckets(items.len()))?, LOAD_FACTOR.to_be_bytes(), int(items.len())?];
                self.more(head.as_flattened(), items)?;
            }
            Java::Map(entries) => {
                let buckets = buckets(entries.len());
                let threshold = if entries.is_empty() { 0 } else { buckets / 4 * 3 };
                self.object(&MAP, [LOAD_FACTOR.to_be_bytes(), int(threshold)?].as_flattened());
                let head = [int(buckets)?, int(entries.len())?];
                self.more(head.as_flattened(), entries.iter().flat_map(|(key, value)| [key, value]))?;
            }
            Java::Enum(name, constant) if is_class_name(name) => {
                self.begin(ENUM, &Class { name, parent: Some(&ANY_ENUM), ..ANY_ENUM });
                self.string(constant);
            }
            Java::Enum(name, _) => {
                return Err(Fault::new(format!(
                    "the enum {name} needs its Java class; add #[serde(rename = \"com.example.{name}\")]"
                )));
            }
            Java::Bean(..) | Java::Shared(_) | Java::Unreadable(_) => {
                return Err(Fault::new(
                    "a struct is read from JDK serialization but cannot be written in it; give this key a \
                     Jackson codec, in Java too",
                ));
            }
        }
        Ok(())
    }

    fn begin(&mut self, tag: u8, class: &Class) {
        self.out.push(tag);
        self.describe(class);
        self.handles += 1;
    }

    fn object(&mut self, class: &Class, fields: &[u8]) {
        self.begin(OBJECT, class);
        self.out.extend(fields);
    }

    /// What a class writes after its fields: a block of bytes, then objects.
    fn more<'v>(&mut self, block: &[u8], items: impl IntoIterator<Item = &'v Java<'v>>) -> Result<(), Fault> {
        self.out.extend([BLOCK, block.len() as u8]);
        self.out.extend(block);
        items.into_iter().try_for_each(|item| self.value(item))?;
        self.out.push(END);
        Ok(())
    }

    fn describe(&mut self, class: &Class) {
        if let Some((_, handle)) = self.described.iter().find(|(name, _)| *name == class.name) {
            self.out.push(REFERENCE);
            return self.out.extend((FIRST_HANDLE + handle).to_be_bytes());
        }
        self.described.push((class.name, self.handles));
        self.handles += 1;
        self.out.push(CLASS_DESCRIPTION);
        self.name(class.name);
        self.out.extend(class.uid.to_be_bytes());
        self.out.extend([class.flags, 0, class.fields.len() as u8]);
        for (field_type, name) in class.fields {
            self.out.push(field_type.as_bytes()[0]);
            self.name(name);
            if field_type.len() > 1 {
                self.string(field_type);
            }
        }
        self.out.push(END);
        match class.parent {
            Some(parent) => self.describe(parent),
            None => self.out.push(NULL),
        }
    }

    fn name(&mut self, name: &str) {
        self.out.extend((name.len() as u16).to_be_bytes());
        self.out.extend(name.as_bytes());
    }

    fn string(&mut self, text: &str) {
        let bytes = utf::encode(text, Nul::TwoBytes);
        if let Ok(length) = u16::try_from(bytes.len()) {
            self.out.push(STRING);
            self.out.extend(length.to_be_bytes());
        } else {
            self.out.push(LONG_STRING);
            self.out.extend((bytes.len() as u64).to_be_bytes());
        }
        self.out.extend_from_slice(&bytes);
        self.handles += 1;
    }

    fn bytes(&mut self, bytes: &[u8]) -> Result<(), Fault> {
        self.begin(ARRAY, &BYTES);
        self.out.extend(int(bytes.len())?);
        self.out.extend_from_slice(bytes);
        Ok(())
    }

    fn decimal(&mut self, Decimal { unscaled, scale }: Decimal) -> Result<(), Fault> {
        self.object(&BIG_DECIMAL, &scale.to_be_bytes());
        // The first four fields are caches, which Java writes as "not computed".
        self.object(
            &BIG_INTEGER,
            [-1, -1, -2, -2, unscaled.signum() as i32].map(i32::to_be_bytes).as_flattened(),
        );
        let magnitude = unscaled.unsigned_abs();
        self.bytes(&magnitude.to_be_bytes()[magnitude.leading_zeros() as usize / 8..])?;
        self.out.extend([END, END]);
        Ok(())
    }

    fn time(&mut self, time: &Temporal) -> Result<(), Fault> {
        let exact = |kind: u8, length| {
            let (seconds, nanos) = time::split(length)?;
            Ok::<_, Fault>([&[kind][..], &seconds.to_be_bytes(), &nanos.to_be_bytes()].concat())
        };
        let calendar = |kind: u8| {
            let mut block = vec![kind];
            INTS.write_calendar(&mut block, time).map(|()| block)
        };
        let (class, block) = match time {
            Temporal::Date(at) => (&DATE, at.as_millisecond().to_be_bytes().to_vec()),
            Temporal::Instant(at) => (&TIME, exact(INSTANT, at.as_duration())?),
            Temporal::Duration(duration) => (&TIME, exact(DURATION, *duration)?),
            Temporal::LocalDate(_) => (&TIME, calendar(LOCAL_DATE)?),
            Temporal::LocalTime(_) => (&TIME, calendar(LOCAL_TIME)?),
            Temporal::LocalDateTime(_) => (&TIME, calendar(LOCAL_DATE_TIME)?),
            Temporal::Period(_) => (&TIME, calendar(PERIOD)?),
            Temporal::Zoned(..) => return Err(time::zone_is_lost()),
        };
        self.object(class, &[]);
        self.more(&block, [])
    }
}

/// The size of the table that a `HashMap` grows to as this many entries are put in.
fn buckets(entries: usize) -> usize {
    (entries * 4).div_ceil(3).next_power_of_two().max(16)
}

fn int(size: usize) -> Result<[u8; 4], Fault> {
    i32::try_from(size).map(i32::to_be_bytes).map_err(|_| Fault::new("it is too large for Java"))
}
