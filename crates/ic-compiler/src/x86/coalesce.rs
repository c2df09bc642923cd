//! Chaitin's coalescing: the two ends of a copy become one node if they do not interfere, from the
//! most frequent copy down. It mostly puts back together the variables that single assignment split.

use foldhash::HashSet;

use super::interference::Interference;
use crate::lists::Lists;

/// The graph after coalescing. Each group of values is known by one of them, its leader.
pub struct Groups {
    pub leaders: Vec<u32>,
    pub neighbours: Lists<u32>,
}

pub fn coalesce(graph: &Interference) -> Groups {
    let count = graph.is_node.len();
    let mut leaders: Vec<u32> = (0..count as u32).collect();
    // Each group's members form a ring.
    let mut next = leaders.clone();
    let mut sizes: Vec<usize> = (0..count).map(|node| 1 + graph.neighbours[node].len()).collect();
    let mut copies = graph.copies.clone();
    copies.sort_by(|one, other| other.0.total_cmp(&one.0));
    let mut refused = HashSet::default();
    for (_, to, from) in copies {
        let mut pair = [to, from].map(|value| leaders[value.index()]);
        pair.sort_by_key(|&leader| (sizes[leader as usize], leader));
        let [small, large] = pair;
        if small == large || refused.contains(&pair) {
            continue;
        }
        let mut neighbours = members(small, &next).flat_map(|member| &graph.neighbours[member]);
        if neighbours.any(|&neighbour| leaders[neighbour as usize] == large) {
            refused.insert(pair);
            continue;
        }
        drop(neighbours);
        members(small, &next).for_each(|member| leaders[member] = large);
        next.swap(small as usize, large as usize);
        sizes[large as usize] += sizes[small as usize];
    }
    Groups { neighbours: neighbours_of_groups(graph, &leaders, &next), leaders }
}

/// A node that leads no group has none.
fn neighbours_of_groups(graph: &Interference, leaders: &[u32], next: &[u32]) -> Lists<u32> {
    let (mut lists, mut seen_by) = (Lists::default(), vec![u32::MAX; leaders.len()]);
    for (node, &leader) in (0..).zip(leaders) {
        let members = (node == leader).then(|| members(leader, next)).into_iter().flatten();
        let others = members.flat_map(|member| &graph.neighbours[member]);
        let others = others.map(|&neighbour| leaders[neighbour as usize]);
        lists.push(others.filter(|&it| std::mem::replace(&mut seen_by[it as usize], node) != node));
    }
    lists
}

fn members(leader: u32, next: &[u32]) -> impl Iterator<Item = usize> {
    let following = move |&member: &u32| Some(next[member as usize]).filter(|&it| it != leader);
    std::iter::successors(Some(leader), following).map(|member| member as usize)
}
