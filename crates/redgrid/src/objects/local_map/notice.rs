//! The messages by which the copies of a local cached map keep each other right.

use std::time::Duration;

use crate::objects::hash::{Hash, hash};

/// Java skips the messages that carry its own random id. redgrid hears its own too, so it needs none.
const SENDER: [u8; 16] = [0; 16];

pub(super) enum Notice<'a> {
    /// Forget everything. Java waits for an answer if it gives a request id.
    Clear {
        request: Option<[u8; 16]>,
    },
    Forget(Vec<Hash>),
    /// A Java transaction waits for an answer before it commits.
    Committing {
        id: &'a [u8],
        timeout: Duration,
    },
    Committed {
        id: &'a [u8],
    },
}

/// The message that makes every copy forget these keys, or with `None` all.
pub(super) fn forgetting(keys: Option<&[Hash]>) -> Vec<u8> {
    match keys {
        Some(keys) => [&[1][..], &SENDER, &(keys.len() as u32).to_be_bytes(), keys.as_flattened()].concat(),
        None => [&[0][..], &SENDER, &[0; 16], &[0]].concat(),
    }
}

impl<'a> Notice<'a> {
    /// A message that is not understood may be about anything.
    pub fn read(message: &'a [u8]) -> Self {
        Self::parse(message).unwrap_or(Self::Clear { request: None })
    }

    fn parse(mut rest: &'a [u8]) -> Option<Self> {
        let kind = *rest.split_off_first()?;
        if matches!(kind, 3 | 5) {
            let length = *rest.split_off_first()?;
            let id = rest.split_off(..usize::from(length))?;
            return Some(match kind {
                3 => Self::Committing {
                    id,
                    timeout: Duration::from_millis(u64::from_be_bytes(fixed(&mut rest)?)),
                },
                _ => Self::Committed { id },
            });
        }
        rest.split_off(..SENDER.len())?;
        match kind {
            0 => Some(Self::Clear { request: Some(fixed(&mut rest)?).filter(|_| rest == [1]) }),
            1 => Some(Self::Forget(rest.get(4..)?.as_chunks().0.to_vec())),
            // An update's value could be older than one that has been read since, so only its key counts.
            2 => {
                let mut keys = Vec::new();
                while !rest.is_empty() {
                    keys.push(hash(sized(&mut rest)?));
                    sized(&mut rest)?;
                }
                Some(Self::Forget(keys))
            }
            _ => None,
        }
    }
}

fn fixed<const N: usize>(rest: &mut &[u8]) -> Option<[u8; N]> {
    rest.split_off(..N)?.try_into().ok()
}

fn sized<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = u32::from_be_bytes(fixed(rest)?);
    rest.split_off(..length as usize)
}
