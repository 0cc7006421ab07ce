//! Descriptions of samples that are too costly to make again for every fold.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::{Features, Result};

/// What a description of a sample is found again by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Topic {
    /// A digest of all that decides the description, besides the sample.
    pub method: u64,
    /// Which of that method's descriptions it is, such as the number of an augmented copy.
    pub part: usize,
}

/// Descriptions by sample and topic, up to a number of values in all.
pub(crate) struct Memo {
    room: usize,
    held: Mutex<Held>,
}

#[derive(Default)]
struct Held {
    by_method: HashMap<u64, HashMap<[usize; 2], Arc<Features>>>,
    values: usize,
}

impl Default for Memo {
    /// With room for 2 GiB.
    fn default() -> Self {
        Self { room: 1 << 29, held: Mutex::default() }
    }
}

impl Memo {
    pub(crate) fn get_or_make(
        &self,
        sample: usize,
        Topic { method, part }: Topic,
        make: impl FnOnce() -> Result<Features>,
    ) -> Result<Arc<Features>> {
        if let Some(known) =
            self.lock().by_method.get(&method).and_then(|it| it.get(&[sample, part]))
        {
            return Ok(Arc::clone(known));
        }
        let made = Arc::new(make()?);
        let Held { by_method, values } = &mut *self.lock();
        // What other methods made gives way. Of this one's the first stay, since they are asked
        // for in turn, and dropping the oldest would drop each just before its use.
        if *values + made.len() > self.room && by_method.keys().any(|&other| other != method) {
            by_method.retain(|&other, _| other == method);
            *values = by_method.values().flat_map(HashMap::values).map(|it| it.len()).sum();
        }
        if *values + made.len() <= self.room {
            let replaced =
                by_method.entry(method).or_default().insert([sample, part], made.clone());
            *values += if replaced.is_none() { made.len() } else { 0 };
        }
        Ok(made)
    }

    fn lock(&self) -> MutexGuard<'_, Held> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_memo_keeps_its_first_entries_until_another_method_needs_the_room() {
        let memo = Memo { room: 4, ..Memo::default() };
        let is_made = |sample, method| {
            let mut made = false;
            let make = || {
                made = true;
                Ok(Features::zeros(2))
            };
            memo.get_or_make(sample, Topic { method, part: 0 }, make).unwrap();
            made
        };
        assert_eq!(
            [0, 1, 2, 0, 1, 2].map(|it| is_made(it, 7)),
            [true, true, true, false, false, true]
        );
        assert_eq!([8, 8, 7].map(|method| is_made(0, method)), [true, false, true]);
    }
}
