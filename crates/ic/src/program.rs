//! A checked program: every name is resolved and every expression has its type.
//!
//! The interpreter and the compiler both start here, so they agree on the order of evaluation and
//! on the line that each failed check reports.

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub u32);

        impl $name {
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

ids! {
    ClassId,
    FieldId,
    MethodId,
    /// An index into the `locals` of the method.
    LocalId,
    StringId,
}

#[derive(Debug)]
pub struct Program {
    /// A superclass comes before its subclasses. The built-in class, which has no fields and no
    /// slots, is last, unless some class extends it.
    pub classes: Vec<Class>,
    pub fields: Vec<Field>,
    pub methods: Vec<Method>,
    /// The literals, each text once.
    pub strings: Vec<Vec<u8>>,
    /// If it is not static, it runs on a new object of its class.
    pub main: MethodId,
}

#[derive(Debug)]
pub struct Class {
    pub name: String,
    pub superclass: Option<ClassId>,
    /// The inherited ones come first.
    pub fields: Vec<FieldId>,
    /// The method in each slot of the dispatch table. The superclass's slots come first.
    pub dispatch: Vec<MethodId>,
}

#[derive(Debug)]
pub struct Field {
    pub name: String,
    pub class: ClassId,
    pub ty: Type,
    /// Its place among the `fields` of its class, and of every subclass.
    pub position: u32,
}

#[derive(Debug)]
pub struct Method {
    pub name: String,
    pub class: ClassId,
    /// Its slot in the dispatch table. A static method has none.
    pub slot: Option<u32>,
    /// `this`, unless the method is static, then the parameters, then one for each declaration.
    pub locals: Vec<Local>,
    /// How many of the `locals` a call gives values to.
    pub parameters: u32,
    pub result: Option<Type>,
    pub body: Vec<Statement>,
    /// Of the method's name.
    pub line: u32,
    /// Of the closing brace.
    pub last_line: u32,
}

#[derive(Debug)]
pub struct Local {
    pub name: String,
    pub ty: Type,
    /// The first and last lines on which it is visible.
    pub lines: (u32, u32),
}

/// `int[][]` is `int` with two dimensions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    pub base: Base,
    pub dimensions: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Base {
    Int,
    Boolean,
    String,
    Class(ClassId),
    /// Of the literal `null`.
    Null,
    /// Of a call that gives nothing.
    Void,
}

impl Type {
    pub const INT: Type = Type::of(Base::Int);
    pub const BOOLEAN: Type = Type::of(Base::Boolean);
    pub const STRING: Type = Type::of(Base::String);
    pub const VOID: Type = Type::of(Base::Void);

    pub const fn of(base: Base) -> Type {
        Type { base, dimensions: 0 }
    }

    pub const fn array(self) -> Type {
        Type { dimensions: self.dimensions + 1, ..self }
    }

    pub fn element(self) -> Option<Type> {
        Some(Type { dimensions: self.dimensions.checked_sub(1)?, ..self })
    }

    pub fn is_reference(self) -> bool {
        self.dimensions > 0 || !matches!(self.base, Base::Int | Base::Boolean | Base::Void)
    }
}

/// How an array holds its elements, for the interpreter and the compiler alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Element {
    Int,
    /// Of a `boolean[]` or a string.
    Byte,
    Reference,
}

impl Element {
    pub const ALL: [Element; 3] = [Element::Int, Element::Byte, Element::Reference];

    /// From the type of one element, not that of the array.
    pub fn of(ty: Type) -> Element {
        match ty {
            Type::INT => Element::Int,
            Type::BOOLEAN => Element::Byte,
            _ => Element::Reference,
        }
    }

    /// In bytes.
    pub fn size(self) -> i32 {
        match self {
            Element::Byte => 1,
            Element::Int | Element::Reference => 4,
        }
    }
}

/// Blocks are spliced into the list around them. A declaration with no value leaves nothing, and
/// nor does a statement that no path reaches.
#[derive(Debug)]
pub struct Statement {
    pub kind: StatementKind,
    pub line: u32,
}

#[derive(Debug)]
pub enum StatementKind {
    /// The place is a `Local`, a `Field` or an `Element`. Its parts are evaluated, then the value,
    /// and then come its checks.
    Assign {
        place: Expression,
        value: Expression,
    },
    Call(Expression),
    /// A chain of `else if` is one statement, with an arm for each condition.
    If {
        arms: Vec<(Expression, Vec<Statement>)>,
        otherwise: Vec<Statement>,
    },
    While {
        condition: Expression,
        body: Vec<Statement>,
    },
    Return(Option<Expression>),
    Break,
    Continue,
}

#[derive(Debug)]
pub struct Expression {
    pub kind: ExpressionKind,
    pub ty: Type,
    /// What a failed check reports: the line of the operator, the bracket, the member or `new`.
    pub line: u32,
}

#[derive(Debug)]
pub enum ExpressionKind {
    /// Also `false` and `null`, which are 0, and `true`, which is 1.
    Constant(i32),
    String(StringId),
    /// Also `this`.
    Local(LocalId),
    Field(Box<Expression>, FieldId),
    /// The array and the index.
    Element(Box<[Expression; 2]>),
    Length(Box<Expression>),
    New(ClassId),
    NewArray(Box<Expression>),
    Negate(Box<Expression>),
    Not(Box<Expression>),
    Binary(Operator, Box<[Expression; 2]>),
    /// The receiver of a virtual call is its first argument.
    Call(Callee, Vec<Expression>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Callee {
    Static(MethodId),
    /// The method that the receiver's declared class has. Its slot chooses the one that runs.
    Virtual(MethodId),
    /// An index into the methods of the built-in class.
    BuiltIn(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Concatenate,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Equal,
    NotEqual,
    And,
    Or,
}

/// A class of static methods that a program can call without declaring it.
#[derive(Debug)]
pub struct BuiltInClass {
    pub name: &'static str,
    pub methods: &'static [BuiltInMethod],
}

#[derive(Debug)]
pub struct BuiltInMethod {
    pub name: &'static str,
    pub parameters: &'static [Type],
    pub result: Option<Type>,
}

/// A check that a running program failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Fault {
    NullReference,
    IndexOutOfBounds,
    NegativeSize,
    DivisionByZero,
    StackOverflow,
    OutOfMemory,
    RandomBound,
}

impl Fault {
    pub fn message(self) -> &'static str {
        match self {
            Fault::NullReference => "Runtime Error: Null pointer dereference!",
            Fault::IndexOutOfBounds => "Runtime Error: Array index out of bounds!",
            Fault::NegativeSize => "Runtime Error: Array allocation with negative array size!",
            Fault::DivisionByZero => "Runtime Error: Division by zero!",
            Fault::StackOverflow => "Runtime Error: Stack overflow!",
            Fault::OutOfMemory => "Runtime Error: Out of memory!",
            Fault::RandomBound => "Runtime Error: Random bound is not positive!",
        }
    }
}
