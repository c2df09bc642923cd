//! The data that the run time reads: descriptors, literals, messages and the table of calls.

use foldhash::HashMap;
use tenon_ic::{ClassId, Fault};

use super::code::{Local, Symbol, Text};
use super::frame::{Frame, StackMap};
use super::objects::{array_descriptor, field_offset, object_size};
use crate::Options;
use crate::ir::{Datum, Element, FunctionId, Instruction, Label, Op, Operand, Unit, quoted};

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
    FAULTS.iter().find(|(it, _)| *it == fault).expect("every fault is listed").1
}

/// The table of calls, in the order of their addresses. `runtime.ic` gives its layout.
#[derive(Default)]
pub struct CallTable {
    sites: String,
    /// Lists of numbers, which the sites share.
    lists: String,
    numbers: HashMap<Vec<i32>, u32>,
}

impl CallTable {
    pub fn add(&mut self, unit: &Unit, frame: &Frame, sites: Vec<(Local, StackMap)>) {
        if sites.is_empty() {
            return;
        }
        let residents = &frame.resident_references;
        let frame = self
            .list(unit, vec![frame.top(), frame.saved.0.into(), residents.start, residents.end]);
        for (mark, StackMap { line, registers, mut offsets }) in sites {
            offsets.push(-1);
            let offsets = self.list(unit, offsets);
            let mut site = Text { unit, out: &mut self.sites };
            site.put("\t.long\t")
                .local("", mark)
                .put(", ")
                .number(line)
                .put(", ")
                .local("list", frame);
            site.put(", ").number(registers.0).put(", ").local("list", offsets).put("\n");
        }
    }

    fn list(&mut self, unit: &Unit, numbers: Vec<i32>) -> u32 {
        let next = self.numbers.len() as u32;
        *self.numbers.entry(numbers).or_insert_with_key(|numbers| {
            let numbers: Vec<_> = numbers.iter().map(i32::to_string).collect();
            let mut text = Text { unit, out: &mut self.lists };
            text.local("list", next).put(":\t.long\t").put(&numbers.join(", ")).put("\n");
            next
        })
    }
}

impl Text<'_> {
    /// Writes all that these functions of a program refer to, and what the run time asks of it.
    pub fn program_tables(
        &mut self,
        functions: &[FunctionId],
        calls: &CallTable,
        options: &Options,
    ) {
        self.put("\n# Each call: its return address, line and frame, and the registers and slots with references.\n");
        self.put("\t.section .rodata.calls\n\t.balign\t4\ncalls:\n").put(&calls.sites);
        self.put("\n\t.section .rodata\n\t.balign\t4\n").put(&calls.lists);
        self.descriptors(functions);
        self.literals(functions);
        self.put("program.name").string(options.file.name.as_bytes());
        self.put("program.collectsAlways:\n\t.long\t")
            .number(u8::from(options.collects_always))
            .put("\n");
    }

    /// The same for the run time, whose calls go on from the program's.
    pub fn runtime_tables(&mut self, functions: &[FunctionId], calls: &CallTable) {
        for (_, name) in FAULTS {
            self.put(name)
                .put(":\n\tmovl\t$")
                .put(name)
                .put(".message, %esi\n\tjmp\tmachine.fail\n");
        }
        let size = object_size(&self.unit.program.classes[0]);
        self.put("\n\t.lcomm\truntime, ").number(size);
        self.put("\n\t.section .rodata.calls\n").put(&calls.sites).put("calls.end:\n");
        self.put("\n\t.section .rodata\n").put(&calls.lists);
        for element in Element::ALL {
            self.put(array_descriptor(element)).put(":\t.long\t").number(-element.size());
            self.put(if element == Element::Reference { ", 1\n" } else { ", 0\n" });
        }
        self.literals(functions);
        for (fault, name) in FAULTS {
            self.put(name).put(".message").string(fault.message().as_bytes());
        }
    }

    fn literals(&mut self, functions: &[FunctionId]) {
        let unit = self.unit;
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
