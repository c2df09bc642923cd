//! Running totals that stay quick to read while the numbers change.

/// A Fenwick tree: a row of numbers in which one change, and the sum of any prefix, take log time.
pub(crate) struct PrefixSums(Vec<i64>);

impl PrefixSums {
    pub fn zeros(length: usize) -> PrefixSums {
        PrefixSums(vec![0; length])
    }

    pub fn add(&mut self, mut index: usize, amount: i64) {
        while let Some(sum) = self.0.get_mut(index) {
            *sum += amount;
            index |= index + 1;
        }
    }

    /// The sum of the first `count` numbers.
    #[inline]
    pub fn before(&self, mut count: usize) -> i64 {
        let mut total = 0;
        while count > 0 {
            total += self.0[count - 1];
            count &= count - 1;
        }
        total
    }
}
