//! Finds the symbol that a relocation names: the last at or before its target.
//!
//! Where several symbols lie exactly at the target, any would do, and NASM takes the highest in its
//! search tree. To name the same one, a tree of that shape is grown here. It is nearly a left-leaning
//! red-black tree, but out of balance, and so is not used for the search itself.

use foldhash::HashMap;

/// Past this depth, growing the tree would take quadratic time, and it is left as it is.
const DEEPEST: usize = 500;
const LEFT: usize = 0;
const RIGHT: usize = 1;

/// An offset, and the number of the symbol there.
pub(super) type Place = (u64, u32);

pub(super) struct Nearest {
    sorted: Vec<Place>,
    highest: HashMap<u64, u32>,
}

impl Nearest {
    /// The places come in order of definition.
    pub fn new(mut places: Vec<Place>) -> Nearest {
        let (mut tree, mut root) = (Tree(Vec::new()), None);
        for &place in &places {
            tree.0.push(Node { place, is_red: true, children: [None; 2] });
            let Some(top) = tree.link_below(root, DEEPEST) else { break };
            root = Some(top);
        }
        let (mut highest, mut waiting) = (HashMap::default(), Vec::from_iter(root));
        while let Some(Node { place, children, .. }) = waiting.pop().map(|index| &tree.0[index]) {
            highest.entry(place.0).or_insert(place.1);
            waiting.extend(children.iter().flatten());
        }
        places.sort_unstable();
        Nearest { sorted: places, highest }
    }

    /// A negative offset counts as a large one.
    pub fn find(&self, offset: u64) -> Option<Place> {
        let before = &self.sorted[..self.sorted.partition_point(|place| place.0 <= offset)];
        self.highest.get(&offset).map(|&symbol| (offset, symbol)).or(before.last().copied())
    }
}

struct Tree(Vec<Node>);

struct Node {
    place: Place,
    is_red: bool,
    children: [Option<usize>; 2],
}

impl Tree {
    /// Links the newest node into a subtree, and gives its new top, unless it lies too deep.
    fn link_below(&mut self, top: Option<usize>, depth: usize) -> Option<usize> {
        let new = self.0.len() - 1;
        let Some(mut top) = top else { return Some(new) };
        // The textbook swaps colours where both children are red, and NASM where either is.
        if let [Some(left), Some(right)] = self.0[top].children
            && (self.0[left].is_red || self.0[right].is_red)
        {
            [top, left, right].into_iter().for_each(|index| self.0[index].is_red ^= true);
        }
        let side = if self.0[new].place.0 < self.0[top].place.0 { LEFT } else { RIGHT };
        let below = self.link_below(self.0[top].children[side], depth.checked_sub(1)?)?;
        self.0[top].children[side] = Some(below);
        if let Some(right) = self.red_child(top, RIGHT) {
            top = self.raise(right, top, RIGHT);
        }
        Some(match self.red_child(top, LEFT) {
            Some(left) if self.red_child(left, LEFT).is_some() => self.raise(left, top, LEFT),
            _ => top,
        })
    }

    /// Rotates `child`, which is on `side` of `top`, into its place.
    fn raise(&mut self, child: usize, top: usize, side: usize) -> usize {
        self.0[top].children[side] = self.0[child].children[1 - side].replace(top);
        self.0[child].is_red = std::mem::replace(&mut self.0[top].is_red, true);
        child
    }

    fn red_child(&self, parent: usize, side: usize) -> Option<usize> {
        self.0[parent].children[side].filter(|&child| self.0[child].is_red)
    }
}
