//! DWARF 4 for the methods, their variables and their types. The assembler makes the line table and
//! the unwinding information, from `.loc` and `.cfi_*`.

use foldhash::HashMap;
use tenon_ic::{Base, Method, Program, Type};

use super::code::Local;
use super::frame::Frame;
use super::objects::{ELEMENTS, LENGTH, field_offset, object_size};
use crate::Options;
use crate::ir::quoted;

/// The kinds of entry. `ABBREVIATIONS` has their tags and attributes, in this order.
#[derive(Clone, Copy)]
enum Entry {
    Unit = 1,
    Method,
    Scope,
    Parameter,
    Variable,
    BaseType,
    Pointer,
    Structure,
    Member,
    Array,
    Count,
}

const ABBREVIATIONS: &str = "\
\t.byte\t1, 0x11, 1, 0x03,0x08, 0x1b,0x08, 0x25,0x08, 0x13,0x0b, 0x10,0x17, 0x11,0x01, 0x12,0x01, 0,0\t# compile_unit: name, comp_dir, producer, language, stmt_list, low_pc, high_pc
\t.byte\t2, 0x2e, 1, 0x03,0x08, 0x3f,0x19, 0x11,0x01, 0x12,0x01, 0x40,0x18, 0,0\t# subprogram: name, external, low_pc, high_pc, frame_base
\t.byte\t3, 0x0b, 1, 0x11,0x01, 0x12,0x01, 0,0\t# lexical_block: low_pc, high_pc
\t.byte\t4, 0x05, 0, 0x03,0x08, 0x49,0x13, 0x02,0x18, 0,0\t# formal_parameter: name, type, location
\t.byte\t5, 0x34, 0, 0x03,0x08, 0x49,0x13, 0x02,0x18, 0,0\t# variable: name, type, location
\t.byte\t6, 0x24, 0, 0x03,0x08, 0x0b,0x0b, 0x3e,0x0b, 0,0\t# base_type: name, byte_size, encoding
\t.byte\t7, 0x0f, 0, 0x0b,0x0b, 0x49,0x13, 0,0\t# pointer_type: byte_size, type
\t.byte\t8, 0x13, 1, 0x03,0x08, 0x0b,0x06, 0,0\t# structure_type: name, byte_size
\t.byte\t9, 0x0d, 0, 0x03,0x08, 0x49,0x13, 0x38,0x0f, 0,0\t# member: name, type, data_member_location
\t.byte\t10, 0x01, 1, 0x49,0x13, 0,0\t# array_type: type
\t.byte\t11, 0x21, 0, 0x37,0x18, 0,0\t# subrange_type: count
\t.byte\t0
";

/// The types that come first. A `boolean` is read from the low byte of its four.
const BASE_TYPES: [(&str, u8, u8); 3] = [("int", 4, 0x05), ("boolean", 1, 0x02), ("char", 1, 0x08)];
const CHARACTER: usize = 2;
/// C's, whose expressions are near enough IC's.
const LANGUAGE: u8 = 0x0c;

/// A method whose variables all live in this frame, and where its code gets as far as each line.
pub type Variables<'a> = (&'a Method, &'a Frame, &'a [(u32, Local)]);

pub struct DebugInfo<'a> {
    program: &'a Program,
    entries: String,
    /// The number of each type that has been mentioned, and those that have no entry yet.
    numbers: HashMap<Type, usize>,
    waiting: Vec<Type>,
}

