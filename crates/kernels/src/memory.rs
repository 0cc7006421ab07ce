//! Recycled buffers.
//!
//! Fresh memory costs a page fault every 4 KiB, which takes longer than most layers spend on it. So
//! a buffer returns to a pool when its tensor is dropped, and the next layer takes it, still in
//! cache.

use std::cell::RefCell;
use std::mem::MaybeUninit;
use std::ops::{Deref, DerefMut};
use std::sync::{Mutex, PoisonError};
use std::thread::ThreadId;

use burn_std::{AccessError, AccessPolicy, AllocationController, AllocationProperty, Bytes};
use memmap2::MmapMut;

/// The floats in a cache line.
pub(crate) const LINE: usize = 16;
/// The floats in a huge page.
const HUGE_PAGE: usize = 1 << 19;

static POOL: Mutex<Pool> =
    Mutex::new(Pool { idle: Vec::new(), idle_len: 0, live_len: 0, peak_len: 0 });

thread_local! {
    static THREAD: ThreadId = std::thread::current().id();
    static SCRATCH: RefCell<Vec<Buffer>> = const { RefCell::new(Vec::new()) };
}

/// Zeroed memory that starts on a cache line.
enum Block {
    Heap(Vec<f32>),
    Pages(MmapMut),
}

impl Block {
    fn new(len: usize) -> Self {
        if len >= HUGE_PAGE / 2
            && let Ok(pages) = MmapMut::map_anon(4 * len.next_multiple_of(HUGE_PAGE))
        {
            // Only a hint: small pages give the same results.
            #[cfg(target_os = "linux")]
            let _ = pages.advise(memmap2::Advice::HugePage);
            return Self::Pages(pages);
        }
        Self::Heap(vec![0.0; len + LINE])
    }

    fn values(&self) -> &[f32] {
        match self {
            Self::Heap(values) => {
                &values[values.as_ptr().align_offset(4 * LINE)..][..values.len() - LINE]
            }
            Self::Pages(pages) => bytemuck::cast_slice(pages),
        }
    }

    fn values_mut(&mut self) -> &mut [f32] {
        match self {
            Self::Heap(values) => {
                let (start, len) = (values.as_ptr().align_offset(4 * LINE), values.len() - LINE);
                &mut values[start..][..len]
            }
            Self::Pages(pages) => bytemuck::cast_slice_mut(pages),
        }
    }
}

/// Idle blocks, the oldest first. They never hold more than the most that was in use at once, twice
/// over.
struct Pool {
    idle: Vec<Idle>,
    idle_len: usize,
    live_len: usize,
    peak_len: usize,
}

struct Idle {
    block: Block,
    len: usize,
    /// The thread that had it, in whose cache it may still be.
    thread: ThreadId,
}

impl Pool {
    fn take(&mut self, len: usize, thread: ThreadId) -> Block {
        let fits = |idle: &Idle| (len..=2 * len).contains(&idle.len);
        let own = self.idle.iter().rposition(|idle| fits(idle) && idle.thread == thread);
        let block = match own.or_else(|| self.idle.iter().rposition(fits)) {
            Some(index) => self.remove(index),
            None => Block::new(len),
        };
        self.live_len += block.values().len();
        self.peak_len = self.peak_len.max(self.live_len);
        block
    }

    fn give_back(&mut self, block: Block, thread: ThreadId) {
        let len = block.values().len();
        self.live_len -= len;
        self.idle_len += len;
        self.idle.push(Idle { block, len, thread });
        while self.idle_len > 2 * self.peak_len {
            self.remove(0);
        }
    }

    fn remove(&mut self, index: usize) -> Block {
        let Idle { block, len, .. } = self.idle.remove(index);
        self.idle_len -= len;
        block
    }
}

/// Floats from the pool, aligned to a cache line. They start with arbitrary values.
pub(crate) struct Buffer {
    block: Block,
    len: usize,
    thread: ThreadId,
}

impl Buffer {
    pub fn new(len: usize) -> Self {
        let thread = THREAD.with(|thread| *thread);
        let block = POOL.lock().unwrap_or_else(PoisonError::into_inner).take(len, thread);
        Self { block, len, thread }
    }

    /// Storage for a tensor, which returns to the pool with it.
    pub fn into_bytes(self) -> Bytes {
        let len = 4 * self.len;
        // SAFETY: the controller's memory is `len` initialised bytes.
        unsafe { Bytes::from_controller(Box::new(self), len) }
    }
}

impl Deref for Buffer {
    type Target = [f32];
    fn deref(&self) -> &[f32] {
        &self.block.values()[..self.len]
    }
}

impl DerefMut for Buffer {
    fn deref_mut(&mut self) -> &mut [f32] {
        &mut self.block.values_mut()[..self.len]
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        let block = std::mem::replace(&mut self.block, Block::Heap(Vec::new()));
        POOL.lock().unwrap_or_else(PoisonError::into_inner).give_back(block, self.thread);
    }
}

impl AllocationController for Buffer {
    fn alloc_align(&self) -> usize {
        align_of::<f32>()
    }

    fn property(&self) -> AllocationProperty {
        AllocationProperty::Native
    }

    unsafe fn memory_mut(
        &mut self,
        _: AccessPolicy,
    ) -> Result<&mut [MaybeUninit<u8>], AccessError> {
        // SAFETY: the same memory as bytes; the caller promises to leave it initialised.
        Ok(unsafe { std::slice::from_raw_parts_mut(self.as_mut_ptr().cast(), 4 * self.len) })
    }

    fn memory(&self, _: AccessPolicy) -> Result<&[MaybeUninit<u8>], AccessError> {
        // SAFETY: the same memory as bytes.
        Ok(unsafe { std::slice::from_raw_parts(self.as_ptr().cast(), 4 * self.len) })
    }
}

/// Lends `work` some floats with arbitrary values that stay with this thread, and so in its cache.
pub(crate) fn with_scratch<R>(len: usize, work: impl FnOnce(&mut [f32]) -> R) -> R {
    let kept = SCRATCH.with_borrow_mut(Vec::pop).filter(|buffer| buffer.len >= len);
    let mut buffer = kept.unwrap_or_else(|| Buffer::new(len));
    let result = work(&mut buffer[..len]);
    SCRATCH.with_borrow_mut(|stack| stack.push(buffer));
    result
}
