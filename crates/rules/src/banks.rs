//! Banks: ranges of addresses, each with its own counter and its own place in the output.

use tenon_source::{Diagnostic, Span, nearest};

use crate::evaluate::Evaluator;
use crate::fault::{Fault, Outcome, Stop};
use crate::int::Arithmetic;
use crate::syntax::{BankFields, NodeId};
use crate::{Int, Kind, Value};

/// No position or size, in bits, is this large. That keeps their sums from overflowing.
pub(crate) const MAX_POSITION: u64 = 1 << 60;

const FIELDS: &[&str] = &["bits", "addr", "addr_end", "size", "outp", "fill", "labelalign", "data"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BankId(pub(crate) u32);

impl BankId {
    /// The one that a program has without a `#bankdef`.
    pub const USUAL: BankId = BankId(0);

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Debug)]
pub struct Bank {
    pub name: String,
    pub span: Span,
    /// How many bits one address holds.
    pub unit: u64,
    /// Its first address.
    pub start: Int,
    /// In bits, as are the next two.
    pub size: Option<u64>,
    /// Its place in the output. Without one it can only reserve.
    pub output: Option<u64>,
    pub label_alignment: u64,
    pub is_filled: bool,
    pub data: Value,
}

impl Bank {
    pub(crate) fn new(name: String, span: Span) -> Bank {
        Bank {
            name,
            span,
            unit: 8,
            start: 0i64.into(),
            size: None,
            output: Some(0),
            label_alignment: 0,
            is_filled: false,
            data: Kind::Void.into(),
        }
    }

    /// The address of the unit that holds the bit at `position`.
    #[inline(always)]
    pub fn address(&self, position: u64) -> Int {
        &self.start + &(self.units(position) as i64).into()
    }

    /// How many whole units so many bits are. Layout asks all the time, and a division is slow.
    #[inline]
    pub(crate) fn units(&self, bits: u64) -> u64 {
        if self.unit.is_power_of_two() {
            bits >> self.unit.trailing_zeros()
        } else {
            bits / self.unit
        }
    }

    /// Whether a unit starts at `position`.
    #[inline]
    pub(crate) fn is_whole(&self, position: u64) -> bool {
        self.units(position) * self.unit == position
    }

    /// The first position from `position` on whose address, in bits, is a multiple of `alignment`.
    #[inline]
    pub(crate) fn aligned(&self, position: u64, alignment: u64) -> u64 {
        if alignment == 0 {
            return position;
        }
        let start = self.start.apply(Arithmetic::Remainder, &alignment.into());
        let start = start.ok().and_then(|start| start.small()).unwrap_or(0);
        let address = i128::from(start) * i128::from(self.unit) + i128::from(position);
        (position + (-address).rem_euclid(alignment.into()) as u64).min(MAX_POSITION)
    }

    pub(crate) fn member(&self, name: &[u8]) -> Option<Value> {
        let number =
            |number: Option<u64>| number.map_or(Kind::Void.into(), |it| Int::from(it).into());
        Some(match name {
            b"bits" => number(Some(self.unit)),
            b"addr" => self.start.clone().into(),
            b"outp" => number(self.output),
            b"size" => number(self.size.map(|size| size / self.unit)),
            b"size_b" => number(self.size),
            b"data" => self.data.clone(),
            _ => return None,
        })
    }

    fn overlaps(&self, other: &Bank) -> bool {
        let reaches = |first: &Bank, second: &Bank| match (first.output, second.output) {
            (Some(start), Some(next)) => first.size.is_none_or(|size| start + size > next),
            _ => false,
        };
        reaches(self, other) && reaches(other, self)
    }
}

impl Evaluator<'_> {
    /// Works out the fields of a `#bankdef`, which can use constants and no addresses.
    pub(crate) fn define_bank(&mut self, id: BankId, fields: &BankFields) -> Outcome<()> {
        let mut values = [None; FIELDS.len()];
        let mut bank = Bank { output: None, ..self.program.bank(id).clone() };
        for &(name, value, span) in fields {
            let name = self.program.tree.names.get(name.0);
            let Some(index) = FIELDS.iter().position(|known| known.as_bytes() == name) else {
                let guess = nearest(name, FIELDS.iter().map(|known| known.as_bytes()));
                let error = Diagnostic::error("a bank has no such field").did_you_mean(guess);
                return Err(Stop::Error(Fault::new(error, span)));
            };
            bank.is_filled |= name == b"fill";
            values[index] = value;
            value.map(|node| self.known(node)).transpose()?;
        }
        let [unit, start, end, size, output, _, label_alignment, data] = values;
        bank.unit =
            unit.map(|node| self.unit(node)).transpose()?.unwrap_or(self.program.banks[0].unit);
        bank.start = start.map(|node| self.int(node)).transpose()?.unwrap_or(bank.start);
        bank.size = match (size, end) {
            (Some(_), Some(_)) => {
                return Err(Stop::error("give size or addr_end, not both", bank.span));
            }
            (Some(node), None) => Some(self.bits(node, &0i64.into(), bank.unit)?),
            (None, Some(node)) => Some(self.bits(node, &bank.start, bank.unit)?),
            (None, None) => None,
        };
        let mut plain =
            |node: Option<NodeId>| node.map(|it| self.bits(it, &0i64.into(), 1)).transpose();
        (bank.output, bank.label_alignment) =
            (plain(output)?, plain(label_alignment)?.unwrap_or(0));
        bank.data = data.map(|node| self.value(node)).transpose()?.unwrap_or(bank.data);
        self.program.banks[id.index()] = bank;
        Ok(())
    }

    pub(crate) fn unit(&mut self, node: NodeId) -> Outcome<u64> {
        match self.bits(node, &0i64.into(), 1)? {
            0 => {
                Err(Stop::error("an address holds at least one bit", self.program.tree.span(node)))
            }
            unit => Ok(unit),
        }
    }

    /// How many bits lie between `start` and the value of `node`, which count in `unit`s.
    pub(crate) fn bits(&mut self, node: NodeId, start: &Int, unit: u64) -> Outcome<u64> {
        let (value, span) = (self.int(node)?, self.program.tree.span(node));
        if value.compare(start).is_lt() {
            return Err(Stop::error(format!("this is {value}, and cannot be below {start}"), span));
        }
        let units = value.apply(Arithmetic::Subtract, start).ok().and_then(|units| units.to_u64());
        let bits =
            units.and_then(|units| units.checked_mul(unit)).filter(|&bits| bits < MAX_POSITION);
        bits.ok_or_else(|| Stop::error(format!("this is {value}, which is past 2^60 bits"), span))
    }

    pub(crate) fn check_banks_apart(&mut self) {
        let mut banks: Vec<_> =
            self.program.banks[1..].iter().filter(|it| it.output.is_some()).collect();
        banks.sort_by_key(|bank| (bank.output, bank.size != Some(0)));
        for pair in banks.windows(2).filter(|pair| pair[0].overlaps(pair[1])) {
            let (first, second) =
                if pair[0].span < pair[1].span { (pair[0], pair[1]) } else { (pair[1], pair[0]) };
            let message =
                format!("the outputs of banks {} and {} overlap", first.name, second.name);
            let error =
                Diagnostic::error(message).at(first.span).also(second.span, "the other bank");
            self.context
                .diagnostics
                .push(error.help("outp counts bits, and size counts addresses"));
        }
    }
}
