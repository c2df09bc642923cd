//! The registers, and the calling convention: System V's, with four bytes for an argument on the stack.

/// By its number in an instruction, which is also its bit in a stack map.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Register(u8);

/// It holds results. With `SPARE`, it also serves instructions whose operands are in memory, so
/// that a spill needs no second colouring.
pub const RAX: Register = Register(0);
pub const SPARE: Register = Register(11);
pub const RDX: Register = Register(2);
pub const RBX: Register = Register(3);
pub const RSP: Register = Register(4);
pub const RBP: Register = Register(5);

pub const ARGUMENTS: [Register; 6] = registers([7, 6, 2, 1, 8, 9]);
/// In the order of choice: those that cost no saving first, and the least wanted of them foremost.
pub const ALLOCATED: [Register; 13] = registers([10, 9, 8, 1, 2, 6, 7, 3, 5, 12, 13, 14, 15]);
pub const CALLER_SAVED: RegisterSet = RegisterSet(0b0000_0111_1100_0110);
pub const CALLEE_SAVED: RegisterSet = RegisterSet(0b1111_0000_0010_1000);

const fn registers<const N: usize>(numbers: [u8; N]) -> [Register; N] {
    let (mut registers, mut index) = ([RAX; N], 0);
    while index < N {
        registers[index] = Register(numbers[index]);
        index += 1;
    }
    registers
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Width {
    Byte,
    Long,
    Quad,
}

const NAMES: [[&str; 3]; 16] = [
    ["%al", "%eax", "%rax"],
    ["%cl", "%ecx", "%rcx"],
    ["%dl", "%edx", "%rdx"],
    ["%bl", "%ebx", "%rbx"],
    ["%spl", "%esp", "%rsp"],
    ["%bpl", "%ebp", "%rbp"],
    ["%sil", "%esi", "%rsi"],
    ["%dil", "%edi", "%rdi"],
    ["%r8b", "%r8d", "%r8"],
    ["%r9b", "%r9d", "%r9"],
    ["%r10b", "%r10d", "%r10"],
    ["%r11b", "%r11d", "%r11"],
    ["%r12b", "%r12d", "%r12"],
    ["%r13b", "%r13d", "%r13"],
    ["%r14b", "%r14d", "%r14"],
    ["%r15b", "%r15d", "%r15"],
];

impl Register {
    pub fn name(self, width: Width) -> &'static str {
        NAMES[self.0 as usize][width as usize]
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegisterSet(pub u16);

impl RegisterSet {
    pub fn contains(self, register: Register) -> bool {
        self.0 & 1 << register.0 != 0
    }

    pub fn insert(&mut self, register: Register) {
        self.0 |= 1 << register.0;
    }

    pub fn extend(&mut self, other: RegisterSet) {
        self.0 |= other.0;
    }

    pub fn count(self) -> usize {
        self.0.count_ones() as usize
    }

    pub fn iter(self) -> impl DoubleEndedIterator<Item = Register> {
        (0..16).map(Register).filter(move |&register| self.contains(register))
    }
}
