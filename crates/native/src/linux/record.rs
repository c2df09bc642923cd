//! The record of single steps: what each one overwrote, so that it can be taken back.

use std::collections::VecDeque;
use std::ops::Range;

use super::tracee::{Registers, Tracee};

/// Past either of these, the oldest steps go. The bytes are those of memory and of vector units.
const MOST_STEPS: usize = 1 << 17;
const MOST_BYTES: usize = 32 << 20;

/// What no step back can cross.
#[derive(Clone, Copy)]
pub enum Barrier {
    SystemCall,
    FreeRun,
    Signal,
    Scatter,
    Full,
}

impl Barrier {
    pub fn sentence(self) -> &'static str {
        match self {
            Barrier::SystemCall => "A system call cannot be undone.",
            Barrier::FreeRun => {
                "The program ran at full speed, and only single steps are recorded."
            }
            Barrier::Signal => "The delivery of a signal cannot be undone.",
            Barrier::Scatter => "A scatter instruction cannot be undone.",
            Barrier::Full => "Earlier steps have made room for later ones.",
        }
    }
}

/// The state before a step, as far as that step or the user has changed it since.
pub struct Before {
    registers: Registers,
    vectors: Option<Vec<u8>>,
    /// In the order of the writes.
    memory: Vec<(u64, Vec<u8>)>,
}

impl Before {
    pub fn new(registers: Registers) -> Before {
        Before { registers, vectors: None, memory: Vec::new() }
    }

    pub fn keep_vectors(&mut self, tracee: &Tracee) {
        self.vectors.get_or_insert_with(|| tracee.vectors());
    }

    /// Where there is no memory yet, as below the stack, there will be zeros.
    pub fn keep_memory(&mut self, addresses: &Range<u64>, tracee: &Tracee) {
        let mut bytes = vec![0; (addresses.end - addresses.start) as usize];
        tracee.read(addresses.start, &mut bytes);
        self.memory.reserve_exact(1);
        self.memory.push((addresses.start, bytes));
    }

    pub fn bring_back(&self, tracee: &Tracee) {
        self.memory.iter().rev().for_each(|(address, bytes)| tracee.write(*address, bytes));
        self.vectors.iter().for_each(|bytes| tracee.set_vectors(bytes));
        tracee.set_registers(&self.registers);
    }

    fn size(&self) -> usize {
        let blocks = self.memory.iter().map(|write| &write.1).chain(&self.vectors);
        blocks.map(Vec::len).sum()
    }
}

#[derive(Default)]
pub struct Record {
    steps: VecDeque<Before>,
    size: usize,
    /// That of the step that is under way, unless it has crossed a barrier.
    pub pending: Option<Before>,
    pub barrier: Option<Barrier>,
}

impl Record {
    /// Forgets all that lies behind it.
    pub fn cross(&mut self, barrier: Barrier) {
        *self = Record { barrier: Some(barrier), ..Record::default() };
    }

    pub fn push(&mut self, before: Before) {
        self.size += before.size();
        while (self.size > MOST_BYTES || self.steps.len() == MOST_STEPS)
            && let Some(oldest) = self.steps.pop_front()
        {
            (self.size, self.barrier) = (self.size - oldest.size(), Some(Barrier::Full));
        }
        self.steps.push_back(before);
    }

    pub fn pop(&mut self) -> Option<Before> {
        self.steps.pop_back().inspect(|last| self.size -= last.size())
    }

    /// Makes a change from outside part of the last step, so that it is undone with that.
    pub fn amend(&mut self, keep: impl FnOnce(&mut Before)) {
        if let Some(mut last) = self.pop() {
            keep(&mut last);
            self.push(last);
        }
    }
}
