//! The binary forms of times that Kryo and the JDK lay out alike.

use jiff::civil::{self, DateTime};

use super::input::Input;
use super::time::{Temporal, local_date, out_of_range, zone_is_lost};
use crate::codec::Fault;

/// How a format writes an `int`.
#[derive(Clone, Copy)]
pub struct Ints {
    pub read: fn(&mut Input<'_>) -> Result<i32, Fault>,
    pub write: fn(&mut Vec<u8>, i32),
}

impl Ints {
    pub fn read_date(self, input: &mut Input<'_>) -> Result<civil::Date, Fault> {
        local_date((self.read)(input)?, input.signed_byte()?, input.signed_byte()?)
    }

    pub fn write_date(self, out: &mut Vec<u8>, date: civil::Date) {
        (self.write)(out, date.year().into());
        out.extend([date.month() as u8, date.day() as u8]);
    }

    /// Hour, minute, second and nanosecond. A part with its bits flipped is the last that is not zero.
    pub fn read_time(self, input: &mut Input<'_>) -> Result<civil::Time, Fault> {
        let (mut parts, mut ended) = ([0; 3], false);
        for part in &mut parts {
            let byte = input.signed_byte()?;
            (*part, ended) = if byte < 0 { (!byte, true) } else { (byte, false) };
            if ended {
                break;
            }
        }
        let nanos = if ended { 0 } else { (self.read)(input)? };
        civil::Time::new(parts[0], parts[1], parts[2], nanos).map_err(out_of_range)
    }

    pub fn write_time(self, out: &mut Vec<u8>, time: civil::Time) {
        let [hour, minute, second] = [time.hour(), time.minute(), time.second()].map(|part| part as u8);
        match (minute, second, time.subsec_nanosecond()) {
            (0, 0, 0) => out.push(!hour),
            (_, 0, 0) => out.extend([hour, !minute]),
            (_, _, 0) => out.extend([hour, minute, !second]),
            (_, _, nanos) => {
                out.extend([hour, minute, second]);
                (self.write)(out, nanos);
            }
        }
    }

    pub fn read_date_time(self, input: &mut Input<'_>) -> Result<DateTime, Fault> {
        Ok(self.read_date(input)?.to_datetime(self.read_time(input)?))
    }

    pub fn read_period(self, input: &mut Input<'_>) -> Result<Temporal, Fault> {
        Ok(Temporal::Period([(self.read)(input)?, (self.read)(input)?, (self.read)(input)?]))
    }

    /// Writes the kinds of time that have one layout in both formats, and refuses the rest.
    pub fn write_calendar(self, out: &mut Vec<u8>, time: &Temporal) -> Result<(), Fault> {
        match time {
            Temporal::LocalDate(date) => self.write_date(out, *date),
            Temporal::LocalTime(time) => self.write_time(out, *time),
            Temporal::LocalDateTime(local) => {
                self.write_date(out, local.date());
                self.write_time(out, local.time());
            }
            Temporal::Period(amounts) => amounts.iter().for_each(|amount| (self.write)(out, *amount)),
            _ => return Err(zone_is_lost()),
        }
        Ok(())
    }
}

/// An offset as text, from its count of quarter hours.
pub fn read_offset(input: &mut Input<'_>) -> Result<String, Fault> {
    match input.signed_byte()? {
        0 => Ok("Z".to_owned()),
        quarters @ -72..=72 => {
            let (sign, size) = (if quarters < 0 { '-' } else { '+' }, quarters.abs());
            Ok(format!("{sign}{:02}:{:02}", size / 4, size % 4 * 15))
        }
        _ => Err(out_of_range(())),
    }
}
