//! What names stand for: variables, symbols, members and `$`.

use tenon_source::{Diagnostic, nearest};

use super::{Evaluator, Local, Stage};
use crate::fault::{Outcome, Stop};
use crate::syntax::{Name, NodeId};
use crate::value::{BUILTINS, Builtin, Origin};
use crate::{Int, Kind, Legacy, SymbolId, Value};

impl Evaluator<'_> {
    #[inline]
    pub(super) fn name(&mut self, name: Name, node: NodeId) -> Outcome {
        match self.local(name) {
            Some(local) => local.outcome.clone(),
            None => self.outer_name(name, node),
        }
    }

    #[inline]
    pub(super) fn local(&self, name: Name) -> Option<&Local> {
        self.locals[self.frame..].iter().rfind(|local| local.name == name)
    }

    #[inline]
    fn outer_name(&mut self, name: Name, node: NodeId) -> Outcome {
        if let Some(symbol) = self.program.symbols.find(None, name) {
            return self.symbol(symbol);
        }
        match self.program.builtin(name) {
            Some(Builtin::Address) => {
                let address =
                    self.address().map_err(|stop| stop.through(self.program.tree.span(node)))?;
                Ok(Value { kind: Kind::Int(address), origin: Origin::Address(self.spot.bank) })
            }
            Some(builtin) => Ok(Kind::Builtin(builtin).into()),
            None => Err(self.undefined(None, name, node)),
        }
    }

    #[inline]
    fn symbol(&mut self, id: SymbolId) -> Outcome {
        let symbol = &self.program.symbols[id];
        self.reads.note(id, symbol);
        symbol.outcome.clone().map(|value| Value { origin: Origin::Symbol(id), ..value })
    }

    /// The address of the statement, which must in the end fall on a whole unit.
    #[inline(always)]
    pub fn address(&mut self) -> Outcome<Int> {
        self.reads.address = true;
        let (bank, position) = (self.program.bank(self.spot.bank), self.spot.position);
        match self.stage {
            _ if self.is_partial => Err(Stop::Unknown),
            Stage::Declaring | Stage::Declared => Err(Stop::Unknown),
            Stage::Final if !bank.is_whole(position) => Err(within_unit(position, bank.unit)),
            _ => Ok(bank.address(position)),
        }
    }

    pub(super) fn scope(&mut self, dots: u32, node: NodeId) -> Outcome {
        self.reads.scope = true;
        match self.program.symbols.scope(self.spot.latest, dots) {
            _ if self.stage.has_only_constants() => Err(Stop::Unknown),
            Some(symbol) => self.symbol(symbol),
            None => {
                Err(self.error("no label comes before this for so many dots to nest under", node))
            }
        }
    }

    pub(super) fn member(&mut self, of: NodeId, name: Name, node: NodeId) -> Outcome {
        let value = self.value(of)?;
        let parent = if let Origin::Symbol(parent) = value.origin { Some(parent) } else { None };
        if let Some(nested) = parent.and_then(|_| self.program.symbols.find(parent, name)) {
            return self.symbol(nested);
        }
        let member = match (&value.kind, self.program.tree.names.get(name.0)) {
            (Kind::Bank(bank), spelling) => self.program.bank(*bank).member(spelling),
            (Kind::Struct(members), _) => {
                members.values.iter().find(|member| member.0 == name).map(|member| member.1.clone())
            }
            (Kind::Int(int), b"size") => Some(Int::from(u64::from(self.size(int, of)?)).into()),
            _ => None,
        };
        member.ok_or_else(|| match (parent, &value.kind) {
            (Some(_), Kind::Int(_)) => self.undefined(parent, name, node),
            _ => {
                self.error(format!("this has no member {}", self.program.tree.spelling(name)), node)
            }
        })
    }

    #[cold]
    fn undefined(&self, parent: Option<SymbolId>, name: Name, node: NodeId) -> Stop {
        if self.is_partial || !matches!(self.stage, Stage::Declared | Stage::Final) {
            return Stop::Unknown;
        }
        let program = &*self.program;
        let spelling = program.tree.spelling(name);
        let within = parent.map(|parent| program.full_name(parent) + ".").unwrap_or_default();
        let error = Diagnostic::error(format!("{within}{spelling} is not defined"));
        let siblings = program.symbols.all.iter().filter(|symbol| symbol.parent == parent);
        let names =
            siblings.map(|it| it.name).chain(self.locals[self.frame..].iter().map(|it| it.name));
        let error = match BUILTINS.iter().find(|row| row.2 == spelling) {
            Some(row) if program.legacy == Legacy::Off => {
                error.help(format!("write {}, or give --legacy=on", row.1))
            }
            _ if !self.explains => error,
            _ => error.did_you_mean(nearest(
                spelling.as_bytes(),
                names.map(|it| program.tree.names.get(it.0)),
            )),
        };
        self.fault(error, node)
    }
}

#[cold]
fn within_unit(position: u64, unit: u64) -> Stop {
    let message = format!("this lies {} bits into an address of {unit}", position % unit);
    Stop::unplaced(Diagnostic::error(message).help(format!("#align {unit} goes on to the next")))
}
