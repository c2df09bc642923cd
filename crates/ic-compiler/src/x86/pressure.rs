//! Keeps allocation linear in the size of a method. Liveness and interference cost as much as there
//! are values live at once, and all but 13 of those will be spilled anyway. So where there may be
//! very many, the least used stay in the frame from the start.

use crate::ir::{Function, Loops, Value};

const MOST_LIVE: usize = 48;
/// In a method of more values than anybody writes by hand, the choice is narrower.
const HUGE: usize = 20_000;
const MOST_LIVE_IF_HUGE: usize = 20;

/// What it would cost to keep each value in memory: its definition and its uses, by their frequency.
pub fn weights(function: &Function, loops: &Loops) -> Vec<f32> {
    let mut weights = vec![0.0; function.values.len()];
    for (id, block) in function.blocks.iter().enumerate() {
        let frequency = loops.frequency(id);
        block.defined().chain(block.used()).for_each(|value| weights[value.index()] += frequency);
    }
    weights
}

/// Whether each value stays in the frame.
pub fn residents(function: &Function, loops: &Loops, weights: &[f32]) -> Vec<bool> {
    let mut is_resident = vec![false; function.values.len()];
    let most_live = if function.values.len() > HUGE { MOST_LIVE_IF_HUGE } else { MOST_LIVE };
    if function.values.len() <= most_live {
        return is_resident;
    }
    let (starts, ends) = intervals(function, loops);
    let mut live: Vec<Value> = Vec::new();
    for (start, value) in starts {
        if live.len() == most_live {
            live.retain(|other| ends[other.index()] > start);
        }
        live.push(value);
        if live.len() > most_live {
            // Of equal weights, the one that would stay longest.
            let worth =
                |at: &usize| (weights[live[*at].index()], usize::MAX - ends[live[*at].index()]);
            let least = (0..live.len())
                .reduce(|one, other| if worth(&other) < worth(&one) { other } else { one });
            is_resident[live.swap_remove(least.unwrap_or(0)).index()] = true;
        }
    }
    is_resident
}

/// Each value after its position in the code, in order, and the last position where each may be live.
fn intervals(function: &Function, loops: &Loops) -> (Vec<(usize, Value)>, Vec<usize>) {
    let mut position = 0;
    let block_ends: Vec<usize> = (function.blocks.iter())
        .map(|block| {
            position += block.instructions.len() + 2;
            position - 1
        })
        .collect();
    let (homes, mut starts, mut ends) =
        (function.homes(), Vec::new(), vec![0; function.values.len()]);
    for (id, block) in function.blocks.iter().enumerate() {
        let first = block_ends[id] - block.instructions.len() - 1;
        starts.extend(block.parameters.iter().map(|&value| (first, value)));
        let instructions = block.instructions.iter().map(|it| (&it.operands[..], it.result));
        for (position, (operands, result)) in
            (first + 1..).zip(instructions.chain([(block.end.operands(), None)]))
        {
            for value in operands.iter().filter_map(|operand| operand.value()) {
                // What comes from outside a loop is needed all the way round it.
                let crossed =
                    loops.around(id).take_while(|&header| homes[value.index()] < header).last();
                let end = crossed
                    .and_then(|header| loops.ends[header])
                    .map_or(position, |last| block_ends[last]);
                ends[value.index()] = ends[value.index()].max(end);
            }
            starts.extend(result.map(|value| (position, value)));
        }
    }
    (starts, ends)
}
