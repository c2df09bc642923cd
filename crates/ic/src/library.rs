//! The class `Library`, which the course declares in a file and tenon has built in.

use crate::{BuiltInClass, BuiltInMethod, Type};

const INT: Type = Type::INT;
const BOOLEAN: Type = Type::BOOLEAN;
const STRING: Type = Type::STRING;
const INTS: Type = INT.array();

macro_rules! library {
    ($($variant:ident: $name:ident($($parameter:ident),*) -> $result:expr,)*) => {
        #[derive(Clone, Copy, Debug)]
        pub(crate) enum LibraryMethod {
            $($variant),*
        }

        /// In the order of the methods of [`LIBRARY`].
        pub(crate) const LIBRARY_METHODS: &[LibraryMethod] = &[$(LibraryMethod::$variant),*];

        pub static LIBRARY: BuiltInClass = BuiltInClass {
            name: "Library",
            methods: &[$(BuiltInMethod {
                name: stringify!($name),
                parameters: &[$($parameter),*],
                result: $result,
            }),*],
        };
    };
}

library! {
    Print: print(STRING) -> None,
    PrintLine: println(STRING) -> None,
    PrintInt: printi(INT) -> None,
    PrintBoolean: printb(BOOLEAN) -> None,
    ReadByte: readi() -> Some(INT),
    ReadLine: readln() -> Some(STRING),
    IsAtEnd: eof() -> Some(BOOLEAN),
    StringToInt: stoi(STRING, INT) -> Some(INT),
    IntToString: itos(INT) -> Some(STRING),
    StringToArray: stoa(STRING) -> Some(INTS),
    ArrayToString: atos(INTS) -> Some(STRING),
    Random: random(INT) -> Some(INT),
    Time: time() -> Some(INT),
    Exit: exit(INT) -> None,
}
