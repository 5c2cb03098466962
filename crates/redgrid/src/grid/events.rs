use futures_util::stream;
use redgrid_driver::Event;
use tokio::sync::broadcast::error::RecvError;

use crate::{Grid, Items};

/// The stream from [`Grid::events`].
pub type Events = Items<Event>;

impl Grid {
    /// What happens to connections, masters and locks from now on.
    ///
    /// A reader that falls more than 256 events behind gets [`Event::Lagged`], and slows nothing down.
    pub fn events(&self) -> Events {
        Items::new(stream::unfold(self.client().events(), async |mut events| match events.recv().await {
            Ok(event) => Some((event, events)),
            Err(RecvError::Lagged(missed)) => Some((Event::Lagged { missed }, events)),
            Err(RecvError::Closed) => None,
        }))
    }
}
