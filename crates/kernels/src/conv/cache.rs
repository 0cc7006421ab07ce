//! Folded and packed weights, kept between calls.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use burn::backend::flex::FlexTensor;

use super::method::{Method, Packed};
use crate::graph::Operand;

/// A full batch and a last, short one may call for different methods.
const KEPT: usize = 2;

/// Keeps a layer's weights in the form that the kernels read. Clones share it.
///
/// It holds on to the tensors that they were made from. Burn copies shared storage before it
/// changes it, so weights that were stepped or loaded are always another tensor, and an entry is
/// never stale.
#[derive(Clone, Default)]
pub struct PackedWeights(Arc<Mutex<Entries>>);

#[derive(Default)]
struct Entries {
    sources: Vec<Option<FlexTensor>>,
    /// The most recently used first.
    packed: Vec<(Key, Arc<Packed>)>,
}

/// What a packed form depends on besides tensors.
#[derive(PartialEq)]
pub(super) struct Key {
    pub method: Method,
    pub groups: usize,
    pub lanes: usize,
    pub eps: Option<f32>,
}

impl PackedWeights {
    /// What `pack` makes of the `sources`, each of which has its own place.
    pub(super) fn get(
        &self,
        sources: &[Option<&Operand>],
        key: Key,
        pack: impl FnOnce() -> Packed,
    ) -> Arc<Packed> {
        let mut entries = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let sources = sources.iter().map(|source| source.map(|source| &source.value));
        let known = entries.sources.iter().map(Option::as_ref);
        if !known.map(identity).eq(sources.clone().map(identity)) {
            let sources = sources.map(Option::<&_>::cloned).collect();
            *entries = Entries { sources, packed: Vec::new() };
        }
        let packed = &mut entries.packed;
        match packed.iter().position(|(known, _)| *known == key) {
            Some(index) => packed[..=index].rotate_right(1),
            None => {
                packed.truncate(KEPT - 1);
                packed.insert(0, (key, Arc::new(pack())));
            }
        }
        Arc::clone(&packed[0].1)
    }
}

/// Equal for two live tensors only if they are the same view of the same storage.
fn identity(tensor: Option<&FlexTensor>) -> Option<impl PartialEq> {
    tensor.map(|tensor| (tensor.bytes().as_ptr(), tensor.layout()))
}

impl fmt::Debug for PackedWeights {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("PackedWeights")
    }
}
