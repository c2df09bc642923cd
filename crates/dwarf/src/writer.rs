//! DWARF's primitive forms, appended to a builder's current section.

use tenon_core::{Builder, Expr, Field, Position, Range, SectionId, leb128};
use tenon_source::Span;

pub(crate) struct Writer<'a>(pub &'a mut Builder);

impl Writer<'_> {
    pub fn enter(&mut self, section: SectionId) {
        self.0.switch_to(section, 0);
    }

    #[inline]
    pub fn byte(&mut self, byte: u8) {
        self.0.bytes().push(byte);
    }

    #[inline]
    pub fn number(&mut self, value: u64, size: u8) {
        self.0.emit(&value.to_le_bytes()[..size.into()]);
    }

    #[inline]
    pub fn uleb(&mut self, value: impl Into<u64>) {
        leb128::write(self.0.bytes(), value.into() as i64, false);
    }

    #[inline]
    pub fn sleb(&mut self, value: i64) {
        leb128::write(self.0.bytes(), value, true);
    }

    pub fn string(&mut self, text: &[u8]) {
        self.0.emit(text);
        self.byte(0);
    }

    pub fn value(&mut self, value: Expr, field: Field, span: Span) {
        self.0.hole(field, 0, value, span);
    }

    /// The address of a place, or its offset in a debug section, for the linker to finish.
    pub fn address(&mut self, position: Position, size: u8) {
        let value = self.label(position);
        self.value(value, Field::little(size * 8, Range::Either), Span::default());
    }

    pub fn label(&mut self, position: Position) -> Expr {
        Expr::symbol(self.0.label_at(position, b"", Span::default()))
    }

    /// Puts `text` into the string section `strings`, and its offset here.
    pub fn string_in(&mut self, strings: SectionId, text: &[u8]) {
        let section = self.0.section();
        self.enter(strings);
        let position = self.0.position();
        self.string(text);
        self.enter(section);
        self.address(position, 4);
    }

    pub fn length(&mut self) -> usize {
        self.0.bytes().len()
    }

    /// Writes what `body` writes, after four bytes that give its length.
    pub fn measured<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        self.number(0, 4);
        let start = self.length();
        let result = body(self);
        let length = (self.length() - start) as u32;
        self.0.bytes()[start - 4..start].copy_from_slice(&length.to_le_bytes());
        result
    }
}
