//! The codecs that Redisson's config files name.

use super::{Codec, Kind};

impl Codec {
    /// The codec that a Redisson class means. One that redgrid lacks fails at each use, not here.
    #[allow(dead_code)]
    pub(crate) fn for_java_class(class: &str, _inner: Option<Codec>) -> Codec {
        Codec(Kind::Unusable(format!("redgrid has no counterpart of {class}").into()))
    }
}
