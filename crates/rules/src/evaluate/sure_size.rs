//! The size that a line is sure to have if it assembles at all, whatever its arguments come to.

use super::{Evaluator, Local};
use crate::fault::Stop;
use crate::matcher::{Operand, Reading};
use crate::syntax::{Inner, LineId, List, MAX_DEPTH};

impl Evaluator<'_> {
    pub fn sure_size(&mut self, line: LineId) -> Option<u32> {
        let readings = self.readings(line).ok()?;
        if let Some(known) = self.program.lines.get(line)?.sure_size {
            return known;
        }
        let text = self.program.tree.lines.range(line.0).start as u32;
        let mut sizes = readings
            .range()
            .map(|index| self.size_of_reading(self.program.lines.readings.all[index], text));
        let size = sizes.next()?.filter(|&first| sizes.all(|size| size == Some(first)));
        self.program.lines.get_mut(line)?.sure_size = Some(size);
        size
    }

    fn size_of_reading(&mut self, reading: Reading, text: u32) -> Option<u32> {
        let size = self.program.rules[reading.rule].sure_size.clone()?;
        let mut bits = u32::try_from(size.bits).ok()?;
        for index in size.parameters {
            self.spend(1).ok()?;
            let readings = &self.program.lines.readings;
            let argument = readings.arguments[(reading.arguments.start + index) as usize];
            let Operand::Rule(inner) = argument.operand else { return None };
            bits = bits.checked_add(self.size_of_reading(readings.all[inner as usize], text)?)?;
        }
        for block in size.blocks {
            bits = bits.checked_add(self.size_of_block(block, reading, text)?)?;
        }
        Some(bits)
    }

    /// What is pasted into a block hangs on the text of the arguments, and not on any value.
    fn size_of_block(&mut self, inners: List, reading: Reading, text: u32) -> Option<u32> {
        if self.calls >= MAX_DEPTH {
            return None;
        }
        let names = self.program.rules[reading.rule].variables.clone();
        let variable = |this: &mut Self, index: usize| {
            let arguments = &this.program.lines.readings.arguments[reading.arguments.range()];
            let text = arguments.get(index).map(|argument| argument.text.after(text));
            Ok(Local { text, ..Local::new(names[index], Err(Stop::Unknown)) })
        };
        let sum = self.framed(names.len(), variable, |this| {
            Ok(inners.range().try_fold(0u32, |sum, index| match this.program.tree.inners[index] {
                (Inner::Label(_), _) => Some(sum),
                (Inner::Instruction(line), span) => {
                    let line = this.paste(line, span).ok()?.line;
                    sum.checked_add(this.sure_size(line)?)
                }
                (Inner::Other, _) => None,
            }))
        });
        sum.ok()?
    }
}
