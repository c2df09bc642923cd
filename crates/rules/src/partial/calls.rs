//! Calls, of `#fn` functions and of the built-in ones.

use super::{Purpose, Shape, VOID, Walked, Walker};
use crate::evaluate::encoded;
use crate::fault::check_count;
use crate::syntax::{List, MAX_DEPTH, NodeId};
use crate::value::Builtin;
use crate::{Int, Kind};

impl<P: Purpose> Walker<'_, P> {
    pub(super) fn call(&mut self, function: NodeId, arguments: List, node: NodeId) -> Walked {
        let arguments = &self.program.tree.items[arguments.range()];
        let function = match self.value(function)? {
            Shape::Other(Kind::Builtin(builtin)) => return self.builtin(builtin, arguments, node),
            Shape::Other(Kind::Function(index)) => &self.program.functions[index as usize],
            other => return Err(self.wrong_kind("a function", &other, function)),
        };
        self.check_count(arguments, function.parameters.len(), node)?;
        if self.calls == MAX_DEPTH {
            let message = format!("functions call one another more than {MAX_DEPTH} deep");
            return Err(self.error(message, node));
        }
        let given = function.parameters.iter().zip(arguments);
        let locals = given.map(|(&name, &argument)| Ok((name, self.value(argument)?)));
        let locals = locals.collect::<Walked<_>>()?;
        self.calls += 1;
        let result = self.framed(locals, |this| this.value(function.body));
        self.calls -= 1;
        result
    }

    pub fn check_count(&self, arguments: &[NodeId], wanted: usize, call: NodeId) -> Walked<()> {
        let checked = check_count("this function", arguments.len(), wanted..=wanted);
        checked.map_err(|message| self.error(message, call))
    }

    fn builtin(&mut self, builtin: Builtin, arguments: &[NodeId], call: NodeId) -> Walked {
        use Builtin::*;
        if matches!(builtin, IncludeBytes | IncludeBinary | IncludeHex) {
            return Err(self.error("a file cannot be read here: give it to a constant", call));
        }
        let has_reason = builtin == Assert && arguments.len() == 2;
        self.check_count(arguments, if has_reason { 2 } else { 1 }, call)?;
        let first = arguments[0];
        match builtin {
            Assert => {
                let holds = self.truth(first)?;
                let (fails, mut message) = (self.graph.not(holds), "an assertion fails".to_owned());
                if let Some(Ok(reason)) = arguments.get(1).map(|&reason| self.text(reason)) {
                    message = format!("{message}: {reason}");
                }
                self.forbid(fails, &message, call).map(|()| VOID)
            }
            SizeOf => {
                let shape = self.value(first)?;
                Ok(Shape::Number(self.sized(&shape, first)?.1, None))
            }
            LittleEndian => self.little_endian(first),
            BankOf => {
                let bank = self.symbol(first).map(|symbol| self.program.symbols[symbol].bank);
                Ok(Shape::Other(Kind::Bank(bank.unwrap_or(self.program.first_bank()))))
            }
            Length => self.text(first).map(|text| self.literal((text.len() as u64).into())),
            _ => {
                let int = Int::from_bytes(&encoded(&self.text(first)?, builtin));
                self.shape(&Kind::Int(int.map_err(|message| self.error(message, call))?), call)
            }
        }
    }

    fn little_endian(&mut self, node: NodeId) -> Walked {
        let shape = self.value(node)?;
        let (of, size) = self.sized(&shape, node)?;
        let Some(bits) = self.graph.known(size).and_then(Int::small).filter(|bits| bits % 8 == 0)
        else {
            return Err(self.error("this is not a fixed number of whole bytes", node));
        };
        let (graph, mut reversed) = (&mut self.graph, None);
        let eight = graph.constant(8i64);
        for low in (0..bits).step_by(8) {
            let low = graph.constant(low);
            let byte = graph.slice(of, low, eight);
            reversed = Some(reversed.map_or(byte, |high| graph.join(high, byte, eight)));
        }
        Ok(Shape::Number(reversed.unwrap_or(size), Some(size)))
    }

    fn text(&mut self, node: NodeId) -> Walked<String> {
        let term = self.number(node)?;
        let text = self.graph.known(term).map(Int::text);
        text.ok_or_else(|| self.error("this string has to be a constant", node))
    }
}
