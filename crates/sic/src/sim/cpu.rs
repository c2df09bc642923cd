//! What each instruction does.

use std::ops::Range;

use tenon_machine::{DeviceError, Devices};
use tenon_object::FloatEncoding;

use super::decode::{Mode, Op};
use super::fault::Fault;
use super::memory::Memory;
use crate::Model;
use crate::float::{self, SPARE_BITS};
use crate::table::Action;
use crate::table::condition::{EQUAL, GREATER, LESS};
use crate::table::register::{A, F, L, PC, SW, X};

/// Where the first RSUB returns to. Going there ends the run.
pub(super) const EXIT: u32 = 0xFF_FFFF;

pub(super) const STATUS_LESS: i32 = 0x40;
pub(super) const STATUS_GREATER: i32 = 0x80;

pub(super) struct Cpu {
    /// By number, each with its sign extended. F, PC and SW are here only while an instruction of
    /// format 2 names them.
    pub registers: [i32; 16],
    /// F's 48 bits, at the top. SicTools keeps a whole double there, and its results depend on it.
    pub float: u64,
    pub condition: u8,
    pub memory: Memory,
    pub model: Model,
    memory_size: u32,
    pub encoding: FloatEncoding,
    /// Why the last instruction gave [`Flow::Interrupt`].
    pub interruption: Option<Interruption>,
}

/// Where control goes after an instruction.
#[derive(Clone, Copy)]
pub(super) enum Flow {
    Next,
    /// To an address in memory, and not that of the jump itself.
    Jump(u32),
    Interrupt,
}

pub(super) enum Interruption {
    /// The instruction has run, and its jump to this address ends the program.
    Halt(u32),
    /// The instruction has run, and has written these addresses, which hold decoded code or are watched.
    WroteMarked(Range<u32>),
    /// The instruction has changed nothing.
    Fault(Fault),
    Device(DeviceError),
}

/// The details are in [`Cpu::interruption`], so that results stay small on the hot path.
struct Interrupted;

type Outcome<T> = Result<T, Interrupted>;

/// The low 24 bits, with their sign extended.
#[inline(always)]
pub(super) fn wrap(value: i32) -> i32 {
    value << 8 >> 8
}

impl Cpu {
    pub fn new(model: Model, encoding: FloatEncoding) -> Cpu {
        let mut registers = [0; 16];
        registers[usize::from(L)] = wrap(EXIT as i32);
        Cpu {
            registers,
            float: 0,
            condition: EQUAL,
            memory: Memory::new(),
            model,
            memory_size: model.memory() as u32,
            encoding,
            interruption: None,
        }
    }

