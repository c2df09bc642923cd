//! Lines of assembly language as data, for the peephole pass, and their text.

use smallvec::SmallVec;
use tenon_ic::{ClassId, Element, Fault};

use super::frame::Location;
use super::objects::array_descriptor;
use super::registers::{RSP, Register, Width};
use super::tables::fault_routine;
use crate::ir::{Condition, Datum, FunctionId, Label, Unit};

/// The number in `.L12`.
pub type Local = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Symbol {
    Datum(Label),
    Function(FunctionId),
    Descriptor(ClassId),
    ArrayDescriptor(Element),
    /// The routine that reports it.
    Fault(Fault),
    /// The run time's one object, and two of its routines.
    Runtime,
    NewArray,
    MakeRoom,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Memory {
    pub symbol: Option<Symbol>,
    pub offset: i32,
    pub base: Option<Register>,
    /// With its scale.
    pub index: Option<(Register, u8)>,
}

impl Memory {
    pub fn at(base: Register, offset: i32) -> Memory {
        Memory { base: Some(base), offset, ..Memory::default() }
    }

    pub fn of(symbol: Symbol, offset: i32) -> Memory {
        Memory { symbol: Some(symbol), offset, ..Memory::default() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Argument {
    Register(Register, Width),
    Memory(Memory),
    Number(i32),
    Address(Symbol),
}

impl Argument {
    pub fn is_memory(self) -> bool {
        matches!(self, Argument::Memory(_))
    }

    pub fn is_immediate(self) -> bool {
        matches!(self, Argument::Number(_) | Argument::Address(_))
    }

    pub fn register(self) -> Option<Register> {
        if let Argument::Register(register, _) = self { Some(register) } else { None }
    }

    pub fn mentions(self, register: Register) -> bool {
        match self {
            Argument::Memory(Memory { base, index, .. }) => {
                base == Some(register) || index.is_some_and(|(index, _)| index == register)
            }
            _ => self.register() == Some(register),
        }
    }

    pub fn with_width(self, width: Width) -> Argument {
        self.register().map_or(self, |register| Argument::Register(register, width))
    }
}

impl From<Register> for Argument {
    fn from(register: Register) -> Argument {
        Argument::Register(register, Width::Long)
    }
}

impl From<Memory> for Argument {
    fn from(memory: Memory) -> Argument {
        Argument::Memory(memory)
    }
}

impl From<Location> for Argument {
    fn from(location: Location) -> Argument {
        match location {
            Location::Register(register) => register.into(),
            Location::Stack(offset) => Memory::at(RSP, offset).into(),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Code {
    /// Only jumps refer to it.
    Label(Local),
    /// A table refers to it.
    Mark(Local),
    Plain(&'static str, SmallVec<[Argument; 2]>),
    /// `set` or `cmov`.
    Conditional(&'static str, Condition, SmallVec<[Argument; 2]>),
    Jump(Option<Condition>, Local),
    Call(Symbol),
    CallThrough(Memory),
    Directive(String),
    /// The parameters are in their places, so a debugger that enters the method stops here.
    Body,
}

pub struct Line {
    pub code: Code,
    /// In the source.
    pub line: u32,
    pub comment: Option<Box<str>>,
}

impl Code {
    pub fn is_instruction(&self) -> bool {
        !matches!(self, Code::Label(_) | Code::Mark(_) | Code::Directive(_) | Code::Body)
    }

    pub fn write(&self, unit: &Unit, out: &mut String) {
        let mut text = Text { unit, out };
        match self {
            &(Code::Label(label) | Code::Mark(label)) => text.local("", label).put(":"),
            Code::Plain(mnemonic, arguments) => text.put("\t").put(mnemonic).arguments(arguments),
            Code::Conditional(stem, condition, arguments) => {
                text.put("\t").put(stem).put(suffix(*condition)).arguments(arguments)
            }
            &Code::Jump(condition, label) => {
                text.put("\tj").put(condition.map_or("mp", suffix)).put("\t").local("", label)
            }
            &Code::Call(symbol) => text.put("\tcall\t").symbol(symbol),
            &Code::CallThrough(memory) => text.put("\tcall\t*").memory(memory),
            Code::Directive(directive) => text.put("\t").put(directive),
            Code::Body => &mut text,
        };
    }
}

/// Appends to the assembly, without the cost of `write!`.
pub struct Text<'a> {
    pub unit: &'a Unit<'a>,
    pub out: &'a mut String,
}

impl Text<'_> {
    pub fn put(&mut self, text: &str) -> &mut Self {
        self.out.push_str(text);
        self
    }

    pub fn number(&mut self, number: impl itoa::Integer) -> &mut Self {
        self.put(itoa::Buffer::new().format(number))
    }

    /// A label that stays out of the symbol table. The run time's share a file with the program's.
    pub fn local(&mut self, kind: &str, number: u32) -> &mut Self {
        self.put(if self.unit.is_runtime { ".Lrt" } else { ".L" }).put(kind).number(number)
    }

    pub fn symbol(&mut self, symbol: Symbol) -> &mut Self {
        let unit = self.unit;
        match symbol {
            Symbol::Datum(label) => match &unit.data[label.0 as usize] {
                Datum::String(_) => self.local("string", label.0),
                Datum::Named(name) => self.put(name),
            },
            Symbol::Function(function) => self.put(&unit.symbols[function.index()]),
            Symbol::Descriptor(class) => {
                self.put("class.").put(&unit.program.classes[class.index()].name)
            }
            Symbol::ArrayDescriptor(element) => self.put(array_descriptor(element)),
            Symbol::Fault(fault) => self.put(fault_routine(fault)),
            Symbol::Runtime => self.put("runtime"),
            Symbol::NewArray => self.put("runtime.newArray"),
            Symbol::MakeRoom => self.put("machine.makeRoomKeepingRegisters"),
        }
    }

    pub fn argument(&mut self, argument: Argument) -> &mut Self {
        match argument {
            Argument::Register(register, width) => self.put(register.name(width)),
            Argument::Memory(memory) => self.memory(memory),
            Argument::Number(number) => self.put("$").number(number),
            Argument::Address(symbol) => self.put("$").symbol(symbol),
        }
    }

    fn arguments(&mut self, arguments: &[Argument]) -> &mut Self {
        for (index, &argument) in arguments.iter().enumerate() {
            self.put(if index == 0 { "\t" } else { ", " }).argument(argument);
        }
        self
    }

    fn memory(&mut self, Memory { symbol, offset, base, index }: Memory) -> &mut Self {
        let has_registers = base.is_some() || index.is_some();
        match symbol {
            Some(symbol) if offset == 0 => self.symbol(symbol),
            Some(symbol) => {
                self.symbol(symbol).put(if offset > 0 { "+" } else { "" }).number(offset)
            }
            None if offset == 0 && has_registers => self,
            None => self.number(offset),
        };
        if has_registers {
            self.put("(").put(base.map_or("", |base| base.name(Width::Quad)));
            if let Some((index, scale)) = index {
                self.put(",").put(index.name(Width::Quad)).put(",").number(scale);
            }
            self.put(")");
        }
        self
    }
}

fn suffix(condition: Condition) -> &'static str {
    match condition {
        Condition::Equal => "e",
        Condition::NotEqual => "ne",
        Condition::Less => "l",
        Condition::LessOrEqual => "le",
        Condition::Greater => "g",
        Condition::GreaterOrEqual => "ge",
        Condition::Below => "b",
        Condition::BelowOrEqual => "be",
        Condition::Above => "a",
        Condition::AboveOrEqual => "ae",
    }
}
