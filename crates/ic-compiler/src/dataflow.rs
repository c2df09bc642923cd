//! The one dataflow solver: Kildall's iteration to a fixed point, over any graph.
//!
//! | Problem | Nodes | Fact |
//! |---|---|---|
//! | constants | blocks and values | unreached, one constant, or varying |
//! | dead code | values | whether it is needed |
//! | effects | methods | the memory that it may write |
//! | liveness | blocks, from the last | the values live on entry |

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::lists::Lists;

/// Finds the least facts that `transfer` no longer changes. It works a node's fact out from the
/// others, and must be monotone. `readers` lists the nodes whose facts depend on each node's.
///
/// The lowest node that is out of date always goes next. So where most facts flow from lower nodes
/// to higher, each loop settles before the code after it is looked at.
pub fn solve<Fact: Clone + PartialEq>(
    readers: &Lists<u32>,
    least: Fact,
    mut transfer: impl FnMut(usize, &[Fact]) -> Fact,
) -> Vec<Fact> {
    let mut facts = vec![least; readers.count()];
    let mut is_waiting = vec![true; readers.count()];
    let (mut unseen, mut again) = (0..readers.count(), BinaryHeap::new());
    while let Some(node) = again.pop().map(|Reverse(node)| node).or_else(|| unseen.next()) {
        is_waiting[node] = false;
        let fact = transfer(node, &facts);
        if fact == facts[node] {
            continue;
        }
        facts[node] = fact;
        for &reader in &readers[node] {
            if !std::mem::replace(&mut is_waiting[reader as usize], true) {
                again.push(Reverse(reader as usize));
            }
        }
    }
    facts
}
