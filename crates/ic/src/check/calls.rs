//! Finds the method that a call names, and checks its receiver and its arguments.

use tenon_source::Diagnostic;

use super::Checker;
use super::expressions::{WRONG, is_field};
use super::statements::Body;
use super::symbols::{Entity, Symbol};
use crate::syntax::tree::{Call, Name, Receiver};
use crate::{Callee, ClassId, Expression, ExpressionKind, Type};

pub(super) struct Signature {
    pub callee: Callee,
    pub is_static: bool,
    /// Without `this`.
    pub parameters: Vec<Type>,
    pub result: Type,
}

impl Checker<'_> {
    /// Only a method has one.
    pub(super) fn signature(&self, entity: Entity) -> Option<Signature> {
        let (callee, parameters, result) = match entity {
            Entity::BuiltIn(index) => {
                let method = &self.built_in.methods[index];
                (Callee::BuiltIn(index), method.parameters.to_vec(), method.result)
            }
            Entity::Method(id) => {
                let method = &self.program.methods[id.index()];
                let (callee, first) = if method.slot.is_some() {
                    (Callee::Virtual(id), 1)
                } else {
                    (Callee::Static(id), 0)
                };
                let parameters = &method.locals[first..method.parameters as usize];
                (callee, parameters.iter().map(|local| local.ty).collect(), method.result)
            }
            _ => return None,
        };
        let is_static = !matches!(callee, Callee::Virtual(_));
        Some(Signature { callee, is_static, parameters, result: result.unwrap_or(Type::VOID) })
    }
}

impl<'a> Body<'a, '_> {
    pub fn call(&mut self, &Call { receiver, name, ref arguments }: &Call) -> Expression {
        let mut values = Vec::with_capacity(arguments.len() + 1);
        let class = match receiver {
            Receiver::None => Some(self.method().class),
            Receiver::Class(class) => self.checker.resolve_class(class),
            Receiver::Object(object) => {
                values.push(self.value(object));
                self.class_of(&values[0], name)
            }
        };
        let found = class.and_then(|class| self.callee(class, name, arguments.len()));
        let Some(Signature { callee, is_static, parameters, result }) = found else {
            arguments.iter().for_each(|&argument| drop(self.value(argument)));
            return WRONG;
        };
        let text = self.tree.text(name);
        match (receiver, is_static) {
            (Receiver::None, false) => {
                values.push(self.this(name.span, &|| format!("the method `{text}`")));
            }
            (Receiver::Class(_), false) | (Receiver::Object(_), true) => {
                let class = &self.checker.program.classes[class.map_or(0, ClassId::index)].name;
                self.report(wrong_receiver(class, text, is_static).at(name.span));
            }
            _ => {}
        }
        for (number, (&argument, ty)) in (1..).zip(arguments.iter().zip(parameters)) {
            values.push(self.fitting(argument, ty, &|| format!("argument {number} of `{text}`")));
        }
        self.node(ExpressionKind::Call(callee, values), result, name.span)
    }

    fn callee(&mut self, class: ClassId, name: Name, arguments: usize) -> Option<Signature> {
        let member = self.member(class, name, "method")?;
        let fault = match self.checker.signature(member.entity) {
            Some(signature) if signature.parameters.len() == arguments => return Some(signature),
            Some(signature) => match signature.parameters.len() {
                1 => format!("takes 1 argument, not {arguments}"),
                count => format!("takes {count} arguments, not {arguments}"),
            },
            None => "is a field, not a method".into(),
        };
        let error = Diagnostic::error(format!("`{}` {fault}", member.name)).at(name.span);
        self.report(error.help(format!("it is `{}`", self.checker.describe(member.entity))));
        None
    }

    /// The member of this name, of either kind. `kind` is the one that is wanted.
    pub fn member(&mut self, class: ClassId, name: Name, kind: &str) -> Option<Symbol<'a>> {
        let (checker, text) = (&mut *self.checker, self.tree.text(name));
        if let Some(id) = checker.symbols.member(class, text) {
            return Some(checker.symbols.used(name, id));
        }
        let class_name = &checker.program.classes[class.index()].name;
        let error = Diagnostic::error(format!("the class `{class_name}` has no {kind} `{text}`"));
        let built_in = checker.built_in;
        let error = if kind == "method" && built_in.methods.iter().any(|it| it.name == text) {
            error.help(format!("did you mean `{}.{text}`?", built_in.name))
        } else {
            let known =
                checker.symbols.members(class).filter(|it| is_field(it) == (kind == "field"));
            checker.suggest(error, name, known.map(|member| member.name))
        };
        self.report(error.at(name.span));
        None
    }
}

fn wrong_receiver(class: &str, method: &str, is_static: bool) -> Diagnostic {
    if is_static {
        Diagnostic::error(format!("`{method}` is static, so it is not called through an object"))
            .help(format!("write `{class}.{method}(...)`"))
    } else {
        Diagnostic::error(format!("`{method}` is not static, so it needs an object"))
            .help(format!("call it on one, as in `new {class}().{method}(...)`, or make it static"))
    }
}