    /// All the memory that the model has.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.memory.bytes()[..self.memory_size as usize]
    }

    #[inline(always)]
    pub fn execute(&mut self, op: &Op, devices: &mut dyn Devices) -> Flow {
        self.perform(op, devices).unwrap_or(Flow::Interrupt)
    }

    #[inline(always)]
    fn perform(&mut self, op: &Op, devices: &mut dyn Devices) -> Outcome<Flow> {
        match op.action {
            Action::Load(register) => *self.register(register) = self.word(op)?,
            Action::LoadByte => {
                let byte = self.byte(op)?;
                self.set_low_byte(byte);
            }
            Action::Store(register) => self.store_word(op, self.get(register))?,
            Action::StoreByte => self.store(op, [self.get(A) as u8])?,
            Action::StoreStatus => self.store_word(op, self.status())?,
            Action::Add => self.accumulate(op, i32::wrapping_add)?,
            Action::Subtract => self.accumulate(op, i32::wrapping_sub)?,
            Action::Multiply => self.accumulate(op, i32::wrapping_mul)?,
            Action::And => self.accumulate(op, |a, b| a & b)?,
            Action::Or => self.accumulate(op, |a, b| a | b)?,
            Action::Divide => {
                let divisor = self.word(op)?;
                self.divide(A, divisor)?;
            }
            Action::Compare => {
                let operand = self.word(op)?;
                return Ok(self.compare(op, self.get(A), operand));
            }
            Action::Count => {
                let limit = self.word(op)?;
                let count = self.count();
                return Ok(self.compare(op, count, limit));
            }
            Action::Jump(conditions) if conditions & self.condition == 0 => {}
            Action::Jump(_) => {
                let target = self.effective_address(op)?;
                return self.jump(op, target);
            }
            Action::Call => return self.call(op),
            Action::Return => return self.jump(op, self.get(L)),
            Action::AddRegister => self.combine(op, i32::wrapping_add),
            Action::SubtractRegister => self.combine(op, i32::wrapping_sub),
            Action::MultiplyRegister => self.combine(op, i32::wrapping_mul),
            Action::DivideRegister => self.divide(op.second, self.get(op.first))?,
            Action::Move => *self.register(op.second) = self.get(op.first),
            Action::Clear => *self.register(op.first) = 0,
            Action::CompareRegisters => {
                return Ok(self.compare(op, self.get(op.first), self.get(op.second)));
            }
            Action::CountToRegister => {
                let count = self.count();
                return Ok(self.compare(op, count, self.get(op.first)));
            }
            Action::RotateLeft => {
                let (bits, count) = (self.get(op.first) & 0xFF_FFFF, op.second + 1);
                *self.register(op.first) = wrap(bits << count | bits >> (24 - count));
            }
            Action::ShiftRight => *self.register(op.first) >>= op.second + 1,
            Action::TestDevice => {
                self.device(op)?;
                self.condition = LESS;
            }
            Action::ReadDevice => self.read_device(op, devices)?,
            Action::WriteDevice => self.write_device(op, devices)?,
            Action::LoadFloat => self.load_float(op)?,
            Action::StoreFloat => {
                let [bytes @ .., _, _] = self.float.to_be_bytes();
                self.store(op, bytes)?;
            }
            Action::AddFloat => self.calculate(op, |a, b| a + b)?,
            Action::SubtractFloat => self.calculate(op, |a, b| a - b)?,
            Action::MultiplyFloat => self.calculate(op, |a, b| a * b)?,
            Action::DivideFloat => match self.real_operand(op)? {
                0.0 => return self.fault(Fault::DivisionByZero),
                divisor => self.set_real(self.real() / divisor)?,
            },
            Action::CompareFloat => {
                let operand = self.real_operand(op)?;
                return Ok(self.compare(op, self.real(), operand));
            }
            Action::Float => self.set_real(self.get(A).into())?,
            Action::Fix => *self.register(A) = wrap(self.real() as i32),
            Action::Normalize => self.set_real(self.real())?,
            Action::Supervise => unreachable!("decoding refuses it"),
        }
        Ok(Flow::Next)
    }

    /// Runs an instruction of format 2 that names F, PC or SW, and so copies them in and out.
    #[cold]
    pub fn execute_special(&mut self, op: &Op, devices: &mut dyn Devices) -> Flow {
        *self.register(F) = wrap(self.real() as i32);
        *self.register(PC) = op.next() as i32;
        *self.register(SW) = self.status();
        let flow = self.execute(op, devices);
        let written = match (flow, op.written_register()) {
            (Flow::Next, Some(F)) => self.set_real(self.get(F).into()).map(|()| flow),
            (Flow::Next, Some(PC)) => self.jump(op, self.get(PC)),
            (Flow::Next, Some(SW)) => {
                self.set_status(self.get(SW));
                Ok(flow)
            }
            _ => Ok(flow),
        };
        written.unwrap_or(Flow::Interrupt)
    }

    #[cold]
    #[inline(never)]
    fn interrupt(&mut self, interruption: Interruption) -> Interrupted {
        self.interruption = Some(interruption);
        Interrupted
    }

    #[inline(always)]
    fn fault<T>(&mut self, fault: Fault) -> Outcome<T> {
        Err(self.interrupt(Interruption::Fault(fault)))
    }
}

/// Registers.
impl Cpu {
    #[inline(always)]
    fn get(&self, number: u8) -> i32 {
        self.registers[usize::from(number & 15)]
    }

    #[inline(always)]
    fn register(&mut self, number: u8) -> &mut i32 {
        &mut self.registers[usize::from(number & 15)]
    }

    #[inline(always)]
    fn set_low_byte(&mut self, byte: u8) {
        *self.register(A) = self.get(A) & !0xFF | i32::from(byte);
    }

    pub fn status(&self) -> i32 {
        match self.condition {
            LESS => STATUS_LESS,
            GREATER => STATUS_GREATER,
            _ => 0,
        }
    }

    pub fn set_status(&mut self, status: i32) {
        self.condition = match status & (STATUS_LESS | STATUS_GREATER) {
            0 => EQUAL,
            STATUS_GREATER => GREATER,
            _ => LESS,
        };
    }

