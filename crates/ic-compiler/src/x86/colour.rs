//! Register allocation by graph colouring, after Chaitin and Briggs.
//!
//! A node with fewer neighbours than there are registers will find one, so it is set aside. When
//! none is left, the node that is cheapest to spill goes too, in hope. The nodes then choose in the
//! reverse order, and one that finds no register takes a slot of the frame.

use super::coalesce::{Groups, coalesce};
use super::interference::Interference;
use super::registers::{ALLOCATED, CALLER_SAVED, Register, RegisterSet};
use crate::lists::Lists;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Colour {
    Register(Register),
    /// Spilled values that do not interfere share a slot.
    Spill(u32),
}

/// What is known of each group.
#[derive(Clone, Copy, Default)]
struct Node {
    weight: f32,
    forbidden: RegisterSet,
    /// The register that would save the most frequent move.
    wanted: Option<(f32, Register)>,
}

/// The colour of each value that is a node.
pub fn colour(graph: &Interference, weights: &[f32]) -> Vec<Option<Colour>> {
    let groups = coalesce(graph);
    let leader = |index: usize| groups.leaders[index] as usize;
    let mut nodes = vec![Node::default(); weights.len()];
    for (value, weight) in weights.iter().enumerate() {
        nodes[leader(value)].weight += weight;
        nodes[leader(value)].forbidden.extend(graph.forbidden[value]);
    }
    for &(frequency, value, register) in &graph.fixed_copies {
        let Node { wanted, forbidden, .. } = &mut nodes[leader(value.index())];
        if !forbidden.contains(register) && wanted.is_none_or(|(most, _)| frequency >= most) {
            *wanted = Some((frequency, register));
        }
    }
    let pairs = graph
        .affinities
        .iter()
        .copied()
        .chain(graph.copies.iter().map(|&(_, to, from)| (to, from)));
    let pairs = pairs.map(|(one, other)| [one, other].map(|it| groups.leaders[it.index()]));
    let pairs = pairs
        .filter(|[one, other]| one != other)
        .flat_map(|[one, other]| [(one, other), (other, one)]);
    let partners = Lists::new(nodes.len(), &pairs.collect::<Vec<_>>());

    let leaders = (0..nodes.len()).filter(|&node| graph.is_node[node] && leader(node) == node);
    let mut colours = vec![None; nodes.len()];
    for node in simplify(leaders.collect(), &nodes, &groups).into_iter().rev() {
        colours[node] =
            Some(choose(node, &nodes, &groups.neighbours[node], &partners[node], &colours));
    }
    (0..nodes.len()).map(|value| colours[leader(value)]).collect()
}

/// The order in which the nodes are set aside.
fn simplify(mut candidates: Vec<usize>, nodes: &[Node], groups: &Groups) -> Vec<usize> {
    let degree = |node: usize| groups.neighbours[node].len() + nodes[node].forbidden.count();
    let mut degrees: Vec<usize> = (0..nodes.len()).map(degree).collect();
    let cost = |node: usize| nodes[node].weight / (1 + groups.neighbours[node].len()) as f32;
    candidates.sort_by(|&one, &other| cost(one).total_cmp(&cost(other)));
    // The cheapest go first, so that the dearest have the first choice.
    let mut easy: Vec<usize> =
        candidates.iter().rev().copied().filter(|&it| degrees[it] < ALLOCATED.len()).collect();
    let (mut order, mut is_gone) = (Vec::with_capacity(candidates.len()), vec![false; nodes.len()]);
    let mut cheapest = candidates.into_iter();
    while let Some(node) = easy.pop().or_else(|| cheapest.next()) {
        if std::mem::replace(&mut is_gone[node], true) {
            continue;
        }
        order.push(node);
        for &neighbour in &groups.neighbours[node] {
            degrees[neighbour as usize] -= 1;
            if degrees[neighbour as usize] == ALLOCATED.len() - 1 {
                easy.push(neighbour as usize);
            }
        }
    }
    order
}

fn choose(
    node: usize,
    nodes: &[Node],
    neighbours: &[u32],
    partners: &[u32],
    colours: &[Option<Colour>],
) -> Colour {
    let wanted = |node: u32| nodes[node as usize].wanted.map(|(_, register)| register);
    let (mut taken, mut coveted, mut slots) =
        (nodes[node].forbidden, RegisterSet::default(), Vec::new());
    for &neighbour in neighbours {
        match colours[neighbour as usize] {
            Some(Colour::Register(register)) => taken.insert(register),
            Some(Colour::Spill(slot)) => slots.push(slot),
            None => wanted(neighbour).into_iter().for_each(|register| coveted.insert(register)),
        }
    }
    let of_partner = |&partner: &u32| match colours[partner as usize] {
        Some(Colour::Register(register)) => Some(register),
        _ => wanted(partner),
    };
    let cheap =
        ALLOCATED.into_iter().filter(|&it| CALLER_SAVED.contains(it) && !coveted.contains(it));
    let mut choices = wanted(node as u32)
        .into_iter()
        .chain(partners.iter().filter_map(of_partner))
        .chain(cheap)
        .chain(ALLOCATED);
    choices.find(|&register| !taken.contains(register)).map(Colour::Register).unwrap_or_else(|| {
        slots.sort_unstable();
        slots.dedup();
        Colour::Spill((0..).zip(&slots).take_while(|(free, slot)| free == *slot).count() as u32)
    })
}
