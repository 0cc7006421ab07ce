//! Parallel loops that are cheap enough for layers of a few microseconds.
//!
//! Waking a sleeping thread takes longer than a small layer does. So the calling thread works on
//! its own loop, and helpers borrowed from rayon's pool watch for the next loop a little while
//! before they go back. If the pool is busy, the caller does everything itself.

use std::cell::Cell;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use crate::memory::Buffer;
use crate::pointer::Ptr;

/// How long a helper waits for another loop.
const LINGER: Duration = Duration::from_micros(300);

thread_local! {
    static TEAM: Arc<Team> = Arc::default();
    static IN_LOOP: Cell<bool> = const { Cell::new(false) };
}

/// One calling thread and its helpers.
#[derive(Default)]
struct Team {
    /// The loop that is running, or null.
    current: AtomicPtr<Loop<'static>>,
    /// The number of loops so far.
    posted: AtomicUsize,
    /// The helpers that may be looking at the current loop.
    visitors: AtomicUsize,
    /// A bit for each seat that has a helper; the caller has seat 0.
    seated: AtomicU64,
}

/// A run of tasks, on a cache line of its own. Each seat starts on its own share, so that it tends
/// to read what it wrote in the last layer, and then helps with the others.
#[repr(align(64))]
struct Share {
    next: AtomicUsize,
    end: usize,
}

struct Loop<'a> {
    task: &'a (dyn Fn(usize) + Sync),
    shares: Vec<Share>,
    panicked: AtomicBool,
}

impl Loop<'_> {
    fn work(&self, seat: usize) {
        let outer = IN_LOOP.replace(true);
        for share in self.shares.iter().cycle().skip(seat).take(self.shares.len()) {
            while let index = share.next.fetch_add(1, Ordering::Relaxed)
                && index < share.end
            {
                if catch_unwind(AssertUnwindSafe(|| (self.task)(index))).is_err() {
                    self.panicked.store(true, Ordering::Relaxed);
                }
            }
        }
        IN_LOOP.set(outer);
    }
}

impl Team {
    /// Returns when all of `work` is done and no helper can reach it.
    fn run(self: &Arc<Self>, work: &Loop<'_>) {
        let seats = 1..work.shares.len();
        let seated =
            self.seated.fetch_or(seats.clone().map(|seat| 1 << seat).sum(), Ordering::Relaxed);
        for seat in seats.filter(|seat| seated & (1 << seat) == 0) {
            let team = Arc::clone(self);
            rayon::spawn(move || team.help(seat));
        }
        self.current.store(std::ptr::from_ref(work).cast_mut().cast(), Ordering::SeqCst);
        self.posted.fetch_add(1, Ordering::Release);
        work.work(0);
        self.current.store(std::ptr::null_mut(), Ordering::SeqCst);
        wait_while(|| self.visitors.load(Ordering::SeqCst) > 0);
    }

    fn help(&self, seat: usize) {
        loop {
            let seen = self.posted.load(Ordering::Acquire);
            self.visitors.fetch_add(1, Ordering::SeqCst);
            // SAFETY: a loop is withdrawn before its owner waits for the visitors, so it outlives
            // them.
            if let Some(work) = unsafe { self.current.load(Ordering::SeqCst).as_ref() } {
                work.work(seat);
            }
            self.visitors.fetch_sub(1, Ordering::SeqCst);
            let (idle_since, is_idle) =
                (Instant::now(), || self.posted.load(Ordering::Acquire) == seen);
            wait_while(|| is_idle() && idle_since.elapsed() < LINGER);
            if is_idle() {
                self.seated.fetch_and(!(1 << seat), Ordering::Relaxed);
                return;
            }
        }
    }
}

/// Spins at first, then offers the core to any thread that waits for one.
fn wait_while(condition: impl Fn() -> bool) {
    let mut spins = 0;
    while condition() {
        spins += 1;
        if spins < 1000 { std::hint::spin_loop() } else { std::thread::yield_now() }
    }
}

/// The number of threads that a loop started here may get.
pub(crate) fn count() -> usize {
    if IN_LOOP.get() { 1 } else { rayon::current_num_threads().min(u64::BITS as usize) }
}

/// Runs `task` for each index below `tasks`. Inside another loop of several tasks it runs them in
/// order.
pub(crate) fn parallel(tasks: usize, task: &(dyn Fn(usize) + Sync)) {
    let seats = count().min(tasks);
    if seats <= 1 {
        return (0..tasks).for_each(task);
    }
    let shares = (0..seats).map(|seat| part(tasks, seats, seat));
    let shares = shares.map(|share| Share { next: AtomicUsize::new(share.start), end: share.end });
    let work = Loop { task, shares: shares.collect(), panicked: AtomicBool::new(false) };
    TEAM.with(|team| team.run(&work));
    assert!(!work.panicked.load(Ordering::Relaxed), "a kernel panicked");
}

/// Runs `task` on each run of `len` values, with its index; the last may be shorter.
pub(crate) fn parallel_chunks(
    values: &mut [f32],
    len: usize,
    task: &(dyn Fn(usize, &mut [f32]) + Sync),
) {
    let (total, start) = (values.len(), Ptr::writing(values));
    parallel(total.div_ceil(len), &|index| {
        // SAFETY: the runs lie apart and inside `values`, which is borrowed throughout.
        task(index, unsafe { start.add(index * len).slice(len.min(total - index * len)) });
    });
}

/// The `index`th of `parts` nearly equal parts of `0..total`.
pub(crate) fn part(total: usize, parts: usize, index: usize) -> Range<usize> {
    total * index / parts..total * (index + 1) / parts
}

/// How many parts of at most `most` items `total` needs, rounded up to keep every thread equally
/// busy.
pub(crate) fn even_parts(total: usize, most: usize) -> usize {
    let parts = total.div_ceil(most.max(1));
    if parts > 1 { parts.next_multiple_of(count()).min(total) } else { parts }
}

/// Into how many partial sums of `len` floats to split a sum over `blocks`. It does not depend on
/// the threads, so neither does the rounding.
pub(crate) fn sum_parts(len: usize, blocks: usize) -> usize {
    let most = ((1 << 19) / len).clamp(1, 16).min(blocks);
    1 << most.ilog2()
}

/// The total of some `parts` of `len` floats. `task(part, share, sums)` writes a share of one
/// part's sums.
pub(crate) fn parallel_sum(
    len: usize,
    [parts, shares]: [usize; 2],
    task: &(dyn Fn(usize, usize, Ptr) + Sync),
) -> Buffer {
    const RUN: usize = 1 << 12;
    let mut sums: Vec<Buffer> = (0..parts).map(|_| Buffer::new(len)).collect();
    let starts: Vec<Ptr> = sums.iter_mut().map(|sums| Ptr::writing(sums)).collect();
    parallel(parts * shares, &|index| task(index / shares, index % shares, starts[index / shares]));
    let mut total = sums.remove(0);
    if parts > 1 {
        parallel_chunks(&mut total, RUN, &|index, run| {
            for others in &sums {
                run.iter_mut()
                    .zip(&others[index * RUN..])
                    .for_each(|(total, other)| *total += other);
            }
        });
    }
    total
}
