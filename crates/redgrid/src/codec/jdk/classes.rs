//! What the JDK's own classes mean by their fields and extra data. Any other object is a bean.

use std::borrow::Cow;
use std::collections::HashSet;
use std::mem::take;

use super::*;
use crate::codec::Fault;
use crate::codec::java::decimal::{self, Decimal};
use crate::codec::java::input::Input;
use crate::codec::java::time::{self, Temporal};
use crate::codec::java::time_layout::read_offset;
use crate::codec::java::{Java, is_cached_null, named, utf};

/// An object as the stream has it.
#[derive(Default)]
pub struct Object<'a> {
    /// From the topmost class down.
    pub fields: Vec<(Cow<'a, str>, Java<'a>)>,
    pub block: Vec<u8>,
    pub items: Vec<Java<'a>>,
}

impl<'a> Object<'a> {
    /// The value, by the first class that is known from the object's own up.
    pub fn read_as<'c>(mut self, own: &'c str, parents: impl Iterator<Item = &'c str>) -> Java<'a> {
        for class in [own].into_iter().chain(parents) {
            if let Some(value) = self.read_known(class).transpose() {
                return value.unwrap_or_else(Java::Unreadable);
            }
        }
        // An unknown collection of the JDK's would seem empty as a bean.
        if self.items.is_empty() { self.into_bean() } else { Java::Unreadable(private(own)) }
    }

    pub fn read_external(self, class: &str) -> Java<'a> {
        let value =
            if class == "java.time.Ser" { read_time(&mut Input(&self.block)) } else { Err(private(class)) };
        value.unwrap_or_else(Java::Unreadable)
    }

    fn read_known(&mut self, class: &str) -> Result<Option<Java<'a>>, Fault> {
        let Some(name) = class.strip_prefix("java.") else {
            return Ok(is_cached_null(class).then_some(Java::Null));
        };
        Ok(Some(match name {
            "lang.Boolean" | "lang.Byte" | "lang.Short" | "lang.Integer" | "lang.Long" | "lang.Float"
            | "lang.Double" | "lang.Character" => self.field("value")?,
            "util.concurrent.atomic.AtomicInteger" | "util.concurrent.atomic.AtomicLong" => {
                self.field("value")?
            }
            "util.UUID" => Java::from_halves(self.long("mostSigBits")?, self.long("leastSigBits")?),
            "util.Date" => Java::Time(Temporal::date(self.millis()?)?),
            "sql.Timestamp" => {
                Java::Time(Temporal::instant(self.millis()?.div_euclid(1000), self.int("nanos")?)?)
            }
            "math.BigInteger" => {
                let magnitude = self.field("magnitude")?;
                let Java::Bytes(bytes) = magnitude.resolved() else { return Err(Fault::damaged()) };
                let sign = i128::from(self.int("signum")?.signum());
                Decimal { unscaled: decimal::widen(bytes, 0)? * sign, scale: 0 }.into()
            }
            "math.BigDecimal" => match self.field("intVal")?.resolved() {
                Java::Decimal(digits) => {
                    Decimal { scale: self.int("scale")?, ..Decimal::parse(digits)? }.into()
                }
                Java::Unreadable(fault) => return Err(fault.clone()),
                _ => return Err(Fault::damaged()),
            },
            _ => return name.strip_prefix("util.").map_or(Ok(None), |name| self.read_collection(name)),
        }))
    }

    fn read_collection(&mut self, name: &str) -> Result<Option<Java<'a>>, Fault> {
        Ok(Some(match name {
            "ArrayList"
            | "LinkedList"
            | "ArrayDeque"
            | "HashSet"
            | "PriorityQueue"
            | "concurrent.CopyOnWriteArrayList" => Java::List(take(&mut self.items)),
            // The comparator comes first.
            "TreeSet" => Java::List(self.items.drain(..).skip(1).collect()),
            "HashMap" | "TreeMap" | "Hashtable" | "EnumMap" | "IdentityHashMap" => self.pairs(),
            "concurrent.ConcurrentHashMap" => {
                // A pair of nulls ends it.
                self.items.truncate(self.items.len().saturating_sub(2));
                self.pairs()
            }
            // Stands in for `List.of`, `Set.of` and `Map.of`.
            "CollSer" if self.int("tag")? & 0xff == 3 => self.pairs(),
            "CollSer" => Java::List(take(&mut self.items)),
            "Vector" => match self.field("elementData")?.resolved() {
                Java::List(slots) => {
                    Java::List(slots.iter().take(self.int("elementCount")? as usize).cloned().collect())
                }
                _ => return Err(Fault::damaged()),
            },
            "Arrays$ArrayList" => self.field("a")?,
            "EnumSet$SerializationProxy" => self.field("elements")?,
            "Collections$UnmodifiableCollection" | "Collections$SynchronizedCollection" => self.field("c")?,
            "Collections$UnmodifiableMap" | "Collections$SynchronizedMap" => self.field("m")?,
            "Collections$EmptyList" | "Collections$EmptySet" => Java::List(Vec::new()),
            "Collections$EmptyMap" => Java::Map(Vec::new()),
            "Collections$SingletonList" | "Collections$SingletonSet" => {
                Java::List(vec![self.field("element")?])
            }
            "Collections$SingletonMap" => Java::Map(vec![(self.field("k")?, self.field("v")?)]),
            _ => return Ok(None),
        }))
    }

    fn into_bean(self) -> Java<'a> {
        // A field hides one of the same name in a superclass.
        let mut seen = HashSet::with_capacity(self.fields.len());
        let visible = self.fields.into_iter().rev().filter(|(name, _)| seen.insert(name.clone()));
        let mut entries: Vec<_> = visible.map(|(name, value)| (Java::Text(name), value)).collect();
        entries.reverse();
        Java::Map(entries)
    }

    fn pairs(&mut self) -> Java<'a> {
        let mut items = self.items.drain(..);
        Java::Map(std::iter::from_fn(|| items.next().zip(items.next())).collect())
    }

    fn field(&self, name: &str) -> Result<Java<'a>, Fault> {
        let found = self.fields.iter().find(|(field, _)| field == name);
        found.map(|(_, value)| value.clone()).ok_or_else(Fault::damaged)
    }

    fn long(&self, name: &str) -> Result<i64, Fault> {
        self.field(name)?.as_long().ok_or_else(Fault::damaged)
    }

    fn int(&self, name: &str) -> Result<i32, Fault> {
        self.long(name)?.try_into().map_err(|_| Fault::damaged())
    }

    fn millis(&self) -> Result<i64, Fault> {
        Input(&self.block).array().map(i64::from_be_bytes)
    }
}

