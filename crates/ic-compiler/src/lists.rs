//! Many short lists without an allocation for each.

use std::ops::Index;

/// A list for each of the numbers from 0, all in one allocation.
pub struct Lists<T> {
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T: Copy> Lists<T> {
    /// Each pair is the number of a list and an item of it. The items keep their order.
    pub fn new(count: usize, pairs: &[(u32, T)]) -> Lists<T> {
        let mut starts = vec![0u32; count + 2];
        pairs.iter().for_each(|&(list, _)| starts[list as usize + 2] += 1);
        (2..starts.len()).for_each(|list| starts[list] += starts[list - 1]);
        let mut items: Vec<T> = pairs.iter().map(|&(_, item)| item).collect();
        for &(list, item) in pairs {
            let next = &mut starts[list as usize + 1];
            items[*next as usize] = item;
            *next += 1;
        }
        starts.pop();
        Lists { starts, items }
    }

    pub fn count(&self) -> usize {
        self.starts.len() - 1
    }
}

impl Lists<u32> {
    /// For each number, the lists that hold it.
    pub fn inverse(&self) -> Lists<u32> {
        let pairs = |list: usize| self[list].iter().map(move |&item| (item, list as u32));
        Lists::new(self.count(), &(0..self.count()).flat_map(pairs).collect::<Vec<_>>())
    }
}

impl<T> Index<usize> for Lists<T> {
    type Output = [T];

    fn index(&self, list: usize) -> &[T] {
        &self.items[self.starts[list] as usize..self.starts[list + 1] as usize]
    }
}
