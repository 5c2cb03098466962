//! Reads the classes whose layout is Kryo's own, and so needs no Java class to make sense of.

use super::wire::{self, INTS};
use super::{BY_NAME, ITEMS_PER_BYTE, NULL, NUMBERED, own_null};
use crate::codec::Fault;
use crate::codec::java::decimal::{self, Decimal};
use crate::codec::java::input::Input;
use crate::codec::java::time::{self, Temporal};
use crate::codec::java::time_layout::read_offset;
use crate::codec::java::{Java, MAX_NESTING, is_cached_null, named, too_nested};

const FREE_ITEMS: usize = 1 << 16;

pub fn parse(bytes: &[u8]) -> Result<Java<'_>, Fault> {
    let items_left = bytes.len().saturating_mul(ITEMS_PER_BYTE).saturating_add(FREE_ITEMS);
    let mut reader = Reader { input: Input(bytes), named: Vec::new(), depth: 0, items_left };
    let value = reader.class_and_value()?;
    reader.input.finish()?;
    Ok(value)
}

struct Reader<'a> {
    input: Input<'a>,
    named: Vec<Class>,
    depth: usize,
    items_left: usize,
}

type Scalar = for<'a> fn(&mut Input<'a>) -> Result<Java<'a>, Fault>;

#[derive(Clone, Copy)]
struct Class {
    layout: Layout,
    own_null: Option<u8>,
}

#[derive(Clone, Copy)]
enum Layout {
    Scalar(Scalar),
    Array(Scalar),
    Collection { sorted: bool, takes_nulls: bool },
    Map { sorted: bool },
    SingleItem,
    SingleEntry,
}

impl Class {
    fn of(name: &str) -> Result<Self, Fault> {
        let layout = scalar(name).or_else(|| time(name)).map(Layout::Scalar).or_else(|| container(name));
        let layout = layout.ok_or_else(|| {
            Fault::new(format!(
                "only Java can read Kryo's bytes for {}; give this key a Jackson codec on both sides",
                named(name)
            ))
        })?;
        Ok(Self { layout, own_null: own_null(name) })
    }
}

fn scalar(class: &str) -> Option<Scalar> {
    Some(match class {
        "java.lang.String" => |input| wire::read_string(input).map(Java::Text),
        "java.lang.Integer" => |input| wire::read_zigzag(input).map(Java::Integer),
        "java.lang.Long" => |input| wire::read_zigzag(input).map(Java::Long),
        "java.lang.Boolean" => |input| Ok(Java::Boolean(input.byte()? != 0)),
        "java.lang.Byte" => |input| input.signed_byte().map(Java::Byte),
        "java.lang.Short" => |input| Ok(Java::Short(i16::from_le_bytes(input.array()?))),
        "java.lang.Float" => |input| Ok(Java::Float(f32::from_le_bytes(input.array()?))),
        "java.lang.Double" => |input| Ok(Java::Double(f64::from_le_bytes(input.array()?))),
        "java.lang.Character" => |input| Ok(Java::from_code_unit(u16::from_le_bytes(input.array()?))),
        "[B" => |input| Ok(Java::Bytes(bytes(input)?.into())),
        "java.util.UUID" => |input| Ok(Java::Uuid(u128::from_le_bytes(input.array()?).rotate_left(64))),
        "java.math.BigInteger" => |input| Ok(Decimal { unscaled: big_integer(input)?, scale: 0 }.into()),
        decimal::CLASS => {
            |input| Ok(Decimal { unscaled: big_integer(input)?, scale: wire::read_zigzag(input)? }.into())
        }
        "java.util.Collections$EmptyList" | "java.util.Collections$EmptySet" => {
            |_| Ok(Java::List(Vec::new()))
        }
        "java.util.Collections$EmptyMap" => |_| Ok(Java::Map(Vec::new())),
        _ if is_cached_null(class) => |_| Ok(Java::Null),
        _ => return None,
    })
}

fn time(class: &str) -> Option<Scalar> {
    Some(match class {
        "java.util.Date" => |input| Temporal::date(wire::read_varlong(input)? as i64).map(Java::Time),
        "java.time.Instant" => {
            |input| Temporal::instant(wire::read_varlong(input)? as i64, (INTS.read)(input)?).map(Java::Time)
        }
        "java.time.Duration" => |input| {
            let duration = time::duration(i64::from_le_bytes(input.array()?), (INTS.read)(input)?)?;
            Ok(Java::Time(Temporal::Duration(duration)))
        },
        "java.time.Period" => |input| INTS.read_period(input).map(Java::Time),
        "java.time.LocalDate" => |input| Ok(Java::Time(Temporal::LocalDate(INTS.read_date(input)?))),
        "java.time.LocalTime" => |input| Ok(Java::Time(Temporal::LocalTime(INTS.read_time(input)?))),
        "java.time.LocalDateTime" => {
            |input| Ok(Java::Time(Temporal::LocalDateTime(INTS.read_date_time(input)?)))
        }
        "java.time.OffsetDateTime" => {
            |input| Ok(Java::Time(Temporal::Zoned(INTS.read_date_time(input)?, read_offset(input)?.into())))
        }
        "java.time.ZonedDateTime" => |input| {
            let (local, zone) = (INTS.read_date_time(input)?, wire::read_string(input)?);
            let is_offset = zone == "Z" || zone.starts_with(['+', '-']);
            Ok(Java::Time(Temporal::Zoned(
                local,
                if is_offset { zone.into() } else { format!("[{zone}]").into() },
            )))
        },
        "java.time.ZoneRegion" => return scalar("java.lang.String"),
        _ => return None,
    })
}

