use redgrid_driver::{Command, FromReply, Reader, ToArgs};

use super::keywords;
use crate::Result;

keywords! {
    /// A unit of distance.
    GeoUnit {
        /// Metres.
        Meters = "m",
        /// Kilometres.
        Kilometers = "km",
        /// Miles.
        Miles = "mi",
        /// Feet.
        Feet = "ft",
    }
}

/// A place on Earth, in degrees. Redis stores it to within about 60 cm.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[doc(alias("Point", "GeoCoordinates"))]
pub struct GeoPosition {
    /// East of Greenwich, from -180 to 180.
    pub longitude: f64,
    /// North of the equator, from about -85.05 to 85.05.
    pub latitude: f64,
}

impl GeoPosition {
    /// A position, longitude first as in Redis.
    pub const fn new(longitude: f64, latitude: f64) -> Self {
        Self { longitude, latitude }
    }
}

impl ToArgs for GeoPosition {
    fn write_args(&self, command: &mut Command) {
        (self.longitude, self.latitude).write_args(command);
    }
}

impl FromReply for GeoPosition {
    fn from_reply(reply: &mut Reader<'_>) -> Result<Self> {
        reply.read().map(|(longitude, latitude)| Self { longitude, latitude })
    }
}

/// The area that a search covers, around its centre. Distances in the results have its unit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum GeoShape {
    /// A circle of this radius.
    #[doc(alias = "BYRADIUS")]
    Circle(f64, GeoUnit),
    /// A rectangle of this width and height.
    #[doc(alias = "BYBOX")]
    Rectangle(f64, f64, GeoUnit),
}

impl ToArgs for GeoShape {
    fn write_args(&self, command: &mut Command) {
        match self {
            Self::Circle(radius, unit) => ("BYRADIUS", radius, unit).write_args(command),
            Self::Rectangle(width, height, unit) => ("BYBOX", (width, height), unit).write_args(command),
        }
    }
}

/// A member that a search found: the reply to `WITHDIST WITHCOORD`.
#[derive(Clone, Debug, PartialEq)]
#[doc(alias = "GeoResult")]
pub struct GeoMatch<T = String> {
    /// The member.
    pub member: T,
    /// How far it is from the centre, in the unit of the [`GeoShape`].
    pub distance: f64,
    /// Where it is.
    pub position: GeoPosition,
}

impl<T> GeoMatch<T> {
    pub(crate) fn read(
        reply: &mut Reader<'_>,
        member: impl FnOnce(&mut Reader<'_>) -> Result<T>,
    ) -> Result<Self> {
        reply.array_of(3)?;
        Ok(Self { member: member(reply)?, distance: reply.read()?, position: reply.read()? })
    }
}

impl<T: FromReply> FromReply for GeoMatch<T> {
    fn from_reply(reply: &mut Reader<'_>) -> Result<Self> {
        Self::read(reply, T::from_reply)
    }
}
