//! Packed weights, kept between calls.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use burn::backend::flex::FlexTensor;

use super::method::Method;
use crate::memory::Buffer;

/// A full batch and a last, short one may call for different methods.
const KEPT: usize = 2;

/// Keeps a layer's weights in the form that the kernels read. Clones share it.
///
/// An entry holds on to the tensor that it was made from. Burn copies shared storage before it changes
/// it, so weights that were stepped or loaded are always another tensor, and an entry is never stale.
#[derive(Clone, Default)]
pub struct PackedWeights(Arc<Mutex<Vec<Entry>>>);

struct Entry {
    weight: FlexTensor,
    key: Key,
    packed: Arc<Buffer>,
}

/// What a packed form depends on besides the weights.
#[derive(PartialEq)]
pub(super) struct Key {
    pub method: Method,
    pub groups: usize,
    pub lanes: usize,
}

impl PackedWeights {
    pub(super) fn get(
        &self,
        weight: &FlexTensor,
        key: Key,
        pack: impl FnOnce() -> Buffer,
    ) -> Arc<Buffer> {
        let mut entries = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        entries.retain(|entry| {
            Arc::ptr_eq(&entry.weight.data_arc(), &weight.data_arc())
                && entry.weight.layout() == weight.layout()
        });
        let entry = match entries.iter().position(|entry| entry.key == key) {
            Some(index) => entries.remove(index),
            None => Entry { weight: weight.clone(), key, packed: Arc::new(pack()) },
        };
        let packed = Arc::clone(&entry.packed);
        entries.truncate(KEPT - 1);
        entries.insert(0, entry);
        packed
    }
}

impl fmt::Debug for PackedWeights {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("PackedWeights")
    }
}
