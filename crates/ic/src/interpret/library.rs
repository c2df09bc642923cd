//! The methods of `Library`, and `+` on strings.

use std::io::BufRead;

use super::heap::{MAX_LIVE_BYTES, array_words};
use super::instruction::Register;
use super::{Ending, Machine};
use crate::library::LibraryMethod;
use crate::{Element, Fault};

impl Machine<'_> {
    pub(super) fn concatenate(&mut self, left: Register, right: Register) -> Result<i32, Ending> {
        self.reserve(array_words(Element::Byte, self.length(left)? + self.length(right)?))?;
        Ok(self.heap.join(self.reference(left)?, self.reference(right)?))
    }

    /// A method with no result gives 0.
    pub(super) fn call_library(
        &mut self,
        method: LibraryMethod,
        first: Register,
    ) -> Result<i32, Ending> {
        use LibraryMethod::*;
        let (number, digits) = (*self.register(first), &mut itoa::Buffer::new());
        match method {
            Print => self.print(first),
            PrintLine => self.print(first).and_then(|_| self.write("\n")),
            PrintInt => self.write(digits.format(number)),
            PrintBoolean => self.write(if number == 0 { "false" } else { "true" }),
            ReadByte => {
                let byte = self.waiting_input()?.first().copied();
                self.input.consume(1);
                Ok(byte.map_or(-1, i32::from))
            }
            ReadLine => self.read_line().and_then(|line| self.new_string(&line)),
            IsAtEnd => Ok(self.waiting_input()?.is_empty().into()),
            StringToInt => {
                let text = str::from_utf8(self.heap.bytes(self.reference(first)?));
                let value = text.ok().and_then(|text| text.parse().ok());
                Ok(value.unwrap_or(*self.register(first + 1)))
            }
            IntToString => self.new_string(digits.format(number).as_bytes()),
            StringToArray => {
                let bytes = self.heap.bytes(self.reference(first)?).to_vec();
                self.reserve(array_words(Element::Int, bytes.len()))?;
                let array = self.heap.new_array(Element::Int, bytes.len());
                let elements = self.heap.elements_mut(array).iter_mut();
                elements.zip(bytes).for_each(|(word, byte)| *word = i32::from(byte).to_ne_bytes());
                Ok(array)
            }
            ArrayToString => {
                let elements = self.heap.elements_mut(self.reference(first)?).iter();
                let bytes: Vec<u8> = elements.map(|&word| i32::from_ne_bytes(word) as u8).collect();
                self.new_string(&bytes)
            }
            Random if number <= 0 => Err(self.fault(Fault::RandomBound)),
            Random => Ok(self.random.i32(0..number)),
            Time => Ok(self.started.elapsed().as_millis() as i32),
            Exit => Err(Ending::Exit(number as u8)),
        }
    }

    fn reference(&self, register: Register) -> Result<i32, Ending> {
        match self.stack[self.base + register as usize] {
            0 => Err(self.fault(Fault::NullReference)),
            reference => Ok(reference),
        }
    }

    fn length(&self, string: Register) -> Result<usize, Ending> {
        Ok(self.heap.length(self.reference(string)?))
    }

    fn new_string(&mut self, text: &[u8]) -> Result<i32, Ending> {
        self.reserve(array_words(Element::Byte, text.len()))?;
        Ok(self.heap.new_string(text))
    }

    fn print(&mut self, string: Register) -> Result<i32, Ending> {
        let bytes = self.heap.bytes(self.reference(string)?);
        self.output.write_all(bytes).map(|()| 0).map_err(Ending::Unwritable)
    }

    fn write(&mut self, text: &str) -> Result<i32, Ending> {
        self.output.write_all(text.as_bytes()).map(|()| 0).map_err(Ending::Unwritable)
    }

    /// Some of the input, or none at its end.
    fn waiting_input(&mut self) -> Result<&[u8], Ending> {
        // A person who is about to type has to see the prompt.
        if self.input.buffer().is_empty() {
            self.output.flush().map_err(Ending::Unwritable)?;
        }
        self.input.fill_buf().map_err(Ending::Unreadable)
    }

    /// It stops early at a length that no heap has room for.
    fn read_line(&mut self) -> Result<Vec<u8>, Ending> {
        let mut line = Vec::new();
        loop {
            let waiting = self.waiting_input()?;
            let end = memchr::memchr(b'\n', waiting);
            let length = end.unwrap_or(waiting.len());
            line.extend_from_slice(&waiting[..length]);
            self.input.consume(end.map_or(length, |end| end + 1));
            if end.is_some() || length == 0 || line.len() > MAX_LIVE_BYTES {
                return Ok(line);
            }
        }
    }
}
