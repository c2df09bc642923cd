//! What the debugger and the trace ask about an instruction.

use tenon_machine::{Cells, DeviceError, Devices, Incident, Instruction, Role, SourceMap};

use super::Simulator;
use crate::Int;
use crate::decode::{Decoded, Decoder, Spelling, spell};
use crate::int::ones;
use crate::partial::graph::Graph;
use crate::semantics::{COUNTER, Effect, lower};

/// How many cells the message for an unknown instruction shows.
const CELLS_SHOWN: u64 = 4;
/// How many addresses' instructions are remembered for the debugger.
const MAX_DESCRIBED: usize = 1 << 16;

impl Simulator {
    pub(super) fn text(&self, address: u64, map: &SourceMap) -> Option<String> {
        let running = self.decode(address);
        // An alias such as `ret` reads better than the rule that runs.
        let decoded = self.any_rule(address, running.as_ref().map(|it| it.1));
        let decoded = decoded.or(running.map(|it| it.0))?;
        let label = &mut |target: &Int| Some(map.name_at(0, target.to_u64()?)?.into_owned());
        Some(spell(&self.program, &decoded, Spelling::Usual, label))
    }

    /// The best match among all the rules, be they with semantics or not.
    fn any_rule(&self, address: u64, length: Option<u64>) -> Option<Decoded> {
        let all = || Decoder::new(&self.program, self.program.rules.instructions()).0;
        let (decoder, unit) = (self.full_decoder.get_or_init(all), u64::from(self.unit));
        let longest = || decoder.sizes().map(|it| u64::from(it.1).div_ceil(unit)).max();
        let (bits, address) = (self.fetch(address, length.or_else(longest)?), address.into());
        let mut matches = decoder.matches(&bits, (0, bits.length), &address);
        Some(matches.find(|it| length.is_none() || u64::from(it.size) == bits.length)?.decoded)
    }

    #[cold]
    pub(super) fn no_instruction(&self) -> Incident {
        if let Some(decoded) = self.any_rule(self.counter, None) {
            let text = spell(&self.program, &decoded, Spelling::Usual, &mut |_| None);
            let incident = Incident::new(self.counter, format!("`{text}` has no semantics"));
            let cause = Some(self.program.rules[decoded.rule].span);
            return Incident { cause, ..incident }
                .help("a `;>` comment after its rule gives it some");
        }
        let digits = self.unit.div_ceil(4) as usize;
        let cells = self.cells(self.counter, self.longest.min(CELLS_SHOWN));
        let cells: Vec<_> = cells.map(|it| format!("{:0digits$x}", self.memory.read(it))).collect();
        Incident::new(self.counter, format!("no instruction starts with {}", cells.join(" ")))
    }

    /// `next` and `finish` ask at every step, and decoding costs far more than running.
    pub(super) fn describe(&self, address: u64) -> Option<Instruction> {
        let (bits, mut described) =
            (self.fetch(address, self.longest), self.described.borrow_mut());
        if let Some(known) = described.get(&address).filter(|known| known.0 == bits) {
            return Some(known.1);
        }
        let (decoded, length, _) = self.decode(address)?;
        let instruction = Instruction { length, role: self.role(&decoded, address, length) };
        if described.len() == MAX_DESCRIBED {
            described.clear();
        }
        described.insert(address, (bits, instruction));
        Some(instruction)
    }

    /// A call is a jump that also stores its own address or the next one, or a part of that.
    fn role(&self, decoded: &Decoded, address: u64, length: u64) -> Role {
        let lowered = lower(&self.program, &self.semantics, decoded, (address, length));
        let (graph, mut effects) = (&lowered.graph, Vec::new());
        flatten(&lowered.effects, &mut effects);
        let is_link = |value: &Int| {
            let (address, next) = (Int::from(address), Int::from(lowered.next));
            let links = [&next - &1i64.into(), next, address];
            links.iter().any(|link| [8, 64].iter().any(|&bits| (link & &ones(bits)) == *value))
        };
        let links = |effect: &&Effect| stored(effect, graph).is_some_and(is_link);
        let mut targets = effects.iter().filter_map(|effect| match **effect {
            Effect::Jump(target) => Some(target),
            _ => None,
        });
        match targets.clone().next() {
            Some(_) if lowered.reads_counter && effects.iter().any(links) => Role::Call,
            _ if targets.any(|target| graph.known(target).is_none()) => Role::ComputedJump,
            _ => Role::Plain,
        }
    }

    /// Runs the next instruction and takes it back, to see which cells it writes.
    pub(super) fn try_next(&mut self) -> Option<Cells> {
        self.make_room();
        let compiled = self.compiled(self.counter)?;
        let (before, registers) =
            ((self.counter, self.steps, self.status), self.registers().to_vec());
        self.execute::<true>(compiled.ops.start, 1, &mut Nowhere);
        (self.counter, self.steps, self.status) = before;
        self.registers().copy_from_slice(&registers);
        let journal = std::mem::take(&mut self.touched).journal;
        journal.iter().rev().for_each(|&(cell, old)| _ = self.memory.write(cell, old));
        // Of several, the first is shown, with as many of its neighbours as make one number.
        let is_written = |cell: &u64| journal.iter().any(|entry| entry.0 == *cell);
        let (first, _) = *journal.first()?;
        let (space, address) = self.memory.address(first);
        let about = &self.description.spaces[space];
        let below = (first - address..first).rev().take_while(is_written).count() as u64;
        let above = (first..first - address + about.size).take_while(is_written).count() as u64;
        let count = (below + above).min(u64::from(64 / about.cell_bits)) as u32;
        Some(Cells { space, address: address - below, count })
    }
}

fn flatten<'a>(effects: &'a [Effect], all: &mut Vec<&'a Effect>) {
    for effect in effects {
        match effect {
            Effect::If(_, then, otherwise) => {
                [then, otherwise].iter().for_each(|it| flatten(it, all))
            }
            _ => all.push(effect),
        }
    }
}

/// The constant that an effect stores anywhere but in `pc`.
fn stored<'a>(effect: &Effect, graph: &'a Graph) -> Option<&'a Int> {
    match *effect {
        Effect::Set(COUNTER, _) => None,
        Effect::Set(_, value) | Effect::Put { value, .. } => graph.known(value),
        _ => None,
    }
}

/// Devices that give nothing, and take anything.
struct Nowhere;

impl Devices for Nowhere {
    fn read(&mut self, _: u8) -> Result<Option<u8>, DeviceError> {
        Ok(None)
    }

    fn write(&mut self, _: u8, _: u8) -> Result<(), DeviceError> {
        Ok(())
    }

    fn flush(&mut self) -> Result<(), DeviceError> {
        Ok(())
    }
}