impl<'a> DebugInfo<'a> {
    pub fn new(program: &'a Program) -> DebugInfo<'a> {
        DebugInfo {
            program,
            entries: String::new(),
            numbers: HashMap::default(),
            waiting: Vec::new(),
        }
    }

    /// The method's code ends at `end`.
    pub fn method(&mut self, symbol: &str, end: Local, variables: Option<Variables>) {
        // The frame's base is DW_OP_call_frame_cfa.
        self.entry(
            Entry::Method,
            &format!(".string \"{symbol}\"; .quad {symbol}, .L{end}; .byte 1, 0x9c"),
        );
        if let Some((method, frame, line_starts)) = variables {
            let start_of = |line| {
                line_starts
                    .get(line_starts.partition_point(|it| it.0 < line))
                    .map_or(end, |it| it.1)
            };
            let mut scopes: Vec<u32> = Vec::new();
            for (index, (local, offset)) in (0..).zip(method.locals.iter().zip(&frame.variables)) {
                let (first, last) = local.lines;
                let kind =
                    if index < method.parameters { Entry::Parameter } else { Entry::Variable };
                while scopes.pop_if(|&mut open| open < last).is_some() {
                    self.close();
                }
                if index >= method.parameters && scopes.last() != Some(&last) {
                    self.entry(
                        Entry::Scope,
                        &format!(".quad .L{}, .L{}", start_of(first), start_of(last + 1)),
                    );
                    scopes.push(last);
                }
                // At DW_OP_fbreg.
                let (name, ty, offset) =
                    (&local.name, self.number(local.ty), offset - frame.top() - 8);
                let location = format!(".byte 2f - 1f; 1: .byte 0x91; .sleb128 {offset}; 2:");
                self.entry(kind, &format!(".string \"{name}\"; {}; {location}", reference(ty)));
            }
            scopes.iter().for_each(|_| self.close());
        }
        self.close();
    }

    /// The program's code lies between `.Lprogram` and `.Lprogram.end`.
    pub fn finish(mut self, options: &Options) -> String {
        let methods = std::mem::take(&mut self.entries);
        let (name, folder) =
            (quoted(options.file.name.as_bytes()), quoted(options.folder.as_bytes()));
        let code = ".long .Llines; .quad .Lprogram, .Lprogram.end";
        self.entry(
            Entry::Unit,
            &format!(".string {name}, {folder}, \"tenon\"; .byte {LANGUAGE}; {code}"),
        );
        for (number, (name, size, encoding)) in BASE_TYPES.into_iter().enumerate() {
            self.entries += &format!(".Ltype{number}:");
            self.entry(Entry::BaseType, &format!(".string \"{name}\"; .byte {size}, {encoding}"));
        }
        while let Some(ty) = self.waiting.pop() {
            self.reference_type(ty);
        }
        let header =
            ".Lunit:\t.long .Lunit.end - .Lunit - 4; .short 4; .long .Labbreviations; .byte 8";
        format!(
            "\n\t.section .debug_info\n{header}\n{}{methods}\t.byte 0\n.Lunit.end:\n\
             \t.section .debug_abbrev\n.Labbreviations:\n{ABBREVIATIONS}\t.section .debug_line\n.Llines:\n",
            self.entries
        )
    }

    /// A pointer of four bytes, and the structure that it leads to.
    fn reference_type(&mut self, ty: Type) {
        let (program, number) = (self.program, self.number(ty));
        self.entries += &format!(".Ltype{number}:");
        self.entry(
            Entry::Pointer,
            &format!(".byte 4; {}", reference(format_args!("{number}.object"))),
        );
        self.entries += &format!(".Ltype{number}.object:");
        if let (Base::Class(class), 0) = (ty.base, ty.dimensions) {
            let class = &program.classes[class.index()];
            self.entry(
                Entry::Structure,
                &format!(".string \"{}\"; .long {}", class.name, object_size(class)),
            );
            for field in class.fields.iter().map(|field| &program.fields[field.index()]) {
                let ty = self.number(field.ty);
                self.member(&field.name, ty, field_offset(field));
            }
            return self.close();
        }
        let (name, element) =
            ty.element().map_or(("string", CHARACTER), |it| ("array", self.number(it)));
        self.entry(Entry::Structure, &format!(".string \"{name}\"; .long {ELEMENTS}"));
        self.member("length", 0, LENGTH);
        self.member("elements", format_args!("{number}.elements"), ELEMENTS);
        self.close();
        self.entries += &format!(".Ltype{number}.elements:");
        self.entry(Entry::Array, &reference(element));
        // The length is the four bytes before: push_object_address, lit4, minus, deref_size 4.
        self.entry(Entry::Count, ".byte 5, 0x97, 0x34, 0x1c, 0x94, 4");
        self.close();
    }

    fn member(&mut self, name: &str, ty: impl std::fmt::Display, offset: i32) {
        self.entry(
            Entry::Member,
            &format!(".string \"{name}\"; {}; .uleb128 {offset}", reference(ty)),
        );
    }

    fn number(&mut self, ty: Type) -> usize {
        let next = BASE_TYPES.len() + self.numbers.len();
        match ty {
            Type::INT => 0,
            Type::BOOLEAN => 1,
            _ => *self.numbers.entry(ty).or_insert_with(|| {
                self.waiting.push(ty);
                next
            }),
        }
    }

    fn entry(&mut self, kind: Entry, attributes: &str) {
        self.entries += &format!("\t.byte {}; {attributes}\n", kind as u8);
    }

    fn close(&mut self) {
        self.entries += "\t.byte 0\n";
    }
}

fn reference(ty: impl std::fmt::Display) -> String {
    format!(".long .Ltype{ty} - .Lunit")
}
