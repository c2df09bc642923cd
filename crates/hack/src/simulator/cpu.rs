//! The machine's state, and what one instruction does to it.

use tenon_machine::{Incident, Stop};
use tenon_object::hack::ROM_WORDS;

use crate::instruction::{KEYBOARD, Word};

/// A cell for every value of A, so that indexing needs no check. Those past the keyboard stay 0.
pub type Ram = [u16; 1 << 16];

pub struct Cpu {
    pub a: u16,
    pub d: u16,
    pub pc: u16,
    pub steps: u64,
    pub ram: Box<Ram>,
    /// As long as the program.
    pub rom: Vec<Word>,
    /// The address to blame if control has left the program.
    pub previous: u16,
    pub has_left_program: bool,
    has_written_keyboard: bool,
}

/// Where a run has to stop, by address. Both are empty while nothing is set.
#[derive(Default)]
pub struct Marks {
    pub breakpoints: Vec<bool>,
    pub watched: Vec<bool>,
}

impl Marks {
    #[inline]
    pub fn is_breakpoint(&self, address: u16) -> bool {
        self.breakpoints.get(usize::from(address)) == Some(&true)
    }

    #[inline]
    pub fn is_watched(&self, address: u16) -> bool {
        self.watched.get(usize::from(address)) == Some(&true)
    }
}

impl Cpu {
    pub fn new(rom: Vec<Word>) -> Cpu {
        Cpu {
            a: 0,
            d: 0,
            pc: 0,
            steps: 0,
            ram: vec![0; 1 << 16].try_into().expect("the length is the array's"),
            rom,
            previous: 0,
            has_written_keyboard: false,
            has_left_program: false,
        }
    }

    /// Runs one instruction, and says where it jumped to, if it did.
    #[inline]
    pub fn step(&mut self) -> Result<Option<u16>, Stop> {
        let (at, a) = (self.pc, self.a);
        let Some(&word) = self.rom.get(usize::from(at)) else { return Err(self.past_the_end()) };
        if let Some(constant) = word.constant() {
            self.a = constant;
            self.go_to(at + 1);
            return Ok(None);
        }
        if a > KEYBOARD && (word.reads_m() || word.writes_m()) {
            return Err(self.outside_ram());
        }
        if a == KEYBOARD && word.writes_m() && !self.has_written_keyboard {
            return Err(self.keyboard_warning());
        }
        let result = word.result(self.d, if word.reads_m() { self.ram[usize::from(a)] } else { a });
        let jumps = word.jumps_on(result);
        if jumps && usize::from(a) >= ROM_WORDS {
            let help = format!("ROM has addresses 0 to {}", ROM_WORDS - 1);
            return Err(self.fault("the jump goes outside ROM", help));
        }
        if word.writes_m() && a != KEYBOARD {
            self.ram[usize::from(a)] = result;
        }
        if word.writes_a() {
            self.a = result;
        }
        if word.writes_d() {
            self.d = result;
        }
        self.go_to(if jumps { a } else { at + 1 });
        if jumps && self.is_halt(at, a) {
            return Err(Stop::Halted);
        }
        Ok(jumps.then_some(a))
    }

    /// The word of RAM that the next instruction is to write.
    #[inline]
    pub fn next_store(&self) -> Option<u16> {
        let word = self.rom.get(usize::from(self.pc))?;
        (word.constant().is_none() && word.writes_m() && self.a < KEYBOARD).then_some(self.a)
    }

    /// Whether the jump at `at`, once taken to `target`, would be taken for ever and change nothing.
    pub fn is_halt(&self, at: u16, target: u16) -> bool {
        let is_own_load =
            || at.checked_sub(1) == Some(target) && self.rom[usize::from(target)].0 == target;
        (target == at || is_own_load()) && !self.rom[usize::from(at)].stores()
    }

    fn go_to(&mut self, address: u16) {
        (self.previous, self.pc) = (self.pc, address);
        self.steps += 1;
    }

    #[cold]
    fn past_the_end(&mut self) -> Stop {
        if self.rom.is_empty() || std::mem::replace(&mut self.has_left_program, true) {
            return Stop::Halted;
        }
        let (message, help) = if usize::from(self.pc) == self.rom.len() {
            let help = "Hack has no halt instruction: end with the lines (END), @END and 0;JMP";
            ("the program ran past its last instruction".into(), help.into())
        } else {
            let help = format!("its last instruction is at {}", self.rom.len() - 1);
            (format!("control went to {}, past the end of the program", self.pc), help)
        };
        Stop::Warning(Incident::new(self.previous.into(), message).help(help))
    }

    #[cold]
    pub fn past_rom(&self) -> Stop {
        let incident = Incident::new(self.pc.into(), "the program ran off the end of ROM");
        Stop::Fault(incident.help("end it with the lines (END), @END and 0;JMP"))
    }

    #[cold]
    fn keyboard_warning(&mut self) -> Stop {
        self.has_written_keyboard = true;
        let incident = Incident::new(self.pc.into(), "a write to KBD does nothing");
        Stop::Warning(incident.help(format!("the screen's last word is at {}", KEYBOARD - 1)))
    }

    #[cold]
    fn outside_ram(&self) -> Stop {
        let mut help = format!("RAM has addresses 0 to {KEYBOARD}");
        // Popping an unset stack, or returning from an unset frame, comes to just below 0.
        if (-8..0).contains(&(self.a as i16)) {
            help += "\nif this is translated VM code, set its pointers, as with --set SP=256";
        }
        self.fault("M is outside RAM", help)
    }

    #[cold]
    fn fault(&self, what: &str, help: String) -> Stop {
        let message = format!("{what}: A is {}", self.a as i16);
        Stop::Fault(Incident::new(self.pc.into(), message).help(help))
    }
}
