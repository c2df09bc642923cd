//! Gives each expression its type, and each variable its declaration.

use tenon_source::{Diagnostic, Span};

use super::UNKNOWN;
use super::statements::Body;
use super::symbols::{Entity, Symbol};
use crate::syntax::tree::{self, ExpressionId, Name};
use crate::syntax::unescape;
use crate::{Base, ClassId, Expression, ExpressionKind, LocalId, Operator, StringId, Type};

/// What stands for an expression whose error has been reported.
pub(super) const WRONG: Expression =
    Expression { kind: ExpressionKind::Constant(0), ty: UNKNOWN, line: 0 };

impl Body<'_, '_> {
    pub fn node(&self, kind: ExpressionKind, ty: Type, span: Span) -> Expression {
        Expression { kind, ty, line: self.checker.line(span) }
    }

    pub fn wrong(&mut self, error: Diagnostic) -> Expression {
        self.report(error);
        WRONG
    }

    /// An expression that may be a call with no result.
    pub fn expression(&mut self, id: ExpressionId) -> Expression {
        use ExpressionKind::{Constant, New, NewArray, Not};
        use tree::ExpressionKind as Syntax;
        let &tree::Expression { ref kind, span } = &self.tree[id];
        match *kind {
            Syntax::Integer(value) => self.node(Constant(value as i32), Type::INT, span),
            Syntax::Boolean(value) => self.node(Constant(value.into()), Type::BOOLEAN, span),
            Syntax::Null => self.node(Constant(0), Type::of(Base::Null), span),
            Syntax::String => self.string(span),
            Syntax::This => self.this(span, &|| "`this`".into()),
            Syntax::Variable(name) => self.read(name),
            Syntax::Field(object, name) => self.field(object, name),
            Syntax::Element(array, bracket, index) => self.element(array, bracket, index),
            Syntax::Length(array, word) => self.length(array, word),
            Syntax::Call(ref call) => self.call(call),
            Syntax::New(name) => (self.checker.resolve_class(name))
                .map_or(WRONG, |class| self.node(New(class), Type::of(Base::Class(class)), span)),
            Syntax::NewArray(ref element, length) => {
                let element = self.checker.resolve_type(**element);
                let length = self.fitting(length, Type::INT, &|| "an array's length".into());
                let ty = if element == UNKNOWN { UNKNOWN } else { element.array() };
                self.node(NewArray(Box::new(length)), ty, span)
            }
            Syntax::Negate(operand) => {
                let operand = self.operand(operand, Type::INT, '-', span);
                let kind = match operand.kind {
                    Constant(value) => Constant(value.wrapping_neg()),
                    _ => ExpressionKind::Negate(Box::new(operand)),
                };
                self.node(kind, Type::INT, span)
            }
            Syntax::Not(operand) => {
                let operand = self.operand(operand, Type::BOOLEAN, '!', span);
                self.node(Not(Box::new(operand)), Type::BOOLEAN, span)
            }
            Syntax::Binary(left, sign, right) => self.binary(left, sign, right),
            Syntax::Parenthesized(inner) => self.expression(inner),
            Syntax::Broken => WRONG,
        }
    }

    /// An expression that must have a value.
    pub fn value(&mut self, id: ExpressionId) -> Expression {
        let value = self.expression(id);
        if value.ty == Type::VOID {
            let error = Diagnostic::error("this call gives no value").at(self.tree[id].span);
            return self.wrong(error.help("a call of a void method is only a statement"));
        }
        value
    }

    /// An expression that must fit a type. `role` says what it is, if it does not.
    pub fn fitting(
        &mut self,
        id: ExpressionId,
        wanted: Type,
        role: &dyn Fn() -> String,
    ) -> Expression {
        let value = self.value(id);
        if self.checker.fits(value.ty, wanted) {
            return value;
        }
        let [wanted_name, found] = [wanted, value.ty].map(|ty| self.checker.type_name(ty));
        let error = Diagnostic::error(format!("{} must be {wanted_name}, not {found}", role()));
        self.wrong(self.advise(error.at(self.tree[id].span), value.ty, wanted))
    }

