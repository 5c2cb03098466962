//! `java.time` and `java.util.Date`, to and from the text that jiff's types serialize as.

use jiff::civil::{self, DateTime};
use jiff::{SignedDuration, Span, Timestamp};

use super::Java;
use super::decimal::Decimal;
use crate::codec::Fault;
use crate::codec::type_name::TimeType;

const NANOS_PER_SECOND: i128 = 1_000_000_000;

#[derive(Clone)]
pub enum Temporal {
    Instant(Timestamp),
    /// A `java.util.Date`.
    Date(Timestamp),
    LocalDate(civil::Date),
    LocalTime(civil::Time),
    LocalDateTime(DateTime),
    /// The local time, and what Java writes after it: an offset, a zone in brackets, or both.
    Zoned(DateTime, Box<str>),
    Duration(SignedDuration),
    /// Years, months and days.
    Period([i32; 3]),
}

impl Temporal {
    /// From jiff's text for one of its types.
    pub fn parse(time_type: TimeType, text: &str) -> Result<Self, Fault> {
        let parsed = match time_type {
            TimeType::Timestamp => text.parse().map(Self::Instant),
            TimeType::Date => text.parse().map(Self::LocalDate),
            TimeType::Time => text.parse().map(Self::LocalTime),
            TimeType::DateTime => text.parse().map(Self::LocalDateTime),
            TimeType::SignedDuration => text.parse().map(Self::Duration),
            TimeType::Span => return Self::from_span(text),
            TimeType::Zoned => text.parse().map(|local| {
                let zone = offset_and_zone(text);
                let named =
                    zone.split_once("[+").or(zone.split_once("[-")).map_or(zone, |(offset, _)| offset);
                Self::Zoned(local, named.replace("+00:00", "Z").into())
            }),
        };
        parsed.map_err(out_of_range)
    }

    fn from_span(text: &str) -> Result<Self, Fault> {
        let span: Span = text.parse().map_err(out_of_range)?;
        let period = [span.get_years().into(), span.get_months(), span.get_weeks() * 7 + span.get_days()];
        if span.is_zero() || !text.contains('T') {
            Ok(Self::Period(period))
        } else if period == [0; 3] {
            Self::parse(TimeType::SignedDuration, text)
        } else {
            Err(Fault::new("Java has no type for both days and hours; store the two parts apart"))
        }
    }

    pub fn class(&self) -> &'static str {
        match self {
            Self::Instant(_) => "java.time.Instant",
            Self::Date(_) => "java.util.Date",
            Self::LocalDate(_) => "java.time.LocalDate",
            Self::LocalTime(_) => "java.time.LocalTime",
            Self::LocalDateTime(_) => "java.time.LocalDateTime",
            Self::Zoned(..) => "java.time.ZonedDateTime",
            Self::Duration(_) => "java.time.Duration",
            Self::Period(_) => "java.time.Period",
        }
    }

    /// What Spring stores: `toString`, except that a `Date` is its milliseconds.
    pub fn java_text(&self) -> String {
        let clock = |time: civil::Time| match (time.second(), time.subsec_nanosecond()) {
            (0, 0) => format!("{:02}:{:02}", time.hour(), time.minute()),
            (_, nanos) => format!("{time:.*}", fraction_digits(nanos)),
        };
        short_year(match self {
            Self::Date(at) => return at.as_millisecond().to_string(),
            Self::Instant(at) => format!("{at:.*}", fraction_digits(at.subsec_nanosecond())),
            Self::LocalTime(time) => clock(*time),
            Self::LocalDateTime(local) => format!("{}T{}", local.date(), clock(local.time())),
            Self::Zoned(local, zone) => format!("{}T{}{zone}", local.date(), clock(local.time())),
            _ => self.iso_text(),
        })
    }

    /// ISO 8601 with the seconds always there, which jiff and chrono both read.
    pub fn iso_text(&self) -> String {
        match self {
            Self::Instant(at) | Self::Date(at) => at.to_string(),
            Self::LocalDate(date) => date.to_string(),
            Self::LocalTime(time) => time.to_string(),
            Self::LocalDateTime(local) => local.to_string(),
            Self::Zoned(local, zone) => format!("{local}{zone}"),
            Self::Duration(duration) => match duration.to_string().strip_prefix("-PT") {
                // jiff signs the whole, and Java each part.
                Some(parts) => {
                    parts.split_inclusive(['H', 'M']).fold("PT".into(), |all, part| all + "-" + part)
                }
                None => duration.to_string(),
            },
            Self::Period([0, 0, 0]) => "P0D".to_owned(),
            Self::Period(amounts) => {
                let parts = amounts.iter().zip(['Y', 'M', 'D']).filter(|(amount, _)| **amount != 0);
                parts.fold("P".to_owned(), |all, (amount, unit)| format!("{all}{amount}{unit}"))
            }
        }
    }

    pub fn instant(seconds: i64, nanos: i32) -> Result<Self, Fault> {
        Timestamp::from_duration(duration(seconds, nanos)?).map(Self::Instant).map_err(out_of_range)
    }

    pub fn date(millis: i64) -> Result<Self, Fault> {
        Timestamp::from_millisecond(millis).map(Self::Date).map_err(out_of_range)
    }
}

