//! The lease that makes one process the loader of a key. A put, an evict or a clear revokes it by deleting it.

use std::sync::LazyLock;

use redgrid_driver::{Command, SLOTS, slot};

use super::layout::Layout;
use crate::data::scan::literal;
use crate::sync::core::{Kind, Target, lua};

const PREFIX: &[u8] = b"redgrid_load:{";

pub(super) static LOAD: Kind =
    Kind { renew: lua!("../sync/batch.lua", "renew.lua"), release: Some(release), ..Kind::DEFAULT };

pub(super) fn release(target: &Target, owner: &[u8]) -> Command {
    target.call(lua!("release.lua")).arg(owner)
}

/// For each slot, the least number that lies in it. As a hash tag, it puts a lease beside its entry whatever
/// braces the entry's key has.
static TAGS: LazyLock<Vec<u32>> = LazyLock::new(|| {
    let (mut tags, mut missing) = (vec![None; SLOTS.into()], SLOTS);
    for number in 0_u32.. {
        let tag = &mut tags[usize::from(slot(itoa::Buffer::new().format(number).as_bytes()))];
        missing -= u16::from(tag.is_none());
        tag.get_or_insert(number);
        if missing == 0 {
            break;
        }
    }
    tags.into_iter().flatten().collect()
});

pub(super) fn name(layout: &Layout, key: &[u8]) -> Vec<u8> {
    let tag = TAGS[usize::from(slot(&layout.home(key)))];
    [PREFIX, itoa::Buffer::new().format(tag).as_bytes(), b"}:", layout.prefix(), key].concat()
}

/// Matches the leases of a whole cache.
pub(super) fn pattern(layout: &Layout) -> Vec<u8> {
    [PREFIX, b"*}:", &literal(layout.prefix()), b"*"].concat()
}
