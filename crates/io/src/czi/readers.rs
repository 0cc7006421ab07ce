//! Lends the library's readers, each of which keeps files open and serves one thread at a time.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use openreadout_core::{Dataset, FormatReader};
use openreadout_czi::CziReader;

use crate::error::{At, Result, contain};

type Idle = VecDeque<(u64, Box<dyn Dataset>)>;

/// The readers that no thread is using, oldest first. All documents share the list, so that a
/// folder of thousands keeps only a few files open.
fn idle() -> MutexGuard<'static, Idle> {
    static IDLE: Mutex<Idle> = Mutex::new(VecDeque::new());
    IDLE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The readers of one document.
pub(super) struct Readers {
    pub path: PathBuf,
    id: u64,
}

impl Readers {
    pub fn new(path: &Path) -> Self {
        static MADE: AtomicU64 = AtomicU64::new(0);
        Self { path: path.to_owned(), id: MADE.fetch_add(1, Relaxed) }
    }

    pub fn with<T>(
        &self,
        work: impl FnOnce(&mut dyn Dataset) -> openreadout_core::Result<T>,
    ) -> Result<T> {
        let found = {
            let mut idle = idle();
            idle.iter().rposition(|(id, _)| *id == self.id).and_then(|at| idle.remove(at))
        };
        let done = contain(|| {
            let mut reader = found.map_or_else(|| CziReader.open(&self.path), |it| Ok(it.1))?;
            Ok((work(&mut *reader)?, reader))
        });
        let (result, reader) = done.at(&self.path)?;
        let most = rayon::current_num_threads() + 1;
        let mut idle = idle();
        idle.push_back((self.id, reader));
        if idle.len() > most {
            idle.pop_front();
        }
        Ok(result)
    }
}

impl Drop for Readers {
    fn drop(&mut self) {
        idle().retain(|(id, _)| *id != self.id);
    }
}
