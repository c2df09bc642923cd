//! The interpreter, which is the reference for the compiler and runs on any host.
//!
//! A program is translated to instructions on the registers of a frame. Every value is one word of
//! 32 bits, and frames lie in a vector, so recursion takes none of the host's stack.

mod execute;
mod heap;
mod instruction;
mod library;
mod translate;

use std::io::{self, BufReader, Read, Write};

use crate::{Element, Fault};
use execute::Pause;
use heap::{Heap, Shape, array_words};
use instruction::{CALLER_BASE, HEADER, Instruction, RETURN_ADDRESS, Register, Root, Site};

const MAX_STACK_WORDS: usize = (256 << 20) / 4;

/// A program that is ready to be interpreted.
pub struct Bytecode {
    /// It starts with the call of `main`.
    code: Vec<Instruction>,
    /// One for each instruction.
    sites: Vec<Site>,
    roots: Vec<Root>,
    /// For each class, its number and then the address of the method in each slot. The first word of
    /// an object is the index of its class's part.
    tables: Vec<u32>,
    shapes: Vec<Shape>,
    /// The heap, with only the string literals in it.
    literals: Heap,
    largest_frame: usize,
}

/// What a running program has to do with the world.
pub struct Process<'a> {
    pub arguments: &'a [String],
    pub input: &'a mut dyn Read,
    /// It is flushed before each wait for input, and at the end.
    pub output: &'a mut dyn Write,
    /// Collect garbage at every allocation, to test the collector.
    pub collects_always: bool,
}

#[derive(Debug)]
pub enum Ending {
    Exit(u8),
    /// With the line.
    Fault(Fault, u32),
    Unreadable(io::Error),
    Unwritable(io::Error),
}

struct Machine<'a> {
    program: &'a Bytecode,
    /// The instruction that runs next, or that has paused.
    address: usize,
    stack: Vec<i32>,
    /// Where the registers of the current method start.
    base: usize,
    heap: Heap,
    input: BufReader<&'a mut dyn Read>,
    output: &'a mut dyn Write,
    collects_always: bool,
    started: std::time::Instant,
    random: fastrand::Rng,
}

impl Bytecode {
    pub fn run(&self, process: Process) -> Ending {
        let mut machine = Machine {
            program: self,
            address: 0,
            stack: vec![0; 2 * self.largest_frame],
            base: 0,
            heap: self.literals.clone(),
            input: BufReader::new(process.input),
            output: process.output,
            collects_always: process.collects_always,
            started: std::time::Instant::now(),
            random: fastrand::Rng::new(),
        };
        let Err(ending) = machine.run(process.arguments);
        match (machine.output.flush(), ending) {
            (Err(error), Ending::Exit(_)) => Ending::Unwritable(error),
            (_, ending) => ending,
        }
    }
}

impl Machine<'_> {
    fn run(&mut self, arguments: &[String]) -> Result<std::convert::Infallible, Ending> {
        self.pass_arguments(arguments)?;
        loop {
            match self.execute() {
                Pause::Fault(fault) => return Err(self.fault(fault)),
                Pause::NeedsHeap(words) => self.reserve(words)?,
                Pause::NeedsStack(base) => self.grow_stack(base)?,
                Pause::Concatenate { to, left, right } => {
                    *self.register(to) = self.concatenate(left, right)?;
                    self.address += 1;
                }
                Pause::Library { to, method, arguments } => {
                    *self.register(to) = self.call_library(method, arguments)?;
                    self.address += 1;
                }
            }
        }
    }

    /// Leaves the array in the first register, which the call of `main` takes it from.
    fn pass_arguments(&mut self, arguments: &[String]) -> Result<(), Ending> {
        let strings = arguments.iter().map(|argument| array_words(Element::Byte, argument.len()));
        self.reserve(strings.sum::<usize>() + array_words(Element::Reference, arguments.len()))?;
        let array = self.heap.new_array(Element::Reference, arguments.len());
        for (index, argument) in arguments.iter().enumerate() {
            let string = self.heap.new_string(argument.as_bytes());
            self.heap.elements_mut(array)[index] = string.to_ne_bytes();
        }
        *self.register(0) = array;
        Ok(())
    }

    fn register(&mut self, register: Register) -> &mut i32 {
        &mut self.stack[self.base + register as usize]
    }

    fn fault(&self, fault: Fault) -> Ending {
        Ending::Fault(fault, self.program.sites[self.address].line)
    }

    /// Makes room for a frame at `base`.
    fn grow_stack(&mut self, base: usize) -> Result<(), Ending> {
        let length = (2 * base).min(MAX_STACK_WORDS) + self.program.largest_frame;
        if base > MAX_STACK_WORDS
            || self.stack.try_reserve_exact(length - self.stack.len()).is_err()
        {
            return Err(self.fault(Fault::StackOverflow));
        }
        self.stack.resize(length, 0);
        Ok(())
    }

    /// Makes room for `words`. That may move every object, so registers must be read again after it.
    fn reserve(&mut self, words: usize) -> Result<(), Ending> {
        if self.heap.has_room(words) {
            return Ok(());
        }
        let (program, stack) = (self.program, &mut self.stack);
        let roots = |visit: &mut dyn FnMut(&mut i32)| {
            let (mut address, mut base) = (self.address, self.base);
            loop {
                for register in instruction::registers(&program.roots, program.sites[address].roots)
                {
                    visit(&mut stack[base + register as usize]);
                }
                let Some(header) = base.checked_sub(HEADER) else { break };
                address = stack[header + RETURN_ADDRESS] as usize - 1;
                base = stack[header + CALLER_BASE] as usize;
            }
        };
        self.heap.collect(&program.tables, &program.shapes, roots);
        let spare = if self.collects_always { 0 } else { self.heap.usual_spare(self.base) };
        if self.heap.make_room(words, spare) { Ok(()) } else { Err(self.fault(Fault::OutOfMemory)) }
    }
}
