//! Resolves names, and checks types and flow, in one walk over each method that also builds the
//! checked tree. The classes and their members are declared first, since a use may come earlier.
//!
//! What is wrong gets the type [`UNKNOWN`], which fits everything, so each mistake is told once.

mod bounds;
mod calls;
mod classes;
mod expressions;
mod flow;
mod names;
mod statements;
mod symbols;

use foldhash::HashMap;
use tenon_source::{Diagnostic, Diagnostics, SourceFile, Span};

use crate::lines::Lines;
use crate::syntax::tree::{self, Tree};
use crate::{Base, BuiltInClass, MethodId, Program, StringId, Type};
pub use names::{Declaration, NameKind, Names, Scope, Use};
use symbols::Symbols;

/// No program can write an array of `void`.
const UNKNOWN: Type = Type::VOID.array();

/// What is wanted of a check. The rest is not kept, which saves most of the memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Goal {
    Diagnostics,
    Names,
    Program,
}

pub(crate) struct Checker<'a> {
    goal: Goal,
    file: &'a SourceFile,
    lines: Lines<'a>,
    tree: &'a Tree<'a>,
    built_in: &'a BuiltInClass,
    program: Program,
    symbols: Symbols<'a>,
    strings: HashMap<Vec<u8>, StringId>,
    errors: Diagnostics,
    /// Shown only for a program with no errors.
    warnings: Diagnostics,
    is_right: bool,
}

pub(crate) fn check<'a>(
    file: &'a SourceFile,
    tree: &'a Tree<'a>,
    built_in: &'a BuiltInClass,
    goal: Goal,
    diagnostics: &mut Diagnostics,
) -> Checker<'a> {
    let program = Program {
        classes: Vec::new(),
        fields: Vec::new(),
        methods: Vec::new(),
        strings: Vec::new(),
        main: MethodId(0),
    };
    let mut checker = Checker {
        goal,
        file,
        lines: Lines::new(file),
        tree,
        built_in,
        program,
        symbols: Symbols::new(tree, file.span(0..file.text.len()), goal == Goal::Names),
        strings: HashMap::default(),
        errors: Diagnostics::default(),
        warnings: Diagnostics::default(),
        is_right: false,
    };
    checker.declare_classes();
    if let Some(methods) = checker.declare_members() {
        for (id, method) in (0..).map(MethodId).zip(&methods) {
            statements::check_body(&mut checker, id, method);
        }
        checker.find_main(&methods);
    }
    checker.is_right = !checker.errors.has_errors();
    let found = if checker.is_right { &mut checker.warnings } else { &mut checker.errors };
    diagnostics.append(std::mem::take(found));
    checker
}

impl Checker<'_> {
    pub fn into_program(self) -> Option<Program> {
        self.is_right.then_some(self.program)
    }

    /// Only a program has any use for lines.
    fn line(&self, span: Span) -> u32 {
        if self.goal == Goal::Program { self.lines.first(span) } else { 0 }
    }

    fn last_line(&self, span: Span) -> u32 {
        if self.goal == Goal::Program { self.lines.last(span) } else { 0 }
    }

    fn resolve_type(&mut self, ty: tree::Type) -> Type {
        let base = match ty.base {
            tree::Base::Int => Base::Int,
            tree::Base::Boolean => Base::Boolean,
            tree::Base::String => Base::String,
            tree::Base::Class(name) => match self.resolve_class(name) {
                Some(class) => Base::Class(class),
                None => return UNKNOWN,
            },
        };
        Type { base, dimensions: ty.dimensions }
    }

    fn fits(&self, value: Type, place: Type) -> bool {
        match (value.base, place.base) {
            _ if value == UNKNOWN || place == UNKNOWN => true,
            (Base::Null, _) => place.is_reference(),
            (Base::Class(class), Base::Class(ancestor)) if value.dimensions == 0 => {
                place.dimensions == 0 && self.symbols.is_subclass(class, ancestor)
            }
            _ => value == place,
        }
    }

    fn type_name(&self, ty: Type) -> String {
        let base = match ty.base {
            _ if ty == UNKNOWN => return "?".into(),
            Base::Int => "int",
            Base::Boolean => "boolean",
            Base::String => "string",
            Base::Class(class) => &self.program.classes[class.index()].name,
            Base::Null => "null",
            Base::Void => "void",
        };
        base.to_owned() + &"[]".repeat(ty.dimensions as usize)
    }

    /// Asks "did you mean ...?", unless the error will not be shown.
    fn suggest<'n>(
        &self,
        error: Diagnostic,
        name: tree::Name,
        candidates: impl Iterator<Item = &'n str>,
    ) -> Diagnostic {
        if self.errors.is_full() {
            return error;
        }
        let guess =
            tenon_source::nearest(self.tree.text(name).as_bytes(), candidates.map(str::as_bytes));
        error.did_you_mean(guess.map(|guess| format!("`{guess}`")))
    }
}