    #[inline(always)]
    fn accumulate(&mut self, op: &Op, apply: impl Fn(i32, i32) -> i32) -> Outcome<()> {
        let operand = self.word(op)?;
        *self.register(A) = wrap(apply(self.get(A), operand));
        Ok(())
    }

    #[inline(always)]
    fn combine(&mut self, op: &Op, apply: impl Fn(i32, i32) -> i32) {
        *self.register(op.second) = wrap(apply(self.get(op.second), self.get(op.first)));
    }

    #[inline(always)]
    fn divide(&mut self, register: u8, divisor: i32) -> Outcome<()> {
        let Some(quotient) = self.get(register).checked_div(divisor) else {
            return self.fault(Fault::DivisionByZero);
        };
        *self.register(register) = wrap(quotient);
        Ok(())
    }

    #[inline(always)]
    fn count(&mut self) -> i32 {
        *self.register(X) = wrap(self.get(X) + 1);
        self.get(X)
    }
}

/// Control.
impl Cpu {
    #[inline(always)]
    fn compare<T: PartialOrd>(&mut self, op: &Op, left: T, right: T) -> Flow {
        self.condition = EQUAL << u8::from(left > right) >> u8::from(left < right);
        if op.jump_on & self.condition == 0 { Flow::Next } else { Flow::Jump(op.jump_target) }
    }

    #[inline(always)]
    fn jump(&mut self, op: &Op, target: i32) -> Outcome<Flow> {
        if (target as u32) < self.memory_size && target as u32 != op.address {
            return Ok(Flow::Jump(target as u32));
        }
        Err(self.interrupt(match target as u32 & EXIT {
            end if end == EXIT || end == op.address => Interruption::Halt(end),
            _ => Interruption::Fault(Fault::JumpTarget(target)),
        }))
    }

    #[inline(always)]
    fn call(&mut self, op: &Op) -> Outcome<Flow> {
        let target = self.effective_address(op)?;
        let flow = self.jump(op, target);
        if flow.is_ok() || matches!(self.interruption, Some(Interruption::Halt(_))) {
            *self.register(L) = op.next() as i32;
        }
        flow
    }
}

/// Operands.
impl Cpu {
    #[inline(always)]
    fn target_address(&self, op: &Op) -> i32 {
        op.value + self.get(op.first) + self.get(op.second)
    }

    /// Where a jump goes or an operand lies.
    #[inline(always)]
    fn effective_address(&mut self, op: &Op) -> Outcome<i32> {
        if op.mode == Mode::Direct {
            return Ok(op.value);
        }
        let target = self.target_address(op);
        if op.mode != Mode::Indirect {
            return Ok(target);
        }
        let pointer = self.inside(target, 3)?;
        Ok(self.memory.word(pointer))
    }

    #[inline(always)]
    fn place(&mut self, op: &Op, width: u32) -> Outcome<u32> {
        if op.mode == Mode::Direct {
            return Ok(op.value as u32);
        }
        let address = self.effective_address(op)?;
        self.inside(address, width)
    }

    /// The bytes that `op` would write if it ran now.
    pub fn store_of(&mut self, op: &Op) -> Option<Range<u32>> {
        let width = match op.action {
            Action::StoreByte => 1,
            Action::Store(_) | Action::StoreStatus => 3,
            Action::StoreFloat => 6,
            _ => return None,
        };
        let address = self.place(op, width).map_err(|_| self.interruption = None).ok()?;
        Some(address..address + width)
    }

    #[inline(always)]
    fn inside(&mut self, address: i32, width: u32) -> Outcome<u32> {
        if address as u32 > self.memory_size - width {
            return self.fault(Fault::Address(address));
        }
        Ok(address as u32)
    }

    #[inline(always)]
    fn immediate(&self, op: &Op) -> Option<i32> {
        match op.mode {
            Mode::Constant => Some(op.value),
            Mode::Immediate => Some(wrap(self.target_address(op))),
            _ => None,
        }
    }

    #[inline(always)]
    fn word(&mut self, op: &Op) -> Outcome<i32> {
        // The two usual modes are tested one by one: a second jump table would cost more.
        if op.mode == Mode::Direct {
            return Ok(self.memory.word(op.value as u32));
        }
        if let Some(value) = self.immediate(op) {
            return Ok(value);
        }
        self.place(op, 3).map(|address| self.memory.word(address))
    }

