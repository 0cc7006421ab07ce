//! The priority queue of a flood: its level only rises, and equals leave in the order they came.

/// The bits of a level that one rank of buckets tells apart.
const DIGIT: u32 = 6;
const RANKS: usize = u64::BITS.div_ceil(DIGIT) as usize;

/// A radix heap. An item waits in the bucket of the highest digit in which its level differs from
/// the present one, and moves to a lower rank when the level reaches that bucket.
pub(crate) struct RisingQueue<T> {
    level: u64,
    /// The items at the present level, of which `taken` have left.
    present: Vec<(u64, T)>,
    taken: usize,
    buckets: Vec<Vec<(u64, T)>>,
    /// One bit per bucket that holds items.
    filled: [u64; RANKS],
}

impl<T: Copy> RisingQueue<T> {
    pub fn new() -> Self {
        let buckets = vec![Vec::new(); RANKS << DIGIT];
        Self { level: 0, present: Vec::new(), taken: 0, buckets, filled: [0; RANKS] }
    }

    /// Adds an item; a level below the present one counts as the present one.
    #[inline]
    pub fn push(&mut self, level: u64, item: T) {
        if level <= self.level {
            return self.present.push((level, item));
        }
        let rank = (level ^ self.level).ilog2() / DIGIT;
        let digit = (level >> (rank * DIGIT)) as usize % (1 << DIGIT);
        self.filled[rank as usize] |= 1 << digit;
        self.buckets[((rank as usize) << DIGIT) + digit].push((level, item));
    }

    /// Takes the lowest item. Once none is left, the queue is as new.
    #[inline]
    pub fn pop(&mut self) -> Option<T> {
        if self.taken == self.present.len() {
            self.rise();
        }
        let &(_, item) = self.present.get(self.taken)?;
        self.taken += 1;
        Some(item)
    }

    fn rise(&mut self) {
        self.present.clear();
        self.taken = 0;
        let Some(rank) = self.filled.iter().position(|&bits| bits != 0) else {
            self.level = 0;
            return;
        };
        let index = (rank << DIGIT) + self.filled[rank].trailing_zeros() as usize;
        self.filled[rank] &= self.filled[rank] - 1;
        let mut bucket = std::mem::take(&mut self.buckets[index]);
        self.level = bucket.iter().fold(u64::MAX, |lowest, &(level, _)| lowest.min(level));
        for (level, item) in bucket.drain(..) {
            self.push(level, item);
        }
        self.buckets[index] = bucket;
    }
}
