//! The raw pointer through which the inner loops read and write.

use pulp::{MemMask, Simd};

use crate::simd::Vector;

/// A place in a buffer of floats, which threads may share.
///
/// It may be moved outside its buffer, as the corner of a padded window is. To read or write
/// through it, the buffer must be alive, the values inside it, and no other thread may be writing
/// them; only a pointer made by [`Ptr::writing`] may write. Builds with debug assertions check the
/// bounds.
#[derive(Clone, Copy)]
pub(crate) struct Ptr {
    at: *mut f32,
    #[cfg(debug_assertions)]
    bounds: (usize, usize),
}

// SAFETY: every access is unsafe, and its caller rules out races.
unsafe impl Send for Ptr {}
// SAFETY: as for `Send`.
unsafe impl Sync for Ptr {}

impl Ptr {
    pub fn reading(values: &[f32]) -> Self {
        Self::new(std::ptr::from_ref(values).cast_mut())
    }

    pub fn writing(values: &mut [f32]) -> Self {
        Self::new(values)
    }

    fn new(values: *mut [f32]) -> Self {
        Self {
            at: values.cast(),
            #[cfg(debug_assertions)]
            bounds: (values.addr(), values.addr() + 4 * values.len()),
        }
    }

    #[inline(always)]
    pub fn offset(mut self, by: isize) -> Self {
        self.at = self.at.wrapping_offset(by);
        self
    }

    #[inline(always)]
    pub fn add(self, by: usize) -> Self {
        self.offset(by as isize)
    }

    /// The address of the next `count` values.
    #[inline(always)]
    pub fn raw(self, count: usize) -> *mut f32 {
        #[cfg(debug_assertions)]
        assert!(
            self.bounds.0 <= self.at.addr() && self.at.addr() + 4 * count <= self.bounds.1,
            "out of bounds"
        );
        let _ = count;
        self.at
    }

    #[inline(always)]
    pub unsafe fn slice<'a>(self, count: usize) -> &'a mut [f32] {
        // SAFETY: the caller keeps the type's rules, and is the only user of these values.
        unsafe { std::slice::from_raw_parts_mut(self.raw(count), count) }
    }

    /// One value in every lane.
    #[inline(always)]
    pub unsafe fn broadcast<S: Simd>(self, simd: S) -> Vector<S> {
        // SAFETY: the caller keeps the type's rules.
        Vector::splat(simd, unsafe { self.raw(1).read() })
    }

    #[inline(always)]
    pub unsafe fn load<S: Simd>(self, simd: S) -> Vector<S> {
        // SAFETY: the caller keeps the type's rules.
        Vector(simd, unsafe { self.raw(S::F32_LANES).cast::<S::f32s>().read_unaligned() })
    }

    #[inline(always)]
    pub unsafe fn store<S: Simd>(self, vector: Vector<S>) {
        // SAFETY: the caller keeps the type's rules.
        unsafe { self.raw(S::F32_LANES).cast::<S::f32s>().write_unaligned(vector.1) }
    }

    /// Loads a vector, or only `count` values if those are fewer.
    #[inline(always)]
    pub unsafe fn load_up_to<S: Simd>(self, simd: S, count: usize) -> Vector<S> {
        // SAFETY: the caller keeps the type's rules.
        unsafe {
            if count >= S::F32_LANES {
                return self.load(simd);
            }
            Vector(simd, simd.mask_load_ptr_f32s(first_lanes(simd, count), self.raw(count)))
        }
    }

    /// Stores a vector, or only `count` values if those are fewer.
    #[inline(always)]
    pub unsafe fn store_up_to<S: Simd>(self, vector: Vector<S>, count: usize) {
        // SAFETY: the caller keeps the type's rules.
        unsafe {
            if count >= S::F32_LANES {
                return self.store(vector);
            }
            vector.0.mask_store_ptr_f32s(first_lanes(vector.0, count), self.raw(count), vector.1);
        }
    }

    /// Hints that this cache line is needed soon. Any address will do.
    #[inline(always)]
    pub fn prefetch(self) {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: a prefetch never faults, and every x86-64 processor has it.
        unsafe {
            std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(self.at.cast());
        }
    }
}

/// A mask for the processor's own masked moves; pulp's default calls a routine for each length.
#[inline(always)]
fn first_lanes<S: Simd>(simd: S, count: usize) -> MemMask<S::m32s> {
    MemMask::new(simd.mask_between_m32s(0, count as u32).mask())
}
