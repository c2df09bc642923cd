//! Fields, elements and new objects. A register's upper half is always zero, so a reference or a
//! checked index can stand in an address as it is.

use tenon_ic::ClassId;

use super::Emitter;
use crate::ir::{Binary, Condition, Element, End, Instruction, Op, Operand, Place};
use crate::x86::code::{Argument, Code, Memory, Symbol};
use crate::x86::objects::{ELEMENTS, HEAP_LIMIT, HEAP_TOP, LENGTH, field_offset, object_size};
use crate::x86::registers::{RAX, Register, SPARE, Width};

fn is_byte(place: Place) -> bool {
    matches!(place, Place::Byte | Place::Element(Element::Byte))
}

impl Emitter<'_> {
    /// Leaves a load to the next instruction, if that is its only use and can take it from memory.
    pub(super) fn fold(
        &mut self,
        load: &Instruction,
        next: Option<&Instruction>,
        end: &End,
    ) -> bool {
        let (Op::Load(place), Some(loaded)) = (load.op, load.result) else { return false };
        let operands = match next.map(|next| (next.op, &next.operands[..])) {
            Some((
                Op::Check(..) | Op::Binary(Binary::Add | Binary::Subtract | Binary::Multiply),
                operands,
            )) => operands,
            None if matches!(end, End::Branch(..)) => end.operands(),
            _ => return false,
        };
        let is_foldable = self.uses[loaded.index()] == 1
            && operands.contains(&loaded.into())
            && !is_byte(place)
            && load.operands.iter().all(|&part| !self.argument(part).is_memory())
            && load.operands[0].constant().is_none();
        if is_foldable {
            self.folded = Some((loaded, self.address(place, &load.operands)));
        }
        is_foldable
    }

    pub(super) fn load(&mut self, place: Place, parts: &[Operand], to: Argument) {
        let from = self.address(place, parts).into();
        if is_byte(place) { self.widen_byte(from, to) } else { self.copy(from, to) }
    }

    pub(super) fn store(&mut self, place: Place, operands: &[Operand]) {
        let (mut to, mut value) =
            (self.address(place, operands), self.argument(operands[operands.len() - 1]));
        if value.is_memory() {
            if Argument::from(to).mentions(SPARE) {
                self.plain("leal", &[to.into(), RAX.into()]);
                to = Memory::at(RAX, 0);
            }
            self.copy(value, SPARE.into());
            value = SPARE.into();
        }
        match value {
            _ if !is_byte(place) => self.copy(value, to.into()),
            Argument::Number(number) => {
                self.plain("movb", &[Argument::Number(number & 0xFF), to.into()])
            }
            _ => self.plain("movb", &[value.with_width(Width::Byte), to.into()]),
        }
    }

    fn address(&mut self, place: Place, parts: &[Operand]) -> Memory {
        let offset = match place {
            Place::Field(field) => field_offset(&self.unit.program.fields[field.index()]),
            Place::Length => LENGTH,
            Place::Element(_) => ELEMENTS,
            Place::Word(offset) => offset,
            Place::Byte => 0,
        };
        let mut memory = match self.argument(parts[0]) {
            Argument::Address(symbol) => Memory::of(symbol, offset),
            base => Memory::at(self.in_register(base, RAX), offset),
        };
        if let Place::Element(element) = place {
            match self.argument(parts[1]) {
                // No array is large enough for this to wrap.
                Argument::Number(index) => {
                    memory.offset = index.wrapping_mul(element.size()).wrapping_add(offset)
                }
                index => {
                    memory.index = Some((self.in_register(index, SPARE), element.size() as u8))
                }
            }
        }
        memory
    }

    fn in_register(&mut self, argument: Argument, scratch: Register) -> Register {
        argument.register().unwrap_or_else(|| {
            self.copy(argument, scratch.into());
            scratch
        })
    }

    /// Takes the next bytes of the heap, which are zero already. Making room keeps every register.
    pub(super) fn allocate(&mut self, class: ClassId, to: Argument) {
        let size = object_size(&self.unit.program.classes[class.index()]);
        let [top, limit] = [HEAP_TOP, HEAP_LIMIT].map(|at| Memory::of(Symbol::Runtime, at).into());
        let (again, no_room) = (self.new_label(), self.new_label());
        let object = to.register().filter(|&register| register != RAX).unwrap_or(SPARE);
        self.push(Code::Label(again));
        self.copy(top, object.into());
        self.plain("leal", &[Memory::at(object, size).into(), RAX.into()]);
        self.plain("cmpl", &[limit, RAX.into()]);
        self.push(Code::Jump(Some(Condition::Above), no_room));
        self.copy(RAX.into(), top);
        self.copy(Argument::Address(Symbol::Descriptor(class)), Memory::at(object, 0).into());
        self.copy(object.into(), to);
        self.out_of_line(no_room, |emitter| {
            emitter.copy(Argument::Number(size), RAX.into());
            emitter.push(Code::Call(Symbol::MakeRoom));
            emitter.mark_site();
            emitter.push(Code::Jump(None, again));
        });
    }
}
