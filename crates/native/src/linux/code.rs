//! What the debugger has to know of one instruction, from iced-x86.

use std::collections::HashSet;
use std::ops::Range;

use iced_x86::{
    Code, CpuidFeature, Decoder, DecoderOptions, FlowControl, Instruction, InstructionInfoFactory,
    Mnemonic, OpAccess, OpKind, SymbolResolver, SymbolResult,
};
use tenon_machine::{Role, SourceMap};
use tenon_x86_text::Syntax;

use super::registers::in_address;
use super::tracee::{MOST_XSAVE_BYTES, Registers, Tracee};

const LONGEST: usize = 15;
/// How many instructions are searched for the ways out of a routine.
const MOST_SEARCHED: usize = 1000;

pub fn decode(tracee: &Tracee, address: u64, is_32_bit: bool) -> Option<Instruction> {
    let (mut bytes, bits) = ([0; LONGEST], if is_32_bit { 32 } else { 64 });
    let size = tracee.read(address, &mut bytes);
    let found = Decoder::with_ip(bits, &bytes[..size], address, DecoderOptions::NONE).decode();
    (!found.is_invalid()).then_some(found)
}

pub fn role(instruction: &Instruction) -> Role {
    match instruction.flow_control() {
        _ if is_system_call(instruction) => Role::Plain,
        // This is how 32-bit code learns its own address. It never returns.
        FlowControl::Call if instruction.near_branch_target() == instruction.next_ip() => {
            Role::Plain
        }
        FlowControl::Call | FlowControl::IndirectCall => Role::Call,
        FlowControl::Return => Role::Return,
        FlowControl::IndirectBranch => Role::ComputedJump,
        _ => Role::Plain,
    }
}

/// The first instructions, on each path from `start`, that do more than go on or jump to a known
/// address. A path that has grown too long ends where it is.
pub fn ways_out(start: u64, decode: impl Fn(u64) -> Option<Instruction>) -> Vec<u64> {
    let (mut ways, mut seen, mut paths) = (Vec::new(), HashSet::new(), vec![start]);
    while let Some(address) = paths.pop() {
        if !seen.insert(address) {
            continue;
        }
        let found = decode(address).filter(|_| seen.len() < MOST_SEARCHED).unwrap_or_default();
        let (next, target) = (found.next_ip(), found.near_branch_target());
        match found.flow_control() {
            FlowControl::Next => paths.push(next),
            FlowControl::ConditionalBranch => paths.extend([next, target]),
            FlowControl::UnconditionalBranch if target != 0 => paths.push(target),
            _ => ways.push(address),
        }
    }
    ways
}

pub fn is_system_call(instruction: &Instruction) -> bool {
    matches!(instruction.code(), Code::Syscall | Code::Sysenter)
        || instruction.code() == Code::Int_imm8 && instruction.immediate8() == 0x80
}

/// Whether a step does only one turn of it.
pub fn repeats(instruction: &Instruction) -> bool {
    instruction.is_string_instruction()
        && (instruction.has_rep_prefix() || instruction.has_repne_prefix())
}

pub fn pushes_flags(instruction: &Instruction) -> bool {
    matches!(instruction.mnemonic(), Mnemonic::Pushf | Mnemonic::Pushfd | Mnemonic::Pushfq)
}

/// Whether it is sure to leave the floating-point and vector units alone.
pub fn is_integer(instruction: &Instruction) -> bool {
    use CpuidFeature::*;
    instruction.cpuid_features().iter().all(|feature| {
        matches!(feature, INTEL8086 | INTEL186 | INTEL386 | INTEL486 | X64 | CMOV | MULTIBYTENOP)
    })
}

/// All the memory that one step may write. Nothing, if that cannot be told, as for a scatter.
pub fn stores(instruction: &Instruction, registers: &Registers) -> Option<Vec<Range<u64>>> {
    let value = |register| in_address(register, *registers);
    let (mut factory, mut stores) = (InstructionInfoFactory::new(), Vec::new());
    for memory in factory.info(instruction).used_memory() {
        if matches!(memory.access(), OpAccess::Read | OpAccess::CondRead | OpAccess::NoMemAccess) {
            continue;
        }
        let mut address = memory.virtual_address(0, |register, _, _| value(register))?;
        let size = match memory.memory_size().size() {
            0 if instruction.is_string_instruction() => instruction.memory_size().size(),
            0 => MOST_XSAVE_BYTES,
            size => size,
        };
        // The number of a bit, in a register, reaches beyond the operand in both directions.
        if matches!(instruction.mnemonic(), Mnemonic::Bts | Mnemonic::Btr | Mnemonic::Btc)
            && instruction.op1_kind() == OpKind::Register
        {
            let unused = 64 - 8 * size;
            let bit = (value(instruction.op1_register())? << unused) as i64 >> unused;
            address = address.wrapping_add_signed(bit >> 3 & -(size as i64));
        }
        stores.push(address..address.saturating_add(size as u64));
    }
    Some(stores)
}

pub fn text(instruction: &Instruction, syntax: Syntax, map: &SourceMap) -> String {
    let operands = 0..instruction.op_count();
    let numbers = operands.filter_map(|operand| instruction.try_immediate(operand).ok());
    let numbers =
        numbers.chain([instruction.near_branch_target(), instruction.memory_displacement64()]);
    let names = numbers.filter_map(|number| Some((number, map.name_at(0, number)?.into_owned())));
    let names: Option<Box<dyn SymbolResolver>> = Some(Box::new(Names(names.collect())));
    let mut formatter = tenon_x86_text::formatter(syntax, names);
    let options = formatter.options_mut();
    options.set_show_branch_size(false);
    options.set_branch_leading_zeros(false);
    options.set_signed_immediate_operands(true);
    let mut text = String::new();
    formatter.format(instruction, &mut text);
    text
}

struct Names(Vec<(u64, String)>);

impl SymbolResolver for Names {
    fn symbol(
        &mut self,
        _: &Instruction,
        _: u32,
        _: Option<u32>,
        address: u64,
        _: u32,
    ) -> Option<SymbolResult<'_>> {
        let (_, name) = self.0.iter().find(|known| known.0 == address)?;
        Some(SymbolResult::with_str(address, name))
    }
}