/// The text that a jiff type reads this value from, in whichever of Java's forms it was stored.
pub fn text_for(time_type: TimeType, value: &Java<'_>) -> Result<String, Fault> {
    let text = match (value, time_type) {
        (Java::Time(time), _) => time.iso_text(),
        (Java::Text(text) | Java::Decimal(text), TimeType::Timestamp) if text.parse::<i64>().is_ok() => {
            Temporal::date(text.parse().map_err(out_of_range)?)?.iso_text()
        }
        (Java::Long(millis), TimeType::Timestamp) => Temporal::date(*millis)?.iso_text(),
        (Java::Text(text), _) => text.to_string(),
        (Java::Decimal(digits), TimeType::SignedDuration | TimeType::Span) => seconds(digits)?.to_string(),
        (Java::Decimal(digits), TimeType::Timestamp | TimeType::Zoned) => {
            Timestamp::from_duration(seconds(digits)?).map_err(out_of_range)?.to_string()
        }
        (Java::List(parts), _) => from_parts(time_type, parts).ok_or_else(|| out_of_range(()))?,
        _ => return Err(Fault::new("the stored value is not a time")),
    };
    Ok(match time_type {
        TimeType::SignedDuration | TimeType::Span => sign_first(text)?,
        TimeType::Zoned if !text.ends_with(']') => match offset_and_zone(&text) {
            "Z" => long_year(format!("{text}[UTC]")),
            offset => long_year(format!("{text}[{offset}]")),
        },
        _ => long_year(text),
    })
}

/// From Jackson's array of year, month, day, hour, minute, second and nanosecond, or some of them.
fn from_parts(time_type: TimeType, parts: &[Java<'_>]) -> Option<String> {
    let numbers: Vec<i32> =
        parts.iter().map(|part| part.as_long()?.try_into().ok()).collect::<Option<_>>()?;
    let small = |index: usize| i8::try_from(numbers.get(index).copied().unwrap_or(0)).ok();
    let date = || local_date(numbers[0], small(1)?, small(2)?).ok();
    let time = |at: usize| {
        let nanos = numbers.get(at + 3).copied().unwrap_or(0);
        civil::Time::new(small(at)?, small(at + 1)?, small(at + 2)?, nanos).ok()
    };
    match (time_type, numbers.len()) {
        (TimeType::Date, 3) => Some(date()?.to_string()),
        (TimeType::Time, 2..=4) => Some(time(0)?.to_string()),
        (TimeType::DateTime, 5..=7) => Some(date()?.to_datetime(time(3)?).to_string()),
        _ => None,
    }
}

/// From Jackson's seconds with nine decimals.
fn seconds(digits: &str) -> Result<SignedDuration, Fault> {
    let Decimal { unscaled, scale } = Decimal::parse(digits)?;
    let factor = u32::try_from(9 - i64::from(scale)).ok().and_then(|power| 10_i128.checked_pow(power));
    let nanos = factor.and_then(|factor| unscaled.checked_mul(factor));
    nanos.and_then(SignedDuration::try_from_nanos_i128).ok_or_else(|| out_of_range(()))
}

fn sign_first(text: String) -> Result<String, Fault> {
    let signs = text.matches('-').count();
    if signs == 0 || text.starts_with('-') {
        Ok(text)
    } else if signs == text.matches(['Y', 'M', 'W', 'D', 'H', 'S']).count() {
        Ok(format!("-{}", text.replace('-', "")))
    } else {
        Err(Fault::new("the period has parts of both signs, which jiff cannot hold; read it as a String"))
    }
}

fn offset_and_zone(text: &str) -> &str {
    let clock = text.split_once('T').map_or("", |(_, clock)| clock);
    clock.find(['+', '-', 'Z']).map_or("", |start| &clock[start..])
}

fn fraction_digits(nanos: i32) -> usize {
    [(1_000_000_000, 0), (1_000_000, 3), (1_000, 6)]
        .into_iter()
        .find(|(unit, _)| nanos % unit == 0)
        .map_or(9, |(_, digits)| digits)
}

/// Java writes a year before 0 with four digits, and jiff with six.
pub fn short_year(text: String) -> String {
    let is_long = text.starts_with("-00") && text.bytes().skip(1).take_while(u8::is_ascii_digit).count() == 6;
    if is_long { format!("-{}", &text[3..]) } else { text }
}

fn long_year(text: String) -> String {
    if matches!(text.as_bytes(), [b'-', _, _, _, _, b'-', ..]) { format!("-00{}", &text[1..]) } else { text }
}

pub fn out_of_range<E>(_: E) -> Fault {
    Fault::new("the time is malformed or out of range")
}

pub fn zone_is_lost() -> Fault {
    Fault::new("a zoned time is read but not written in this format; store its timestamp, or a String")
}

pub fn duration(seconds: i64, nanos: i32) -> Result<SignedDuration, Fault> {
    SignedDuration::try_from_nanos_i128(i128::from(seconds) * NANOS_PER_SECOND + i128::from(nanos))
        .ok_or_else(|| out_of_range(()))
}

/// Seconds, and nanoseconds that are never negative.
pub fn split(duration: SignedDuration) -> Result<(i64, i32), Fault> {
    let nanos = duration.as_nanos();
    let seconds = nanos.div_euclid(NANOS_PER_SECOND).try_into().map_err(out_of_range)?;
    Ok((seconds, nanos.rem_euclid(NANOS_PER_SECOND) as i32))
}

pub fn local_date(year: i32, month: i8, day: i8) -> Result<civil::Date, Fault> {
    civil::Date::new(year.try_into().map_err(out_of_range)?, month, day).map_err(out_of_range)
}
