//! The two built-in classes: `Library` for programs, and `Machine` for the run time.

use tenon_ic::{
    Base, BuiltInClass, BuiltInMethod, Expression, ExpressionKind, Fault, LIBRARY, Type,
};

use super::{Builder, runtime_function};
use crate::ir::{Binary, Condition, FunctionId, Op, Operand, Operands, Place, Routine};

const INT: Type = Type::INT;

#[derive(Clone, Copy)]
enum Intrinsic {
    Op(Op),
    /// The address of a name in the assembly, which is given as a literal.
    Address,
    CollectsAlways,
    /// Runs the program.
    Main,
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
    "argument"(INT, INT) -> Some(INT) => Intrinsic::Op(Op::Routine(Routine::Argument));
    "clear"(INT, INT) -> None => Intrinsic::Op(Op::Routine(Routine::Clear));
    "copy"(INT, INT, INT) -> None => Intrinsic::Op(Op::Routine(Routine::Copy));
    "makeRoom"(INT) -> None => Intrinsic::Op(Op::Routine(Routine::MakeRoom));
    "map"(INT, INT) -> Some(INT) => Intrinsic::Op(Op::Routine(Routine::Map));
    "system"(INT, INT, INT, INT) -> Some(INT) => Intrinsic::Op(Op::Routine(Routine::System));
    "address"(Type::STRING) -> Some(INT) => Intrinsic::Address;
    "collectsAlways"() -> Some(Type::BOOLEAN) => Intrinsic::CollectsAlways;
    "main"(Type::STRING.array()) -> None => Intrinsic::Main;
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
        let operands = [self.named("runtime")].into_iter().chain(arguments.iter().copied());
        (Op::Call(runtime_function(self.unit.program, self.runtime, name)), operands.collect())
    }

    pub(super) fn intrinsic(
        &mut self,
        index: usize,
        arguments: &'a [Expression],
        ty: Type,
    ) -> Operand {
        let mut operands: Operands = arguments.iter().map(|it| self.expression(it)).collect();
        match MEANINGS[index] {
            Intrinsic::Op(op) => self.compute(op, ty, &operands),
            Intrinsic::Address => {
                let ExpressionKind::String(name) = arguments[0].kind else {
                    unreachable!("the run time gives a literal")
                };
                let name = str::from_utf8(&self.runtime.strings[name.index()]);
                self.named(name.expect("a literal is ASCII"))
            }
            Intrinsic::CollectsAlways => i32::from(self.options.collects_always).into(),
            Intrinsic::Main => {
                let program = self.unit.program;
                let main = &program.methods[program.main.index()];
                if main.slot.is_some() {
                    let class = Type::of(Base::Class(main.class));
                    operands.insert(0, self.compute(Op::New(main.class), class, &[]));
                }
                self.compute(Op::Call(FunctionId(program.main.0)), ty, &operands)
            }
        }
    }
}