fn private(class: &str) -> Fault {
    Fault::new(format!("{} is stored in a form of its own; leave it out of the struct", named(class)))
}

fn read_time<'a>(input: &mut Input<'_>) -> Result<Java<'a>, Fault> {
    let long = |input: &mut Input<'_>| input.array().map(i64::from_be_bytes);
    let region = |input: &mut Input<'_>| {
        let length = u16::from_be_bytes(input.array()?);
        utf::decode(input.take(length.into())?).map(Cow::into_owned)
    };
    Ok(Java::Time(match input.byte()? {
        DURATION => Temporal::Duration(time::duration(long(input)?, (INTS.read)(input)?)?),
        INSTANT => Temporal::instant(long(input)?, (INTS.read)(input)?)?,
        LOCAL_DATE => Temporal::LocalDate(INTS.read_date(input)?),
        LOCAL_TIME => Temporal::LocalTime(INTS.read_time(input)?),
        LOCAL_DATE_TIME => Temporal::LocalDateTime(INTS.read_date_time(input)?),
        PERIOD => INTS.read_period(input)?,
        OFFSET_DATE_TIME => Temporal::Zoned(INTS.read_date_time(input)?, read_offset(input)?.into()),
        ZONED_DATE_TIME => {
            let (local, offset) = (INTS.read_date_time(input)?, read_offset(input)?);
            let zone = if input.skip(ZONE_REGION) { format!("{offset}[{}]", region(input)?) } else { offset };
            Temporal::Zoned(local, zone.into())
        }
        ZONE_REGION => return Ok(Java::Text(region(input)?.into())),
        ZONE_OFFSET => return Ok(Java::Text(read_offset(input)?.into())),
        _ => return Err(Fault::new("this kind of java.time value is not read; leave it out of the struct")),
    }))
}