fn container(class: &str) -> Option<Layout> {
    Some(match class.strip_prefix("java.util.").unwrap_or(class) {
        "ArrayList"
        | "LinkedList"
        | "Vector"
        | "ArrayDeque"
        | "Arrays$ArrayList"
        | "HashSet"
        | "LinkedHashSet"
        | "concurrent.CopyOnWriteArrayList" => Layout::Collection { sorted: false, takes_nulls: true },
        "TreeSet" => Layout::Collection { sorted: true, takes_nulls: true },
        "ImmutableCollections$List12"
        | "ImmutableCollections$ListN"
        | "ImmutableCollections$Set12"
        | "ImmutableCollections$SetN" => Layout::Collection { sorted: false, takes_nulls: false },
        "HashMap"
        | "LinkedHashMap"
        | "Hashtable"
        | "concurrent.ConcurrentHashMap"
        | "ImmutableCollections$Map1"
        | "ImmutableCollections$MapN" => Layout::Map { sorted: false },
        "TreeMap" => Layout::Map { sorted: true },
        "Collections$SingletonList" | "Collections$SingletonSet" => Layout::SingleItem,
        "Collections$SingletonMap" => Layout::SingleEntry,
        "[I" => Layout::Array(scalar("java.lang.Integer")?),
        "[J" => Layout::Array(scalar("java.lang.Long")?),
        "[Ljava.lang.String;" => Layout::Array(|input| {
            if input.skip(0x80) { Ok(Java::Null) } else { wire::read_string(input).map(Java::Text) }
        }),
        _ => return None,
    })
}

fn bytes<'a>(input: &mut Input<'a>) -> Result<&'a [u8], Fault> {
    let length = wire::read_count(input)?;
    input.take(length)
}

fn big_integer(input: &mut Input<'_>) -> Result<i128, Fault> {
    let bytes = bytes(input)?;
    decimal::widen(bytes, if bytes.first().is_some_and(|first| *first >= 0x80) { 0xff } else { 0 })
}

impl<'a> Reader<'a> {
    fn class_and_value(&mut self) -> Result<Java<'a>, Fault> {
        match self.class()? {
            Some(class) => self.value(class.layout),
            None => Ok(Java::Null),
        }
    }

    fn class(&mut self) -> Result<Option<Class>, Fault> {
        match self.input.byte()? {
            NULL => Ok(None),
            BY_NAME => {
                let index = wire::read_varint(&mut self.input)? as usize;
                if index == self.named.len() {
                    self.named.push(Class::of(&wire::read_string(&mut self.input)?)?);
                }
                self.named.get(index).copied().map(Some).ok_or_else(Fault::damaged)
            }
            number => Class::of(NUMBERED.get(usize::from(number) - 2).ok_or_else(Fault::damaged)?).map(Some),
        }
    }

    fn value(&mut self, layout: Layout) -> Result<Java<'a>, Fault> {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            return Err(too_nested());
        }
        let value = match layout {
            Layout::Scalar(read) => read(&mut self.input)?,
            Layout::Array(read) => {
                let count = wire::read_count(&mut self.input)?;
                Java::List(self.repeat(count, |reader| read(&mut reader.input))?)
            }
            Layout::Collection { sorted, takes_nulls } => Java::List(self.collection(sorted, takes_nulls)?),
            Layout::Map { sorted } => {
                let count = wire::read_count(&mut self.input)?;
                self.comparator(sorted)?;
                Java::Map(self.repeat(count, Self::entry)?)
            }
            Layout::SingleItem => Java::List(vec![self.class_and_value()?]),
            Layout::SingleEntry => Java::Map(vec![self.entry()?]),
        };
        self.depth -= 1;
        Ok(value)
    }

    fn entry(&mut self) -> Result<(Java<'a>, Java<'a>), Fault> {
        Ok((self.class_and_value()?, self.class_and_value()?))
    }

    fn comparator(&mut self, sorted: bool) -> Result<(), Fault> {
        if sorted { self.class_and_value().map(drop) } else { Ok(()) }
    }

    fn collection(&mut self, sorted: bool, takes_nulls: bool) -> Result<Vec<Java<'a>>, Fault> {
        let (one_class, count) = wire::read_flagged_count(&mut self.input)?;
        self.comparator(sorted)?;
        if !one_class {
            return self.repeat(count, Self::class_and_value);
        }
        let Some(class) = self.class()? else { return self.repeat(count, |_| Ok(Java::Null)) };
        let has_nulls = takes_nulls && self.input.byte()? != 0;
        self.repeat(count, |reader| {
            let is_null = has_nulls
                && match class.own_null {
                    Some(null) => reader.input.skip(null),
                    None => reader.input.byte()? == NULL,
                };
            if is_null { Ok(Java::Null) } else { reader.value(class.layout) }
        })
    }

    fn repeat<T>(
        &mut self,
        count: usize,
        mut read: impl FnMut(&mut Self) -> Result<T, Fault>,
    ) -> Result<Vec<T>, Fault> {
        let too_many = || Fault::new("it claims more items than its size allows");
        self.items_left = self.items_left.checked_sub(count).ok_or_else(too_many)?;
        let mut items = Vec::with_capacity(count.min(1024));
        for _ in 0..count {
            items.push(read(self)?);
        }
        Ok(items)
    }
}