    /// Says how to get from one type to another, or why there is no way.
    fn advise(&self, error: Diagnostic, found: Type, wanted: Type) -> Diagnostic {
        let are_related = || self.checker.fits(Type::of(found.base), Type::of(wanted.base));
        let help = match (found, wanted) {
            (Type::INT, Type::STRING) => "Library.itos gives the digits of an int",
            (Type::STRING, Type::INT) => "Library.stoi reads an int from a string",
            (Type::INT, Type::BOOLEAN) => "compare it, as in `x != 0`",
            (_, Type::BOOLEAN) if found.is_reference() => "compare it, as in `x != null`",
            _ if found.dimensions == wanted.dimensions && are_related() => {
                "an array fits only its own type, even if its elements are of a subclass"
            }
            _ if found.base != Base::Null && self.checker.fits(wanted, found) => {
                "an object fits its superclasses but not its subclasses, and IC has no casts"
            }
            _ => return error,
        };
        error.help(help)
    }

    fn string(&mut self, span: Span) -> Expression {
        let checker = &mut *self.checker;
        let text = unescape(&checker.file.text[checker.file.range(span)]).unwrap_or_default();
        let id = *checker.strings.entry(text).or_insert_with_key(|text| {
            checker.program.strings.push(text.clone());
            StringId(checker.program.strings.len() as u32 - 1)
        });
        self.node(ExpressionKind::String(id), Type::STRING, span)
    }

    /// The current object. `user` says what needs it, if there is none.
    pub fn this(&mut self, span: Span, user: &dyn Fn() -> String) -> Expression {
        let method = self.method();
        if method.slot.is_some() {
            return self.node(ExpressionKind::Local(LocalId(0)), method.locals[0].ty, span);
        }
        let message = format!("{} needs an object, but `{}` is static", user(), method.name);
        let class = &self.checker.program.classes[method.class.index()].name;
        let help = format!("a static method has no `this`: make an object with `new {class}()`");
        self.wrong(Diagnostic::error(message).at(span).help(help))
    }

    fn read(&mut self, name: Name) -> Expression {
        let variable = self.variable(name);
        if let ExpressionKind::Local(local) = variable.kind
            && !self.flow.is_assigned(local)
        {
            let symbols = &self.checker.symbols;
            let declared = symbols.local(name).map(|id| symbols.get(id).span).unwrap_or_default();
            let message = format!("`{}` may be read before it is assigned", self.tree.text(name));
            let error = Diagnostic::error(message).at(name.span).also(declared, "declared here");
            self.report(
                error.help("give it a value where it is declared, or on every path to here"),
            );
            self.flow.assign(local);
        }
        variable
    }

    /// A bare name: a local, or else a field of `this`.
    pub fn variable(&mut self, name: Name) -> Expression {
        let (class, text) = (self.method().class, self.tree.text(name));
        let symbols = &mut self.checker.symbols;
        let Some(id) = symbols.local(name).or_else(|| symbols.member(class, text)) else {
            let symbols = &self.checker.symbols;
            let known = symbols.locals().chain(symbols.members(class).filter(is_field));
            let known = known.map(|symbol| symbol.name).chain(["true", "false", "null", "this"]);
            let error = Diagnostic::error(format!("there is no variable `{text}`")).at(name.span);
            return self.wrong(self.checker.suggest(error, name, known));
        };
        match symbols.used(name, id) {
            Symbol { entity: Entity::Local(_, local), .. } => {
                let ty = self.method().locals[local.index()].ty;
                self.node(ExpressionKind::Local(local), ty, name.span)
            }
            member if is_field(&member) => {
                let this = self.this(name.span, &|| format!("the field `{text}`"));
                self.select(this, member, name)
            }
            method => self.select(WRONG, method, name),
        }
    }

    fn field(&mut self, object: ExpressionId, name: Name) -> Expression {
        let object = self.value(object);
        let member =
            self.class_of(&object, name).and_then(|class| self.member(class, name, "field"));
        member.map_or(WRONG, |member| self.select(object, member, name))
    }

    fn select(&mut self, object: Expression, member: Symbol, name: Name) -> Expression {
        let Entity::Field(field) = member.entity else {
            let error = Diagnostic::error(format!("`{}` is a method, not a field", member.name));
            return self.wrong(error.at(name.span).help("to call it, add parentheses"));
        };
        let ty = self.checker.program.fields[field.index()].ty;
        self.node(ExpressionKind::Field(Box::new(object), field), ty, name.span)
    }

