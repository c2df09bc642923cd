//! The two built-in classes: `Library` for programs, and `Machine` for the run time.

use tenon_ic::{BuiltInClass, BuiltInMethod, Expression, ExpressionKind, Fault, LIBRARY, Type};

use super::Builder;
use crate::ir::{Binary, Condition, Op, Operand, Operands, Place};

const INT: Type = Type::INT;

#[derive(Clone, Copy)]
enum Intrinsic {
    Op(Op),
    /// A routine of `start.s`, or the program.
    External(&'static str),
    /// The address of a name in the assembly, which is given as a literal.
    Address,
}

macro_rules! intrinsics {
    ($($name:literal($($parameter:expr),*) -> $result:expr => $meaning:expr;)*) => {
        /// What the run time can do that IC cannot. An address is an `int`.
        pub static MACHINE: BuiltInClass = BuiltInClass {
            name: "Machine",
            methods: &[$(BuiltInMethod { name: $name, parameters: &[$($parameter),*], result: $result },)*],
        };
        const MEANINGS: &[Intrinsic] = &[$($meaning,)*];
    };
}

intrinsics! {
    "load"(INT) -> Some(INT) => Intrinsic::Op(Op::Load(Place::Word(0)));
    "store"(INT, INT) -> None => Intrinsic::Op(Op::Store(Place::Word(0)));
    "loadByte"(INT) -> Some(INT) => Intrinsic::Op(Op::Load(Place::Byte));
    "storeByte"(INT, INT) -> None => Intrinsic::Op(Op::Store(Place::Byte));
    "below"(INT, INT) -> Some(Type::BOOLEAN) => Intrinsic::Op(Op::Compare(Condition::Below));
    "and"(INT, INT) -> Some(INT) => Intrinsic::Op(Op::Binary(Binary::And));
    "shiftRight"(INT, INT) -> Some(INT) => Intrinsic::Op(Op::Binary(Binary::ShiftRight));
    "addressOf"(Type::STRING) -> Some(INT) => Intrinsic::Op(Op::Reinterpret);
    "stringAt"(INT) -> Some(Type::STRING) => Intrinsic::Op(Op::Reinterpret);
    "argument"(INT, INT) -> Some(INT) => Intrinsic::External("machine.argument");
    "clear"(INT, INT) -> None => Intrinsic::External("machine.clear");
    "copy"(INT, INT, INT) -> None => Intrinsic::External("machine.copy");
    "makeRoom"(INT) -> None => Intrinsic::External("machine.makeRoom");
    "map"(INT, INT) -> Some(INT) => Intrinsic::External("machine.map");
    "system"(INT, INT, INT, INT) -> Some(INT) => Intrinsic::External("machine.system");
    "address"(Type::STRING) -> Some(INT) => Intrinsic::Address;
    "main"(Type::STRING.array()) -> None => Intrinsic::External("program.main");
}

impl<'a> Builder<'a, '_> {
    /// The arguments are checked here, where the line is known.
    pub(super) fn library_call(&mut self, index: usize, arguments: &[Operand]) -> (Op, Operands) {
        let BuiltInMethod { name, parameters, .. } = LIBRARY.methods[index];
        for (&argument, _) in arguments.iter().zip(parameters).filter(|(_, ty)| ty.is_reference()) {
            self.check_not_null(argument);
        }
        if name == "random" {
            self.check(Condition::Greater, [arguments[0], Operand::ZERO], Fault::RandomBound);
        }
        self.runtime_call(name, arguments)
    }

    /// Calls a method on the run time's one object.
    pub(super) fn runtime_call(&mut self, name: &str, arguments: &[Operand]) -> (Op, Operands) {
        let object = Operand::Address(self.named("runtime"));
        (
            Op::External(self.named(format!("runtime.{name}"))),
            [object].iter().chain(arguments).copied().collect(),
        )
    }

    pub(super) fn intrinsic(
        &mut self,
        index: usize,
        arguments: &'a [Expression],
        ty: Type,
    ) -> Operand {
        let op = match (MEANINGS[index], &arguments[0].kind) {
            (Intrinsic::Op(op), _) => op,
            (Intrinsic::External(name), _) => Op::External(self.named(name)),
            (Intrinsic::Address, ExpressionKind::String(name)) => {
                let name = String::from_utf8_lossy(&self.unit.program.strings[name.index()]);
                return Operand::Address(self.named(name));
            }
            (Intrinsic::Address, _) => unreachable!("the run time gives a literal"),
        };
        let operands: Operands = arguments.iter().map(|it| self.expression(it)).collect();
        self.compute(op, ty, &operands)
    }
}
