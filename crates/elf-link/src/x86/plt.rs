//! The code of the procedure linkage table, in the layout that debuggers and `objdump` know.
//!
//! With indirect branch tracking, both the start of an entry and its lazy part need an `endbr`. That
//! takes two entries: calls go to `.plt.sec`, and `.plt` keeps only the lazy part.

use super::Arch;

pub const PLT_ENTRY_SIZE: u64 = 16;

const JUMP: u8 = 4;
const PUSH: u8 = 6;

/// What the code of the entries depends on.
#[derive(Clone, Copy)]
pub struct PltForm {
    pub arch: Arch,
    pub is_pic: bool,
    pub tracks_branches: bool,
}

impl PltForm {
    /// Until the loader has bound an entry, its jump goes to this place in its part of `.plt`.
    pub fn lazy_offset(self) -> u64 {
        if self.tracks_branches { 0 } else { 6 }
    }

    /// Whether an IFUNC's entry leaves by a `ret`, which a shadow stack would refuse.
    pub fn has_returning_ifuncs(self) -> bool {
        self.arch == Arch::I386 && self.is_pic
    }

    pub fn ifunc_size(self) -> u64 {
        match self {
            _ if self.has_returning_ifuncs() => 32,
            _ if self.tracks_branches => PLT_ENTRY_SIZE,
            _ => 8,
        }
    }

    /// Where in an IFUNC's entry a call through the PLT enters.
    pub fn ifunc_call_offset(self) -> u64 {
        if self.has_returning_ifuncs() { 24 } else { 0 }
    }
}

/// Writes entries one after another.
pub struct Plt<'o> {
    pub form: PltForm,
    /// The address of `.got.plt`, which position-independent i386 code keeps in `%ebx`.
    pub got: u64,
    /// The address of the next byte.
    pub address: u64,
    pub out: &'o mut Vec<u8>,
    /// Whether some entry could not reach its slot.
    pub is_too_far: bool,
}

impl Plt<'_> {
    /// The first entry, through which the others call the loader.
    pub fn header(&mut self) {
        let word = self.form.arch.word_size();
        self.through_slot(PUSH, self.got.wrapping_add(word));
        self.through_slot(JUMP, self.got.wrapping_add(2 * word));
        self.code(b"\x0f\x1f\x40\x00");
    }

    pub fn entry(&mut self, number: u64, slot: u64, header: u64) {
        let start = self.address;
        self.landing_pad();
        if !self.form.tracks_branches {
            self.through_slot(JUMP, slot);
        }
        self.code(b"\x68");
        self.number(self.form.arch.choose(number, number * 8));
        self.code(b"\xe9");
        self.number(header.wrapping_sub(self.address).wrapping_sub(4));
        self.pad(start, PLT_ENTRY_SIZE);
    }

    pub fn second_entry(&mut self, slot: u64) {
        let start = self.address;
        self.landing_pad();
        self.through_slot(JUMP, slot);
        self.pad(start, PLT_ENTRY_SIZE);
    }

    /// This entry is also the function's address, which any module may call with its own `%ebx`.
    /// So on i386 it finds its slot by itself, and changes no register.
    pub fn ifunc_entry(&mut self, slot: u64) {
        let start = self.address;
        self.landing_pad();
        if self.form.has_returning_ifuncs() {
            // push %eax; call 1f; 1: pop %eax; mov slot-1b(%eax), %eax; xchg %eax, (%esp); ret
            let label = self.address.wrapping_add(6);
            self.code(b"\x50\xe8\0\0\0\0\x58\x8b\x80");
            self.number(slot.wrapping_sub(label));
            self.code(b"\x87\x04\x24\xc3");
            self.pad(start, self.form.ifunc_call_offset());
        }
        self.through_slot(JUMP, slot);
        self.pad(start, self.form.ifunc_size());
    }

    fn landing_pad(&mut self) {
        if self.form.tracks_branches {
            self.code(self.form.arch.choose(b"\xf3\x0f\x1e\xfa", b"\xf3\x0f\x1e\xfb"));
        }
    }

    /// Fills what began at `start` up to `size` bytes.
    fn pad(&mut self, start: u64, size: u64) {
        let end = start.wrapping_add(size);
        self.form.arch.pad_code(self.out, end.wrapping_sub(self.address) as usize);
        self.address = end;
    }

    fn through_slot(&mut self, operation: u8, slot: u64) {
        let (mode, origin) = match self.form.arch {
            Arch::X86_64 => (0x05, self.address.wrapping_add(6)),
            Arch::I386 if self.form.is_pic => (0x83, self.got),
            Arch::I386 => (0x05, 0),
        };
        self.code(&[0xff, mode | operation << 3]);
        self.number(slot.wrapping_sub(origin));
    }

    fn number(&mut self, value: u64) {
        self.is_too_far |= i32::try_from(self.form.arch.signed(value)).is_err();
        self.code(&(value as u32).to_le_bytes());
    }

    fn code(&mut self, bytes: &[u8]) {
        self.out.extend_from_slice(bytes);
        self.address = self.address.wrapping_add(bytes.len() as u64);
    }
}
