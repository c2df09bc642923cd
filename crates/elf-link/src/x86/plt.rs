//! The code of the procedure linkage table, in the layout that debuggers and `objdump` know.

use super::Arch;

pub const PLT_ENTRY_SIZE: u64 = 16;

/// Until the loader has bound an entry, its jump goes on to this place inside it.
pub const LAZY_ENTRY_OFFSET: u64 = 6;

const JUMP: u8 = 4;
const PUSH: u8 = 6;

/// Writes entries one after another.
pub struct Plt<'o> {
    pub arch: Arch,
    pub is_pic: bool,
    /// The address of `.got.plt`, which position-independent i386 code keeps in `%ebx`.
    pub got: u64,
    /// The address of the next byte.
    pub address: u64,
    pub out: &'o mut Vec<u8>,
    /// Whether some entry could not reach its slot.
    pub is_too_far: bool,
}

impl Plt<'_> {
    /// The size of an IFUNC's entry, and where in it a call through the PLT enters.
    pub fn ifunc_entry_shape(arch: Arch, is_pic: bool) -> (u64, u64) {
        if arch == Arch::I386 && is_pic { (32, 24) } else { (8, 0) }
    }

    /// The first entry, through which the others call the loader.
    pub fn header(&mut self) {
        let word = self.arch.word_size();
        self.through_slot(PUSH, self.got.wrapping_add(word));
        self.through_slot(JUMP, self.got.wrapping_add(2 * word));
        self.code(b"\x0f\x1f\x40\x00");
    }

    pub fn entry(&mut self, number: u64, slot: u64, header: u64) {
        self.through_slot(JUMP, slot);
        self.code(b"\x68");
        self.number(self.arch.choose(number, number * 8));
        self.code(b"\xe9");
        self.number(header.wrapping_sub(self.address).wrapping_sub(4));
    }

    /// This entry is also the function's address, which any module may call with its own `%ebx`.
    /// So on i386 it finds its slot by itself, and changes no register.
    pub fn ifunc_entry(&mut self, slot: u64) {
        if self.arch == Arch::I386 && self.is_pic {
            // push %eax; call 1f; 1: pop %eax; mov slot-1b(%eax), %eax; xchg %eax, (%esp); ret
            let label = self.address.wrapping_add(6);
            self.code(b"\x50\xe8\0\0\0\0\x58\x8b\x80");
            self.number(slot.wrapping_sub(label));
            self.code(b"\x87\x04\x24\xc3\xcc\xcc\xcc\xcc\xcc\xcc\xcc");
        }
        self.through_slot(JUMP, slot);
        self.code(b"\x66\x90");
    }

    fn through_slot(&mut self, operation: u8, slot: u64) {
        let (mode, origin) = match self.arch {
            Arch::X86_64 => (0x05, self.address.wrapping_add(6)),
            Arch::I386 if self.is_pic => (0x83, self.got),
            Arch::I386 => (0x05, 0),
        };
        self.code(&[0xff, mode | operation << 3]);
        self.number(slot.wrapping_sub(origin));
    }

    fn number(&mut self, value: u64) {
        self.is_too_far |= i32::try_from(self.arch.signed(value)).is_err();
        self.code(&(value as u32).to_le_bytes());
    }

    fn code(&mut self, bytes: &[u8]) {
        self.out.extend_from_slice(bytes);
        self.address = self.address.wrapping_add(bytes.len() as u64);
    }
}
