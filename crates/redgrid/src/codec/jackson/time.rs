//! Jackson's forms of a time.

use jiff::{SignedDuration, civil};

use super::{Jackson, JacksonVersion, Times};
use crate::codec::Fault;
use crate::codec::java::decimal::Decimal;
use crate::codec::java::time::{Temporal, short_year, zone_is_lost};

impl Jackson {
    /// The JSON for a time.
    pub(super) fn time(&self, time: &Temporal) -> Result<String, Fault> {
        let is_v2 = self.version == JacksonVersion::V2;
        let quoted = |text: String| format!("\"{}\"", short_year(text));
        Ok(match (time, self.times) {
            (Temporal::Date(at), Times::Iso) if is_v2 => quoted(format!("{at:.3}").replace('Z', "+00:00")),
            (Temporal::Date(at), Times::Iso) => quoted(format!("{at:.3}")),
            (Temporal::Date(at), _) => at.as_millisecond().to_string(),
            (_, Times::NoModule) => {
                return Err(Fault::new(
                    "Jackson 2 reads java.time only with a module; if Java has it, call Jackson::iso_times or \
                     numeric_times, and if not, use a SystemTime for a Date",
                ));
            }
            (Temporal::Zoned(..), _) => return Err(zone_is_lost()),
            // Jackson 2 has a separate switch for durations, which few turn.
            (Temporal::Duration(duration), _) if is_v2 => seconds(*duration),
            (Temporal::Instant(at), Times::Numbers) => seconds(at.as_duration()),
            (Temporal::LocalDate(date), Times::Numbers) => format!("[{}]", date_parts(*date)),
            (Temporal::LocalTime(time), Times::Numbers) => format!("[{}]", time_parts(*time)),
            (Temporal::LocalDateTime(local), Times::Numbers) => {
                format!("[{},{}]", date_parts(local.date()), time_parts(local.time()))
            }
            (Temporal::Instant(_), _) => quoted(time.java_text()),
            _ => quoted(time.iso_text()),
        })
    }
}

fn seconds(duration: SignedDuration) -> String {
    if duration.is_zero() {
        "0.0".to_owned()
    } else {
        Decimal { unscaled: duration.as_nanos(), scale: 9 }.text()
    }
}

fn date_parts(date: civil::Date) -> String {
    format!("{},{},{}", date.year(), date.month(), date.day())
}

fn time_parts(time: civil::Time) -> String {
    let (hour, minute) = (time.hour(), time.minute());
    match (time.second(), time.subsec_nanosecond()) {
        (0, 0) => format!("{hour},{minute}"),
        (second, 0) => format!("{hour},{minute},{second}"),
        (second, nanos) => format!("{hour},{minute},{second},{nanos}"),
    }
}
