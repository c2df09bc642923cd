//! Moves, alone and several at once.

use foldhash::HashMap;

use super::Emitter;
use crate::x86::code::Argument;
use crate::x86::registers::{CALLEE_SAVED, RAX, SPARE, Width};

impl Emitter<'_> {
    pub(super) fn copy(&mut self, from: Argument, to: Argument) {
        match (from, to) {
            _ if from == to => {}
            (Argument::Memory(_), Argument::Memory(_)) => {
                self.plain("movl", &[from, SPARE.into()]);
                self.plain("movl", &[SPARE.into(), to]);
            }
            // A callee will push it. On AMD's processors, calls were a sixth quicker after a whole move.
            (Argument::Register(source, _), Argument::Register(target, _))
                if source != RAX && CALLEE_SAVED.contains(target) =>
            {
                self.plain("movq", &[from, to].map(|it| it.with_width(Width::Quad)));
            }
            _ => self.plain("movl", &[from, to]),
        }
    }

    /// Moves as if all were read before any is written. A place is written once nothing more is to
    /// be read from it. What is left then is cycles, and `%eax` breaks each.
    pub(super) fn copy_all(&mut self, mut moves: Vec<(Argument, Argument)>) {
        moves.retain(|(from, to)| from != to);
        if let [] | [_] = moves[..] {
            return moves.into_iter().for_each(|(from, to)| self.copy(from, to));
        }
        let mut readers: HashMap<Argument, usize> = HashMap::default();
        moves.iter().for_each(|&(from, _)| *readers.entry(from).or_default() += 1);
        let mut sources: HashMap<Argument, Argument> =
            moves.iter().map(|&(from, to)| (to, from)).collect();
        for &(_, mut to) in &moves {
            while readers.get(&to).is_none_or(|&count| count == 0)
                && let Some(from) = sources.remove(&to)
            {
                self.copy(from, to);
                readers.entry(from).and_modify(|count| *count -= 1);
                to = from;
            }
        }
        for &(_, first) in &moves {
            if sources.contains_key(&first) {
                self.copy(first, RAX.into());
                let mut to = first;
                while let Some(from) = sources.remove(&to) {
                    self.copy(if from == first { RAX.into() } else { from }, to);
                    to = from;
                }
            }
        }
    }
}
