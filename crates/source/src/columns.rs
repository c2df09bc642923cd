//! Rows of text in columns, for the pages that have a row or more for each line of a source.
//!
//! `format!` allocates for each cell and pads a character at a time, which would be most of the time
//! of a listing. These append straight to the page.

/// Each gives the page back, so that a row reads as a chain of its cells. A width is the least
/// that a cell takes, in characters.
pub trait Columns {
    fn text(&mut self, text: &str) -> &mut Self;

    fn blanks(&mut self, count: usize) -> &mut Self;

    /// Whatever `write` adds, and then blanks.
    fn cell(&mut self, width: usize, write: impl FnOnce(&mut Self)) -> &mut Self;

    fn left(&mut self, text: &str, width: usize) -> &mut Self {
        self.cell(width, |page| _ = page.text(text))
    }

    fn right(&mut self, text: &str, width: usize) -> &mut Self {
        self.blanks(width.saturating_sub(text.chars().count())).text(text)
    }

    /// In decimal, after any blanks.
    fn number(&mut self, number: impl itoa::Integer, width: usize) -> &mut Self {
        self.right(itoa::Buffer::new().format(number), width)
    }

    /// In capitals, after any zeros.
    fn hexadecimal(&mut self, number: u64, width: usize) -> &mut Self;

    /// Two digits for each.
    fn hexadecimal_bytes(&mut self, bytes: &[u8]) -> &mut Self {
        bytes.iter().fold(self, |page, &byte| page.hexadecimal(byte.into(), 2))
    }

    /// Just so many of the lowest bits.
    fn bits(&mut self, number: u64, count: usize) -> &mut Self;

    /// Drops the blanks at the end of the row, and ends it.
    fn end_row(&mut self);
}

impl Columns for String {
    #[inline]
    fn text(&mut self, text: &str) -> &mut String {
        self.push_str(text);
        self
    }

    #[inline]
    fn blanks(&mut self, count: usize) -> &mut String {
        const RUN: &str = "                                ";
        (0..count / RUN.len()).for_each(|_| self.push_str(RUN));
        self.text(&RUN[..count % RUN.len()])
    }

    #[inline]
    fn cell(&mut self, width: usize, write: impl FnOnce(&mut String)) -> &mut String {
        let start = self.len();
        write(self);
        let cell = &self[start..];
        let taken = if cell.is_ascii() { cell.len() } else { cell.chars().count() };
        self.blanks(width.saturating_sub(taken))
    }

    #[inline]
    fn hexadecimal(&mut self, number: u64, width: usize) -> &mut String {
        let needed = number.max(1).ilog2() as usize / 4 + 1;
        for place in (0..needed.max(width) as u32).rev() {
            let digit = b"0123456789ABCDEF"[number.unbounded_shr(4 * place) as usize % 16];
            self.push(digit.into());
        }
        self
    }

    #[inline]
    fn bits(&mut self, number: u64, count: usize) -> &mut String {
        for place in (0..count as u32).rev() {
            self.push(char::from(b'0' | number.unbounded_shr(place) as u8 & 1));
        }
        self
    }

    #[inline]
    fn end_row(&mut self) {
        self.truncate(self.len() - self.bytes().rev().take_while(|&byte| byte == b' ').count());
        self.push('\n');
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_are_padded_as_format_pads_them() {
        for (text, number, width) in
            [("", 0, 0), ("é", 0xAB, 3), ("long", u64::MAX, 2), ("x", 9, 70)]
        {
            let mut page = String::new();
            page.left(text, width).right(text, width).number(number, width);
            page.hexadecimal(number, width).bits(number, 4).blanks(3).end_row();
            let low = number % 16;
            let wanted =
                format!("{text:width$}{text:>width$}{number:width$}{number:0width$X}{low:04b}\n");
            assert_eq!(page, wanted);
        }
    }
}
