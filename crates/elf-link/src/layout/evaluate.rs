//! The values of a script's expressions.
//!
//! A value is a plain number, an absolute address, or an address in a section. The difference shows
//! inside an output section, where GNU ld counts a plain number from the section's start, and
//! applies an operator with one to the offset: `. = 0x1fe` and `. = (. + 15) & ~15` both rely on it.

use tenon_source::Diagnostic;

use super::addresses::Pass;
use crate::script::{Binary, Expression, Function, Query, Unary};
use crate::symbols::{Anchor, Definition, Marks};
use crate::tables::Table;
use crate::{Fallible, Link, NONE, align_up, report};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Value {
    pub number: u64,
    pub base: Base,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Base {
    #[default]
    Number,
    Absolute,
    Section(u32),
}

impl Value {
    fn plain(number: u64) -> Value {
        Value { number, base: Base::Number }
    }

    pub(super) fn absolute(number: u64) -> Value {
        Value { number, base: Base::Absolute }
    }

    pub(super) fn within(output: usize, number: u64) -> Value {
        Value { number, base: Base::Section(output as u32) }
    }

    pub fn output(self) -> Option<u32> {
        if let Base::Section(output) = self.base { Some(output) } else { None }
    }
}

impl Pass<'_, '_> {
    pub(super) fn evaluate(&mut self, expression: &Expression) -> Fallible<Value> {
        Ok(match expression {
            Expression::Number(number) => Value::plain(*number),
            Expression::Dot => self.dot_value(self.dot),
            Expression::Symbol(name) => self.symbol(name)?,
            Expression::HeadersSize => Value::plain(self.link.layout.headers_size),
            Expression::PageSize => Value::plain(self.link.options.page_size()),
            Expression::Unary(operator, operand) => {
                let number = self.evaluate(operand)?.number;
                Value::plain(match operator {
                    Unary::Negate => number.wrapping_neg(),
                    Unary::Not => (number == 0).into(),
                    Unary::Complement => !number,
                })
            }
            Expression::Binary(operator, sides) => {
                let (left, right) = (self.evaluate(&sides[0])?, self.evaluate(&sides[1])?);
                self.binary(*operator, left, right)?
            }
            Expression::Choice(parts) => {
                let is_false = self.evaluate(&parts[0])?.number == 0;
                self.evaluate(&parts[1 + usize::from(is_false)])?
            }
            Expression::Call(function, arguments) => {
                let values: Vec<_> = arguments
                    .iter()
                    .map(|argument| self.evaluate(argument))
                    .collect::<Fallible<_>>()?;
                self.call(*function, values[0], values.get(1).copied())
            }
            Expression::Query(query, name) => self.query(*query, name)?,
            Expression::Assert(condition, message) => {
                let value = Some(self.evaluate(condition)?).filter(|value| value.number != 0);
                value.ok_or_else(|| Diagnostic::error(message))?
            }
        })
    }

    fn dot_value(&self, number: u64) -> Value {
        self.inside.map_or(Value::absolute(number), |output| Value::within(output, number))
    }

    fn binary(&self, operator: Binary, left: Value, right: Value) -> Fallible<Value> {
        let base = match (left.base, right.base) {
            (base, Base::Number) | (Base::Number, base) => base,
            (one, other) if one == other => Base::Number,
            _ => Base::Absolute,
        };
        let start = match base {
            Base::Section(output) if self.inside.is_some() => {
                self.link.outputs[output as usize].address
            }
            _ => 0,
        };
        let [a, b] = [left, right]
            .map(|side| side.number.wrapping_sub(if side.base == base { start } else { 0 }));
        let truth = |truth: bool| Ok(Value::plain(truth.into()));
        let number = match operator {
            Binary::Divide | Binary::Remainder if b == 0 => {
                return Err(Diagnostic::error("this divides by zero"));
            }
            Binary::Divide => (a as i64).wrapping_div(b as i64) as u64,
            Binary::Remainder => (a as i64).wrapping_rem(b as i64) as u64,
            Binary::Multiply => a.wrapping_mul(b),
            Binary::Add => a.wrapping_add(b),
            Binary::Subtract => a.wrapping_sub(b),
            Binary::ShiftLeft => a.wrapping_shl(b as u32),
            Binary::ShiftRight => a.wrapping_shr(b as u32),
            Binary::And => a & b,
            Binary::Xor => a ^ b,
            Binary::Or => a | b,
            Binary::Less => return truth(a < b),
            Binary::LessOrEqual => return truth(a <= b),
            Binary::Greater => return truth(a > b),
            Binary::GreaterOrEqual => return truth(a >= b),
            Binary::Equal => return truth(a == b),
            Binary::NotEqual => return truth(a != b),
            Binary::Both => return truth(a != 0 && b != 0),
            Binary::Either => return truth(a != 0 || b != 0),
        };
        Ok(Value { number: number.wrapping_add(start), base })
    }

    fn call(&mut self, function: Function, first: Value, second: Option<Value>) -> Value {
        let (other, page) = (second.unwrap_or(first), self.link.options.page_size());
        let round = |value: u64, unit: u64| value.checked_next_multiple_of(unit).unwrap_or(value);
        match function {
            Function::Absolute => Value::absolute(first.number),
            Function::Align if second.is_none() => self.dot_value(round(self.dot, first.number)),
            Function::Align => Value { number: round(first.number, other.number), ..first },
            Function::Max => std::cmp::max_by_key(first, other, |value| value.number),
            Function::Min => std::cmp::min_by_key(first, other, |value| value.number),
            Function::Log2Ceiling => {
                Value::plain((64 - first.number.saturating_sub(1).leading_zeros()).into())
            }
            Function::DataSegmentAlign => self.dot_value(
                round(self.dot, first.number).wrapping_add(self.dot % first.number.max(1)),
            ),
            Function::RelroEnd if !self.link.options.no_relro => {
                let end = align_up(other.number, page);
                self.link.layout.relro_end = Some(end);
                self.dot_value(end)
            }
            Function::RelroEnd => other,
            Function::DataSegmentEnd => first,
            Function::TextSegmentStart => self.link.options.image_base.map_or(first, Value::plain),
        }
    }

    fn query(&mut self, query: Query, name: &str) -> Fallible<Value> {
        let link = &*self.link;
        let missing = || Diagnostic::error(format!("there is no output section {name}"));
        let index = || link.output_named(name.as_bytes()).ok_or_else(missing);
        Ok(match query {
            Query::Address => Value::within(index()?, link.outputs[index()?].address),
            Query::LoadAddress => Value::absolute(link.outputs[index()?].load_address),
            Query::Size => Value::plain(match link.output_named(name.as_bytes()) {
                Some(index) => link.outputs[index].size,
                // A section of the usual layout, the script or the linker may have come to nothing.
                None if !link.script.has_sections || link.is_table(name.as_bytes()) => 0,
                None if link.script.rules().any(|rule| rule.name == name) => 0,
                None => return Err(missing()),
            }),
            Query::Alignment => Value::plain(link.outputs[index()?].alignment),
            Query::Origin => Value::absolute(link.layout.regions[self.region(name)?].origin),
            Query::Length => Value::plain(link.layout.regions[self.region(name)?].length),
            Query::Defined => {
                let is_defined =
                    link.symbols.get(name).is_some_and(|id| match link.symbols[id].definition() {
                        Definition::Computed(index) => {
                            let computed = &link.computed[index as usize];
                            self.assigned[index as usize].is_some()
                                || computed.anchor.is_some()
                                || computed.replaced.is_some()
                        }
                        definition => definition != Definition::None,
                    });
                Value::plain(is_defined.into())
            }
        })
    }

    fn symbol(&self, name: &str) -> Fallible<Value> {
        let link = &*self.link;
        let symbol = link.symbols.get(name).map(|id| &link.symbols[id]);
        let place = match symbol.map(|symbol| (symbol.definition(), symbol)) {
            Some((Definition::Computed(index), _)) => {
                match link.computed[index as usize].replaced {
                    Some((file, entry)) if self.assigned[index as usize].is_none() => {
                        let object = &link.objects[file as usize];
                        link.locate(
                            file,
                            entry,
                            object.section_index(entry, &object.symbols[entry as usize]),
                        )
                    }
                    _ => return Ok(link.computed[index as usize].value),
                }
            }
            Some((Definition::Object(file, index), symbol))
                if !symbol.marks().contains(Marks::IFUNC) =>
            {
                link.locate(file, index, symbol.section)
            }
            Some((Definition::Object(..) | Definition::Library(..), _)) => {
                return Err(Diagnostic::error(format!(
                    "the address of `{name}` is not known until the program runs"
                )));
            }
            _ => {
                return Err(report::with_near_miss(
                    link,
                    name.as_bytes(),
                    Diagnostic::error(format!("`{name}` is not defined")),
                ));
            }
        };
        match place {
            Some((NONE, number)) => Ok(Value::plain(number)),
            Some((output, address)) => Ok(Value::within(output as usize, address)),
            None => Err(Diagnostic::error(format!("`{name}` is in a section that is discarded"))),
        }
    }
}

impl Link<'_> {
    pub(super) fn anchor_value(&self, anchor: Anchor) -> Value {
        let in_memory = || self.loaded_outputs().filter(|(_, output)| output.takes_memory());
        let end = |found: Option<(usize, &super::OutputSection)>| {
            found.map(|(index, output)| Value::within(index, output.end()))
        };
        let named = |name| self.output_named(name).map(|index| (index, &self.outputs[index]));
        let in_table = |table, offset| {
            let section = self.table(table);
            Some(Value::within(section.output as usize, self.address_in(section, offset)?))
        };
        let data_end = || end(in_memory().rfind(|(_, output)| output.has_bytes()));
        let value =
            match anchor {
                Anchor::Headers => self.layout.headers_address.map(Value::absolute),
                Anchor::CodeEnd => end(in_memory()
                    .rfind(|(_, output)| output.flags.contains(object::elf::SHF_EXECINSTR))),
                Anchor::DataEnd => data_end(),
                Anchor::BssStart => named(b".bss")
                    .filter(|(_, bss)| bss.is_emitted)
                    .map(|(index, bss)| Value::within(index, bss.address))
                    .or_else(data_end),
                Anchor::End => end(in_memory().next_back()),
                Anchor::SectionStart(name) => {
                    named(name).map(|(index, output)| Value::within(index, output.address))
                }
                Anchor::SectionEnd(name) => end(named(name)),
                Anchor::Table(table) => in_table(table, 0),
                Anchor::StartUpRelocationsEnd => in_table(
                    Table::PltRelocations,
                    if self.is_dynamic { 0 } else { self.table(Table::PltRelocations).size },
                ),
                Anchor::TlsModule if self.options.is_shared() => {
                    Some(Value::absolute(self.layout.tls_start))
                }
                Anchor::TlsModule => Some(Value::absolute(self.layout.thread_pointer)),
            };
        // Both ends of a part that is missing get the same address, within reach of the code.
        value
            .or_else(|| {
                in_memory().next().map(|(index, output)| Value::within(index, output.address))
            })
            .unwrap_or_default()
    }
}