    #[inline(always)]
    fn byte(&mut self, op: &Op) -> Outcome<u8> {
        match self.immediate(op) {
            Some(value) => Ok(value as u8),
            None => self.place(op, 1).map(|address| self.memory.read::<1>(address)[0]),
        }
    }

    #[inline(always)]
    fn store<const N: usize>(&mut self, op: &Op, bytes: [u8; N]) -> Outcome<()> {
        let address = self.place(op, N as u32)?;
        let wrote_marked = self.memory.write(address, bytes);
        self.after_store(wrote_marked, address..address + N as u32)
    }

    #[inline(always)]
    fn store_word(&mut self, op: &Op, word: i32) -> Outcome<()> {
        let address = self.place(op, 3)?;
        let wrote_marked = self.memory.write_word(address, word);
        self.after_store(wrote_marked, address..address + 3)
    }

    #[inline(always)]
    fn after_store(&mut self, wrote_marked: bool, written: Range<u32>) -> Outcome<()> {
        if wrote_marked {
            return Err(self.interrupt(Interruption::WroteMarked(written)));
        }
        Ok(())
    }
}

/// Devices.
impl Cpu {
    #[inline(always)]
    fn device(&mut self, op: &Op) -> Outcome<u8> {
        match self.immediate(op) {
            Some(number @ (..0 | 256..)) => self.fault(Fault::DeviceNumber(number)),
            _ => self.byte(op),
        }
    }

    #[inline(never)]
    fn read_device(&mut self, op: &Op, devices: &mut dyn Devices) -> Outcome<()> {
        let read = devices.read(self.device(op)?);
        let byte = read.map_err(|error| self.interrupt(Interruption::Device(error)))?;
        self.set_low_byte(byte.unwrap_or(0));
        Ok(())
    }

    #[inline(never)]
    fn write_device(&mut self, op: &Op, devices: &mut dyn Devices) -> Outcome<()> {
        let written = devices.write(self.device(op)?, self.get(A) as u8);
        written.map_err(|error| self.interrupt(Interruption::Device(error)))
    }
}

/// Floating point.
impl Cpu {
    pub fn float_bits(&self) -> u64 {
        self.float >> SPARE_BITS
    }

    pub fn set_float_bits(&mut self, bits: u64) {
        self.float = bits << SPARE_BITS;
    }

    #[inline(always)]
    fn real(&self) -> f64 {
        match self.encoding {
            FloatEncoding::SicTools => f64::from_bits(self.float),
            encoding => float::decode(encoding, self.float_bits()),
        }
    }

    #[inline(always)]
    fn set_real(&mut self, value: f64) -> Outcome<()> {
        match (self.encoding, float::encode(self.encoding, value)) {
            (_, None) => return self.fault(Fault::FloatOverflow),
            (FloatEncoding::SicTools, _) => self.float = value.to_bits(),
            (FloatEncoding::Beck, Some(bits)) => self.set_float_bits(bits),
        }
        Ok(())
    }

    #[inline(always)]
    fn stored_float(&mut self, op: &Op) -> Outcome<u64> {
        let address = self.place(op, 6)?;
        let [a, b, c, d, e, f] = self.memory.read(address);
        Ok(u64::from(u32::from_be_bytes([a, b, c, d])) << 16
            | u64::from(u16::from_be_bytes([e, f])))
    }

    #[inline(always)]
    fn real_operand(&mut self, op: &Op) -> Outcome<f64> {
        match self.immediate(op) {
            Some(value) => Ok(value.into()),
            None => self.stored_float(op).map(|bits| float::decode(self.encoding, bits)),
        }
    }

    /// Stored bits are taken as they are, so that LDF and STF copy any six bytes.
    #[inline(always)]
    fn load_float(&mut self, op: &Op) -> Outcome<()> {
        match self.immediate(op) {
            Some(value) => self.set_real(value.into()),
            None => self.stored_float(op).map(|bits| self.set_float_bits(bits)),
        }
    }

    #[inline(always)]
    fn calculate(&mut self, op: &Op, apply: impl Fn(f64, f64) -> f64) -> Outcome<()> {
        let operand = self.real_operand(op)?;
        self.set_real(apply(self.real(), operand))
    }
}
