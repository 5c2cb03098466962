//! The one hash function of Redisson's layouts: HighwayHash with 128 bits and a fixed key.

use highway::{HighwayHash, HighwayHasher, Key};

const KEY: Key = Key([0x9e3779b97f4a7c15, 0xf39cc0605cedc834, 0x1082276bf3a27251, 0xf86c6a11d0c18e95]);

pub(super) type Hash = [u8; 16];

#[inline]
pub(super) fn hash(bytes: &[u8]) -> Hash {
    let [first, second] = HighwayHasher::new(KEY).hash128(bytes);
    (u128::from(first) << 64 | u128::from(second)).to_be_bytes()
}