    /// The class in which to look for a member of an object.
    pub fn class_of(&mut self, object: &Expression, member: Name) -> Option<ClassId> {
        match object.ty {
            Type { base: Base::Class(class), dimensions: 0 } => return Some(class),
            UNKNOWN => return None,
            _ => {}
        }
        let (ty, name) = (self.checker.type_name(object.ty), self.tree.text(member));
        let error = Diagnostic::error(format!("{ty} is not a class, so it has no `{name}`"));
        let help = match object.ty {
            Type::STRING => Some("Library.stoa gives the bytes of a string, as an array"),
            ty => ty.element().map(|_| "an array has only its elements and `.length`"),
        };
        self.report(help.into_iter().fold(error.at(member.span), Diagnostic::help));
        None
    }

    fn element(
        &mut self,
        array: ExpressionId,
        bracket: Span,
        position: ExpressionId,
    ) -> Expression {
        let array = self.value(array);
        let index = self.fitting(position, Type::INT, &|| "an index".into());
        let Some(ty) = self.element_type(&array, bracket, "elements") else { return WRONG };
        if self.flow.is_reachable {
            self.bounds.access(&array, &index, self.tree[position].span);
        }
        self.node(ExpressionKind::Element(Box::new([array, index])), ty, bracket)
    }

    fn length(&mut self, array: ExpressionId, word: Span) -> Expression {
        let array = self.value(array);
        self.element_type(&array, word, "length");
        self.node(ExpressionKind::Length(Box::new(array)), Type::INT, word)
    }

    fn element_type(&mut self, array: &Expression, span: Span, wanted: &str) -> Option<Type> {
        if array.ty.dimensions == 0 {
            let ty = self.checker.type_name(array.ty);
            let error = Diagnostic::error(format!("{ty} is not an array, so it has no {wanted}"));
            let help = (array.ty == Type::STRING).then_some("Library.stoa gives its bytes as one");
            self.report(help.into_iter().fold(error.at(span), Diagnostic::help));
        }
        array.ty.element().filter(|_| array.ty != UNKNOWN)
    }

    fn operand(&mut self, id: ExpressionId, wanted: Type, sign: char, span: Span) -> Expression {
        let operand = self.value(id);
        if self.checker.fits(operand.ty, wanted) {
            return operand;
        }
        let [wanted_name, found] = [wanted, operand.ty].map(|ty| self.checker.type_name(ty));
        let error =
            Diagnostic::error(format!("`{sign}` needs {wanted_name}, not {found}")).at(span);
        self.wrong(self.advise(error, operand.ty, wanted))
    }

    fn binary(
        &mut self,
        left: ExpressionId,
        sign: (Operator, Span),
        right: ExpressionId,
    ) -> Expression {
        use Operator::*;
        let (mut operator, span) = sign;
        let operands = Box::new([self.value(left), self.value(right)]);
        let [a, b] = [operands[0].ty, operands[1].ty];
        let are = |ty: Type| a == ty && b == ty;
        let (is_right, needs, ty) = match operator {
            Add if are(Type::STRING) => {
                operator = Concatenate;
                (true, "", Type::STRING)
            }
            Add | Concatenate => (are(Type::INT), "two ints or two strings", Type::INT),
            Subtract | Multiply | Divide | Remainder => (are(Type::INT), "two ints", Type::INT),
            Less | LessOrEqual | Greater | GreaterOrEqual => {
                (are(Type::INT), "two ints", Type::BOOLEAN)
            }
            Equal | NotEqual => {
                let is_right = self.checker.fits(a, b) || self.checker.fits(b, a);
                (is_right, "one side to fit the other's type", Type::BOOLEAN)
            }
            And | Or => (are(Type::BOOLEAN), "two booleans", Type::BOOLEAN),
        };
        if is_right {
            self.node(ExpressionKind::Binary(operator, operands), ty, span)
        } else {
            self.wrong_operands(sign, needs, [a, b])
        }
    }

    fn wrong_operands(
        &mut self,
        sign: (Operator, Span),
        needs: &str,
        types: [Type; 2],
    ) -> Expression {
        if types.contains(&UNKNOWN) {
            return WRONG;
        }
        let (file, (operator, span)) = (self.checker.file, sign);
        let sign = String::from_utf8_lossy(&file.text[file.range(span)]);
        let [left, right] = types.map(|ty| self.checker.type_name(ty));
        let error = Diagnostic::error(format!("`{sign}` needs {needs}, not {left} and {right}"));
        let error = match (operator, types) {
            (Operator::Add, [Type::STRING, other] | [other, Type::STRING]) => {
                self.advise(error, other, Type::STRING)
            }
            _ => error,
        };
        self.wrong(error.at(span))
    }
}

pub(super) fn is_field(symbol: &Symbol) -> bool {
    matches!(symbol.entity, Entity::Field(_))
}
