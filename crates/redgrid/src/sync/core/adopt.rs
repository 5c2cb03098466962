use std::time::Duration;

use super::claim::Claim;
use super::clock::Stamp;
use super::lease::{Lease, Terms, check_lease};
use super::line::Place;
use super::target::Target;
use super::tenure::Tenure;
use crate::Result;

/// A hold that the caller's own script takes, and that the core then renews, watches and releases.
///
/// Make it before the script is sent. Until it is [`refused`](Self::refused), dropping it queues a release.
pub(crate) struct Adoption {
    claim: Claim,
    sent: Stamp,
    terms: Terms,
}

/// Readies a fresh owner id for `target`, whose kind needs only `renew` and `release`. With no `lease` it is
/// the client's `lock_lease`.
pub(crate) fn adopt(target: Target, lease: Option<Duration>) -> Result<Adoption> {
    let lease = lease.map_or(Ok(target.locks.lease), |lease| check_lease("a lease", lease))?;
    Ok(Adoption::new(target, lease, Terms::default()))
}

/// Readies a hold on `target` that is to take the place of `before`, on its terms. `None` if that is re-entered.
pub(crate) fn adopt_in_place_of(before: &Tenure, target: Target) -> Option<Result<Adoption>> {
    let terms = before.watch.lease.terms_of_successor()?;
    Some(terms.first_lease(&target).map(|lease| Adoption::new(target, lease, terms)))
}

impl Adoption {
    fn new(target: Target, lease: Duration, terms: Terms) -> Self {
        let mut claim = Claim::new(&Place::join(target).0, lease);
        claim.at_server = true;
        Self { claim, sent: Stamp::now(), terms }
    }

    /// The id that the kind's `renew` and `release` will be given.
    pub fn owner(&self) -> Vec<u8> {
        self.claim.owner.text()
    }

    /// The lease to ask the server for.
    pub fn lease(&self) -> Duration {
        self.claim.lease
    }

    /// The server took nothing.
    pub fn refused(mut self) {
        self.claim.at_server = false;
    }

    /// The server granted it.
    pub fn granted(self) -> Tenure {
        Lease::begin(self.claim, self.sent, &self.terms, 1)
    }
}
