//! Parallel loops that are cheap enough for layers of a few microseconds.
//!
//! Waking a sleeping thread takes longer than a small layer does. So the calling thread works on its
//! own loop, and helpers borrowed from rayon's pool watch for the next loop a little while before they
//! go back. If the pool is busy, the caller does everything itself.

use std::cell::Cell;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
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
    posted: AtomicUsize,
    state: Mutex<TeamState>,
}

#[derive(Default)]
struct TeamState {
    latest: Option<Arc<Loop>>,
    /// The seats that have a helper; the caller has seat 0.
    taken: Vec<usize>,
}

/// A run of tasks, on a cache line of its own. Each seat starts on its own share, so that it tends to
/// read what it wrote in the last layer, and then helps with the others.
#[repr(align(64))]
struct Share {
    next: AtomicUsize,
    end: usize,
}

struct Loop {
    task: *const (dyn Fn(usize) + Sync),
    shares: Vec<Share>,
    unfinished: AtomicUsize,
    panicked: AtomicBool,
}

// SAFETY: `task` is `Sync`, and is followed only while `parallel` waits for it.
unsafe impl Send for Loop {}
// SAFETY: as for `Send`.
unsafe impl Sync for Loop {}

impl Loop {
    fn work(&self, seat: usize) {
        IN_LOOP.set(true);
        let mut done = 0;
        for share in self.shares.iter().cycle().skip(seat).take(self.shares.len()) {
            while let index = share.next.fetch_add(1, Ordering::Relaxed)
                && index < share.end
            {
                // SAFETY: this index is unfinished, so `parallel` has not returned and the task lives.
                let task = unsafe { &*self.task };
                if catch_unwind(AssertUnwindSafe(|| task(index))).is_err() {
                    self.panicked.store(true, Ordering::Relaxed);
                }
                done += 1;
            }
        }
        self.unfinished.fetch_sub(done, Ordering::Release);
        IN_LOOP.set(false);
    }
}

impl Team {
    fn post(self: &Arc<Self>, work: &Arc<Loop>) {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        state.latest = Some(Arc::clone(work));
        for seat in 1..work.shares.len() {
            if !state.taken.contains(&seat) {
                state.taken.push(seat);
                let team = Arc::clone(self);
                rayon::spawn(move || team.help(seat));
            }
        }
        drop(state);
        self.posted.fetch_add(1, Ordering::Release);
    }

    fn help(&self, seat: usize) {
        loop {
            let seen = self.posted.load(Ordering::Acquire);
            let latest = self.state.lock().unwrap_or_else(PoisonError::into_inner).latest.clone();
            latest.inspect(|work| work.work(seat));
            let idle_since = Instant::now();
            wait_while(|| {
                self.posted.load(Ordering::Acquire) == seen && idle_since.elapsed() < LINGER
            });
            let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
            if self.posted.load(Ordering::Acquire) == seen {
                return state.taken.retain(|&other| other != seat);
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
    if IN_LOOP.get() { 1 } else { rayon::current_num_threads() }
}

/// Runs `task` for each index below `tasks`. Inside another loop of several tasks it runs them in order.
pub(crate) fn parallel(tasks: usize, task: &(dyn Fn(usize) + Sync)) {
    let seats = count().min(tasks);
    if seats <= 1 {
        return (0..tasks).for_each(task);
    }
    let shares = (0..seats).map(|seat| part(tasks, seats, seat));
    let work = Arc::new(Loop {
        // SAFETY: only the lifetime changes, and this function outlasts every call of the task.
        task: unsafe {
            std::mem::transmute::<&(dyn Fn(usize) + Sync), *const (dyn Fn(usize) + Sync)>(task)
        },
        shares: shares
            .map(|share| Share { next: AtomicUsize::new(share.start), end: share.end })
            .collect(),
        unfinished: AtomicUsize::new(tasks),
        panicked: AtomicBool::new(false),
    });
    TEAM.with(|team| team.post(&work));
    work.work(0);
    wait_while(|| work.unfinished.load(Ordering::Acquire) > 0);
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

/// How many parts of at most `most` items `total` needs, rounded up to keep every thread equally busy.
pub(crate) fn even_parts(total: usize, most: usize) -> usize {
    let parts = total.div_ceil(most.max(1));
    if parts > 1 { parts.next_multiple_of(count()).min(total) } else { parts }
}

/// Into how many partial sums of `len` floats to split a sum over `blocks`. It does not depend on the
/// threads, so neither does the rounding.
pub(crate) fn sum_parts(len: usize, blocks: usize) -> usize {
    let most = ((1 << 19) / len).clamp(1, 16).min(blocks);
    1 << most.ilog2()
}

/// The total of some `parts` of `len` floats. `task(part, share, sums)` writes a share of one part's sums.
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
