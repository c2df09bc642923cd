//! The data that the run time reads: descriptors, literals, messages and the table of calls.

use foldhash::HashMap;
use tenon_ic::{ClassId, Fault};

use super::code::{Local, Symbol, Text};
use super::frame::{Frame, StackMap};
use super::objects::{array_descriptor, field_offset, object_size};
use crate::ir::{Datum, Element, FunctionId, Instruction, Label, Op, Operand, quoted};

/// Each fault, and the routine that reports it. Its message is at `.message` more.
const FAULTS: [(Fault, &str); 7] = [
    (Fault::NullReference, "fault.null"),
    (Fault::IndexOutOfBounds, "fault.index"),
    (Fault::NegativeSize, "fault.size"),
    (Fault::DivisionByZero, "fault.division"),
    (Fault::StackOverflow, "fault.stack"),
    (Fault::OutOfMemory, "fault.memory"),
    (Fault::RandomBound, "fault.random"),
];

/// It takes the line as its third argument.
pub fn fault_routine(fault: Fault) -> &'static str {
    FAULTS.iter().find(|(it, _)| *it == fault).map_or("", |(_, name)| name)
}

/// The table of calls, in the order of their addresses. `runtime.ic` gives its layout.
#[derive(Default)]
pub struct CallTable {
    sites: String,
    /// Lists of numbers, which the sites share.
    lists: String,
    numbers: HashMap<Vec<i32>, usize>,
}

impl CallTable {
    pub fn add(&mut self, text: &Text, frame: &Frame, sites: Vec<(Local, StackMap)>) {
        if sites.is_empty() {
            return;
        }
        let residents = &frame.resident_references;
        let frame =
            self.list(vec![frame.top(), frame.saved.0.into(), residents.start, residents.end]);
        for (mark, StackMap { line, registers, mut offsets }) in sites {
            offsets.push(-1);
            let offsets = self.list(offsets);
            let mut site = Text { unit: text.unit, out: &mut self.sites };
            site.put("\t.long\t.L")
                .number(mark)
                .put(", ")
                .number(line)
                .put(", .Llist")
                .number(frame);
            site.put(", ").number(registers.0).put(", .Llist").number(offsets).put("\n");
        }
    }

    fn list(&mut self, numbers: Vec<i32>) -> usize {
        let next = self.numbers.len();
        *self.numbers.entry(numbers).or_insert_with_key(|numbers| {
            let numbers: Vec<_> = numbers.iter().map(i32::to_string).collect();
            self.lists += &format!(".Llist{next}:\t.long\t{}\n", numbers.join(", "));
            next
        })
    }
}

impl Text<'_> {
    /// Writes all that these functions, which have been written, refer to.
    pub fn tables(&mut self, functions: &[FunctionId], calls: &CallTable, file: &str) {
        let unit = self.unit;
        for (_, name) in FAULTS {
            self.put(name)
                .put(":\n\tmovl\t$")
                .put(name)
                .put(".message, %esi\n\tjmp\tmachine.fail\n");
        }
        self.put("\n\t.bss\n\t.balign\t64\nruntime:\t.skip\t").number(unit.runtime.size);
        self.put("\n\n\t.section .rodata\n\t.balign\t4\n");
        self.put("# Each call: where it returns to, its line, its frame, and the registers and slots with references.\n");
        self.put("calls:\n").put(&calls.sites).put("calls.end:\n").put(&calls.lists);
        self.descriptors(functions);

        let mut is_used = vec![false; unit.data.len()];
        for block in functions.iter().flat_map(|id| &unit.functions[id.index()].blocks) {
            for operand in
                block.instructions.iter().flat_map(|it| &it.operands).chain(block.end.operands())
            {
                if let Operand::Address(label) = operand {
                    is_used[label.0 as usize] = true;
                }
            }
        }
        for (label, datum) in (0..).zip(&unit.data) {
            if let (Datum::String(bytes), true) = (datum, is_used[label as usize]) {
                self.symbol(Symbol::Datum(Label(label))).string(bytes);
            }
        }
        for (fault, name) in FAULTS {
            self.put(name).put(".message").string(fault.message().as_bytes());
        }
        self.put("source.name").string(file.as_bytes());
    }

    fn string(&mut self, bytes: &[u8]) {
        self.put(":\n\t.long\t").put(array_descriptor(Element::Byte)).put(", ").number(bytes.len());
        self.put("\n\t.ascii\t").put(&quoted(bytes)).put("\n\t.balign\t4\n");
    }

    fn descriptors(&mut self, functions: &[FunctionId]) {
        let unit = self.unit;
        self.put(
            "\n# Each descriptor: the size, where the references are, and the dispatch table.\n",
        );
        for element in Element::ALL {
            self.put(array_descriptor(element)).put(":\t.long\t").number(-element.size());
            self.put(if element == Element::Reference { ", 1\n" } else { ", 0\n" });
        }
        let (mut is_written, mut is_made) =
            (vec![false; unit.functions.len()], vec![false; unit.program.classes.len()]);
        for &function in functions {
            is_written[function.index()] = true;
            for Instruction { op, .. } in unit.functions[function.index()].instructions() {
                if let Op::New(class) = op {
                    is_made[class.index()] = true;
                }
            }
        }
        for (id, class) in (0..).zip(&unit.program.classes).filter(|(id, _)| is_made[*id as usize])
        {
            self.put("\t.balign\t8\n").symbol(Symbol::Descriptor(ClassId(id)));
            self.put(":\n\t.long\t")
                .number(object_size(class))
                .put(", .Lreferences")
                .number(id)
                .put("\n");
            for method in class.dispatch.iter().map(|method| FunctionId(method.0)) {
                self.put(if is_written[method.index()] {
                    "\t.quad\t"
                } else {
                    "\t.quad\t0\t# not called: "
                });
                self.symbol(Symbol::Function(method)).put("\n");
            }
            self.put(".Lreferences").number(id).put(":\t.long\t");
            let fields = class.fields.iter().map(|field| &unit.program.fields[field.index()]);
            for field in fields.filter(|field| field.ty.is_reference()) {
                self.number(field_offset(field)).put(", ");
            }
            self.put("-1\n");
        }
    }
}
