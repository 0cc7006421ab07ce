//! Memory of a size that a file states.

use bytemuck::Zeroable;

use crate::error::Cause;

/// So many zeros, or an error if the system has too little memory.
pub(crate) fn zeros<T: Zeroable>(count: usize) -> Result<Vec<T>, Cause> {
    let bytes = count.saturating_mul(size_of::<T>());
    let zeros = bytemuck::try_zeroed_vec(count).map_err(|()| no_room(bytes));
    #[cfg(target_os = "linux")]
    let zeros = zeros.inspect(|zeros| ask_for_huge_pages(zeros));
    zeros
}

/// Mapping fresh memory in small pages takes several times as long as reading a plane into it.
#[cfg(target_os = "linux")]
fn ask_for_huge_pages<T>(values: &[T]) {
    const PAGE: usize = 1 << 12;
    const WORTH_IT: usize = 1 << 22;
    if size_of_val(values) >= WORTH_IT {
        let before = values.as_ptr().addr() % PAGE;
        let start = values.as_ptr().wrapping_byte_sub(before).cast_mut().cast();
        // SAFETY: the pages are mapped, since each holds some of the values, and this advice
        // changes only how they are backed. If it is refused, nothing changes.
        #[allow(unsafe_code)]
        unsafe {
            libc::madvise(start, before + size_of_val(values), libc::MADV_HUGEPAGE)
        };
    }
}

/// Checks that there is memory for so many bytes, before a library that would abort without it.
#[cfg(any(feature = "czi", feature = "zarr"))]
pub(crate) fn check_room(bytes: usize) -> Result<(), Cause> {
    let mut room = Vec::<u8>::new();
    let found = room.try_reserve_exact(bytes);
    std::hint::black_box(room);
    found.map_err(|_| no_room(bytes))
}

fn no_room(bytes: usize) -> Cause {
    Cause::TooLarge(format!("there is not enough memory for {} MiB", bytes >> 20))
}
