//! The built-in functions.

use std::sync::Arc;

use tenon_source::{Diagnostic, Text};

use super::Evaluator;
use crate::fault::{Outcome, Stop};
use crate::int::checked_size;
use crate::syntax::{List, NodeId};
use crate::value::{Builtin, Origin};
use crate::{BankId, Bits, Int, Kind, paths};

impl Evaluator<'_> {
    #[inline]
    pub(super) fn builtin(&mut self, builtin: Builtin, arguments: List, call: NodeId) -> Outcome {
        use Builtin::*;
        let most = match builtin {
            Assert => 2,
            IncludeBytes | IncludeBinary | IncludeHex => 3,
            _ => 1,
        };
        self.check_count(arguments, 1, most, call)?;
        let given = &self.program.tree.items[arguments.range()];
        let (first, rest) = (given[0], [given.get(1).copied(), given.get(2).copied()]);
        match builtin {
            Assert => self.assert(first, rest[0], call),
            SizeOf => self
                .int(first)
                .and_then(|int| self.size(&int, first))
                .map(|size| Int::from(u64::from(size)).into()),
            LittleEndian => self.little_endian(first),
            Length => Ok(Int::from(self.text(first)?.len() as u64).into()),
            _ if matches!(builtin, BankOf | IncludeBytes | IncludeBinary | IncludeHex)
                && self.stage.has_only_constants() =>
            {
                Err(Stop::Unknown)
            }
            BankOf => self.bank_of(first),
            IncludeBytes => self.include(8, first, rest, call),
            IncludeBinary => self.include(1, first, rest, call),
            IncludeHex => self.include(4, first, rest, call),
            _ => {
                let bytes = encoded(&self.text(first)?, builtin);
                Ok(Int::from_bytes(&bytes).map_err(|message| self.error(message, call))?.into())
            }
        }
    }

    #[inline]
    fn assert(&mut self, condition: NodeId, reason: Option<NodeId>, call: NodeId) -> Outcome {
        let holds = self.truth(condition)?;
        let reason = reason.map(|reason| self.value(reason)).transpose()?;
        if holds {
            return Ok(Kind::Void.into());
        }
        Err(self.failure(call, || {
            let error = Diagnostic::error(match reason.map(|reason| reason.kind) {
                Some(Kind::Int(reason)) => format!("an assertion fails: {}", reason.text()),
                _ => "an assertion fails".into(),
            });
            self.variables().into_iter().fold(error, Diagnostic::help)
        }))
    }

    /// The numbers that the innermost rule or function is working with.
    fn variables(&self) -> Option<String> {
        let shown = self.locals[self.frame..].iter().filter_map(|local| {
            match &local.outcome.as_ref().ok()?.kind {
                Kind::Int(int) => {
                    Some(format!("{} is {int}", self.program.tree.spelling(local.name)))
                }
                _ => None,
            }
        });
        Some(shown.collect::<Vec<_>>().join(", ")).filter(|text| !text.is_empty())
    }

    #[inline]
    fn little_endian(&mut self, node: NodeId) -> Outcome {
        let int = self.int(node)?;
        match self.size(&int, node)? {
            size if size % 8 == 0 => {
                self.spend(u64::from(size) / 8).map(|()| int.reversed().into())
            }
            size => {
                Err(self.error(format!("this has {size} bits, which are not whole bytes"), node))
            }
        }
    }

    fn text(&mut self, node: NodeId) -> Outcome<String> {
        let int = self.int(node)?;
        self.spend(8 * int.words()).map(|()| int.text())
    }

    fn bank_of(&mut self, node: NodeId) -> Outcome {
        let origin = self.value(node)?.origin;
        if self.is_partial {
            return Err(Stop::Unknown);
        }
        match origin {
            Origin::Address(bank) => Ok(Kind::Bank(bank).into()),
            Origin::Symbol(symbol) => match self.program.symbols[symbol].bank {
                BankId::USUAL => Err(self.error("this symbol is in no bank", node)),
                bank => Ok(Kind::Bank(bank).into()),
            },
            Origin::None => Err(self.error("only a symbol or $ has a bank", node)),
        }
    }

    /// Part of a file of bytes, or of digits that have `width` bits each.
    fn include(
        &mut self,
        width: u32,
        name: NodeId,
        range: [Option<NodeId>; 2],
        call: NodeId,
    ) -> Outcome {
        let written = self.text(name)?;
        let [start, count] = range.map(|node| node.map(|node| self.count(node)).transpose());
        let (start, count) = (start?.unwrap_or(0), count?);
        let file = self.data_file(&written).map_err(|error| self.fault(error, name))?;
        let digits = match width {
            8 => None,
            _ => Some(
                digits(&Text::decode(file.to_vec()), width)
                    .map_err(|message| self.error(message, call))?,
            ),
        };
        let length =
            digits.as_ref().map_or(file.len() as u64, |bits| bits.length / u64::from(width));
        let count = count.unwrap_or(length.saturating_sub(start));
        if start.checked_add(count).is_none_or(|end| end > length) {
            let unit = if width == 8 { "bytes" } else { "digits" };
            return Err(self.error(format!("{written} has only {length} {unit}"), call));
        }
        let size =
            checked_size(count * u64::from(width)).map_err(|message| self.error(message, call))?;
        self.spend(if width == 8 { count / 16 } else { length })?;
        Ok(match digits {
            Some(bits) => bits.read(start * u64::from(width), size),
            None => Int::from_bytes(&file[start as usize..][..count as usize])
                .expect("its size was checked"),
        }
        .into())
    }

    fn data_file(&mut self, written: &str) -> Result<Arc<Text>, Diagnostic> {
        self.reads.file = true;
        let from = self.context.sources.line_of(self.spot.span).map_or("", |(file, _)| file);
        let path = paths::resolve(from, written)?;
        if !self.program.data_files.contains_key(&path) {
            let (_, bytes) = self.context.find(&path, written)?;
            self.fuel += 4 * bytes.len() as u64;
            self.program.data_files.insert(path.clone(), bytes.into());
        }
        Ok(self.program.data_files[&path].clone())
    }
}

fn digits(text: &[u8], width: u32) -> Result<Bits, String> {
    let mut bits = Bits::default();
    for &c in text.iter().filter(|c| !b" \t\r\n_".contains(c)) {
        let digit = char::from(c).to_digit(1 << width);
        let digit =
            digit.ok_or_else(|| format!("the file has `{}` among its digits", c.escape_ascii()))?;
        bits.write(bits.length, &Int::from(u64::from(digit)).sized(width));
    }
    Ok(bits)
}

pub(crate) fn encoded(text: &str, encoding: Builtin) -> Vec<u8> {
    let codes = text.chars().map(u32::from);
    match encoding {
        Builtin::Ascii => codes.map(|code| code.try_into().unwrap_or(0)).collect(),
        Builtin::Utf16Be => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        Builtin::Utf16Le => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        Builtin::Utf32Be => codes.flat_map(u32::to_be_bytes).collect(),
        Builtin::Utf32Le => codes.flat_map(u32::to_le_bytes).collect(),
        _ => text.into(),
    }
}
