//! Both sides of the calling convention.

use super::Emitter;
use crate::ir::{BlockId, End, Op, Operand};
use crate::x86::Allocated;
use crate::x86::code::{Argument, Code, Memory, Symbol};
use crate::x86::frame::argument;
use crate::x86::objects::slot_offset;
use crate::x86::registers::{ARGUMENTS, RAX, RBP, RSP, Width};

const STACK_POINTER: Argument = Argument::Register(RSP, Width::Quad);

impl Emitter<'_> {
    pub(super) fn call(&mut self, op: Op, operands: &[Operand]) {
        let mut arguments = Vec::new();
        if let Op::NewArray(element) = op {
            let first = [Symbol::Runtime, Symbol::ArrayDescriptor(element)];
            arguments.extend(first.map(Argument::Address));
        }
        arguments.extend(operands.iter().map(|&operand| self.argument(operand)));
        self.copy_all(
            (0..).zip(arguments).map(|(index, from)| (from, argument(index).into())).collect(),
        );
        let call = match op {
            Op::Dispatch(dispatch) => {
                self.copy(Memory::at(ARGUMENTS[0], 0).into(), RAX.into());
                Code::CallThrough(Memory::at(
                    RAX,
                    slot_offset(self.unit.dispatches[dispatch as usize].slot),
                ))
            }
            Op::External(label) => Code::Call(Symbol::Datum(label)),
            Op::Call(callee) => Code::Call(Symbol::Function(callee)),
            _ => Code::Call(Symbol::NewArray),
        };
        self.push(call);
        self.mark_site();
    }

    /// Ties the next stack map to this return address.
    pub(super) fn mark_site(&mut self) {
        let mark = self.new_label();
        self.push(Code::Mark(mark));
        self.code.sites.push((mark, self.maps.pop().expect("each safepoint has a map")));
    }

    /// A method that starts with a test for its base case needs no frame for that case. Gives the
    /// block where the other goes on.
    pub(super) fn return_early(&mut self) -> Option<BlockId> {
        let Allocated { function, frame, .. } = self.method;
        let entry =
            Some(&function.blocks[0]).filter(|it| it.instructions.is_empty() && frame.top() > 0)?;
        let End::Branch(condition, [left, right], [yes, no]) = entry.end else { return None };
        let on_entry = |operand: Operand| match operand.value() {
            Some(value) => entry
                .parameters
                .iter()
                .zip(ARGUMENTS)
                .find(|it| *it.0 == value)
                .map(|it| it.1.into()),
            None => Some(self.argument(operand)),
        };
        let sides = [(condition, yes, no), (condition.negated(), no, yes)];
        let (condition, result, next) = sides.into_iter().find_map(|(condition, base, next)| {
            match function.blocks[base].end {
                End::Return(result) if function.blocks[base].is_empty() => {
                    Some((condition, result, next))
                }
                _ => None,
            }
        })?;
        let (compared, result) =
            ([on_entry(left)?, on_entry(right)?], result.map_or(Some(RAX.into()), on_entry)?);

        self.at(entry.line, |printer| printer.end(&entry.end));
        let (condition, onward) = (self.compare(condition, compared), self.new_label());
        self.push(Code::Jump(Some(condition.negated()), onward));
        self.copy(result, RAX.into());
        self.plain("ret", &[]);
        self.push(Code::Label(onward));
        Some(next)
    }

    pub(super) fn prologue(&mut self) {
        let Allocated { function, frame, .. } = self.method;
        for register in frame.saved.iter() {
            self.plain("pushq", &[Argument::Register(register, Width::Quad)]);
            self.unwinding(format_args!("adjust_cfa_offset 8"));
            self.unwinding(format_args!("rel_offset {}, 0", register.name(Width::Quad)));
            if register == RBP && self.options.shows_variables() {
                self.plain("movq", &[STACK_POINTER, Argument::Register(RBP, Width::Quad)]);
            }
        }
        if frame.size > 0 {
            self.plain("subq", &[Argument::Number(frame.size), STACK_POINTER]);
            self.unwinding(format_args!("adjust_cfa_offset {}", frame.size));
        }
        for offset in frame.resident_references.clone().step_by(4) {
            self.copy(Argument::Number(0), Self::stack(offset));
        }
        self.pass_to(
            0,
            (0..function.parameters().len()).map(|it| frame.incoming(it).into()).collect(),
        );
    }

    pub(super) fn epilogue(&mut self) {
        let frame = &self.method.frame;
        self.unwinding(format_args!("remember_state"));
        if frame.size > 0 {
            self.plain("addq", &[Argument::Number(frame.size), STACK_POINTER]);
            self.unwinding(format_args!("adjust_cfa_offset -{}", frame.size));
        }
        for register in frame.saved.iter().rev() {
            self.plain("popq", &[Argument::Register(register, Width::Quad)]);
            self.unwinding(format_args!("adjust_cfa_offset -8"));
        }
        self.plain("ret", &[]);
        self.unwinding(format_args!("restore_state"));
    }

    fn unwinding(&mut self, directive: std::fmt::Arguments) {
        if self.options.debug_info {
            self.push(Code::Directive(format!(".cfi_{directive}")));
        }
    }
}
