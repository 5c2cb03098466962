//! Background work that lasts as long as an object's handles do.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use redgrid_driver::runtime;
use tokio::task::AbortHandle;

use super::layout::Layout;
use crate::Grid;

/// A handle that is made for a single call is gone by then, and has cost the server nothing.
const GRACE: Duration = Duration::from_millis(50);

/// The kind of object, and its stored name.
type Id = (&'static str, Vec<u8>);
type Running = HashMap<Id, (Weak<Chore>, AbortHandle)>;

/// One client's chores; `None` once it has shut down.
pub(crate) struct Chores(Mutex<Option<Running>>);

/// Keeps one object's task running. All of a client's handles on the object share it.
pub(super) struct Chore {
    grid: Grid,
    id: Id,
    task: AbortHandle,
}

impl Default for Chores {
    fn default() -> Self {
        Self(Mutex::new(Some(Running::new())))
    }
}

impl Chores {
    pub fn close(&self) {
        let running = self.0.lock().take();
        running.iter().flat_map(HashMap::values).for_each(|(_, task)| task.abort());
    }
}

impl Chore {
    /// The object's chore, started if it is not running. There is none for a refused name or after a shutdown.
    pub fn of<F>(layout: &Layout, work: impl FnOnce(Layout) -> F) -> Option<Arc<Self>>
    where
        F: Future<Output = ()> + Send + 'static,
    {
        let id = (layout.noun(), layout.key.stored().as_ref().ok()?.to_vec());
        let mut running = layout.grid().chores().0.lock();
        let running = running.as_mut()?;
        if let Some(chore) = running.get(&id).and_then(|(chore, _)| chore.upgrade()) {
            return Some(chore);
        }
        let layout = layout.detached();
        let (grid, work) = (layout.grid().clone(), work(layout));
        let task = runtime::background().spawn(async {
            tokio::time::sleep(GRACE).await;
            work.await;
        });
        let chore = Arc::new(Self { grid, id: id.clone(), task: task.abort_handle() });
        running.insert(id, (Arc::downgrade(&chore), task.abort_handle()));
        Some(chore)
    }
}

impl Drop for Chore {
    fn drop(&mut self) {
        self.task.abort();
        // A successor may have taken the entry already.
        if let Some(running) = self.grid.chores().0.lock().as_mut()
            && running.get(&self.id).is_some_and(|(chore, _)| chore.strong_count() == 0)
        {
            running.remove(&self.id);
        }
    }
}
