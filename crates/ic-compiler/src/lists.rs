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
        Lists::gather(count, pairs.iter().copied())
    }

    /// The same for pairs that would take too much room. It goes through them twice.
    pub fn gather(count: usize, pairs: impl Iterator<Item = (u32, T)> + Clone) -> Lists<T> {
        let mut starts = vec![0u32; count + 2];
        pairs.clone().for_each(|(list, _)| starts[list as usize + 2] += 1);
        (2..starts.len()).for_each(|list| starts[list] += starts[list - 1]);
        let total = starts[count + 1] as usize;
        let mut items = pairs.clone().next().map_or(Vec::new(), |(_, any)| vec![any; total]);
        pairs.for_each(|(list, item)| {
            let next = &mut starts[list as usize + 1];
            items[*next as usize] = item;
            *next += 1;
        });
        starts.pop();
        Lists { starts, items }
    }

    /// Adds a list after the others.
    pub fn push(&mut self, list: impl IntoIterator<Item = T>) {
        self.items.extend(list);
        self.starts.push(self.items.len() as u32);
    }

    pub fn count(&self) -> usize {
        self.starts.len() - 1
    }
}

impl Lists<u32> {
    /// For each number, the lists that hold it.
    pub fn inverse(&self) -> Lists<u32> {
        let pairs = |list: usize| self[list].iter().map(move |&item| (item, list as u32));
        Lists::gather(self.count(), (0..self.count()).flat_map(pairs))
    }
}

impl<T> Default for Lists<T> {
    fn default() -> Lists<T> {
        Lists { starts: vec![0], items: Vec::new() }
    }
}

impl<T> Index<usize> for Lists<T> {
    type Output = [T];

    fn index(&self, list: usize) -> &[T] {
        &self.items[self.starts[list] as usize..self.starts[list + 1] as usize]
    }
}
