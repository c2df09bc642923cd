//! Declares the classes and their members, and lays out objects and dispatch tables.

use tenon_source::{Diagnostic, Span, grouped};

use super::symbols::{ClassSymbols, Entity, PROGRAM_TABLE, Symbol, SymbolId};
use super::{Checker, UNKNOWN};
use crate::syntax::tree::{self, Name};
use crate::{Base, Class, ClassId, Field, FieldId, Local, Method, MethodId, Type};

/// The most members in all classes together, with an inherited one counted in each heir.
const MAX_MEMBERS: usize = 4_000_000;

impl<'a> Checker<'a> {
    pub(super) fn declare_classes(&mut self) {
        if self.is_built_in_extended() {
            self.declare_built_in();
        }
        for class in &self.tree.classes {
            let superclass = class.superclass.and_then(|name| self.superclass(class, name));
            self.add_class(self.tree.text(class.name), class.name.span, class.span, superclass);
        }
        if !self.is_built_in_extended() {
            self.declare_built_in();
        }
        self.number_families();
    }

    fn is_built_in_extended(&self) -> bool {
        let mut superclasses = self.tree.classes.iter().filter_map(|class| class.superclass);
        superclasses.any(|name| self.tree.text(name) == self.built_in.name)
    }

    fn declare_built_in(&mut self) {
        let class = ClassId(self.program.classes.len() as u32);
        self.add_class(self.built_in.name, Span::default(), Span::default(), None);
        for (index, method) in self.built_in.methods.iter().enumerate() {
            self.add_member(class, method.name, Span::default(), Entity::BuiltIn(index));
        }
    }

    fn add_class(&mut self, name: &'a str, span: Span, whole: Span, superclass: Option<ClassId>) {
        let entity = Entity::Class(ClassId(self.program.classes.len() as u32));
        let symbols = &mut self.symbols;
        let id = symbols.add(Symbol { name, entity, span, table: PROGRAM_TABLE });
        if name == self.built_in.name && span != Span::default() {
            let error = Diagnostic::error(format!("the class `{name}` is already declared"));
            self.errors.push(error.at(span).help("it is built in"));
        } else if let Some(&first) = symbols.class_names.get(name) {
            self.errors.push(duplicate(
                &format!("the class `{name}`"),
                span,
                symbols.get(first).span,
            ));
        } else {
            symbols.class_names.insert(name, id);
        }
        let parent = superclass.map_or(PROGRAM_TABLE, |class| symbols.classes[class.index()].table);
        let table = symbols.add_table(Some(entity), parent, whole);
        symbols.classes.push(ClassSymbols { table, members: Default::default(), family: 0..0 });
        let (fields, dispatch) = (Vec::new(), Vec::new());
        self.program.classes.push(Class { name: name.into(), superclass, fields, dispatch });
    }

    /// Only the classes before this one have been declared.
    fn superclass(&mut self, class: &tree::Class, name: Name) -> Option<ClassId> {
        if let Some(found) = self.find_class(name) {
            return Some(found);
        }
        if self.errors.is_full() {
            return None;
        }
        let text = self.tree.text(name);
        let error = match self.tree.classes.iter().find(|other| other.name.word == name.word) {
            _ if class.name.word == name.word => {
                Diagnostic::error(format!("the class `{text}` cannot extend itself"))
            }
            Some(later) => {
                Diagnostic::error(format!("the superclass `{text}` must come before its subclass"))
                    .also(later.name.span, "it is declared here")
            }
            None => self.no_such_class(name),
        };
        self.errors.push(error.at(class.name.span.to(name.span)));
        None
    }

    /// Gives each class a range of numbers that holds those of its subclasses.
    fn number_families(&mut self) {
        let classes = &self.program.classes;
        let mut sizes = vec![1; classes.len()];
        for (index, class) in classes.iter().enumerate().rev() {
            if let Some(superclass) = class.superclass {
                sizes[superclass.index()] += sizes[index];
            }
        }
        // The next free number in each family, and last the next among the roots.
        let mut next = vec![0; classes.len() + 1];
        for (index, class) in classes.iter().enumerate() {
            let parent = class.superclass.map_or(classes.len(), ClassId::index);
            let start = next[parent];
            (next[parent], next[index]) = (start + sizes[index], start + 1);
            self.symbols.classes[index].family = start..start + sizes[index];
        }
    }

    fn find_class(&mut self, name: Name) -> Option<ClassId> {
        let id = *self.symbols.class_names.get(self.tree.text(name))?;
        let Entity::Class(class) = self.symbols.used(name, id).entity else { return None };
        Some(class)
    }

    pub(super) fn resolve_class(&mut self, name: Name) -> Option<ClassId> {
        let class = self.find_class(name);
        if class.is_none() {
            self.errors.push(self.no_such_class(name).at(name.span));
        }
        class
    }

    fn no_such_class(&self, name: Name) -> Diagnostic {
        let text = self.tree.text(name);
        let error = Diagnostic::error(format!("there is no class `{text}`"));
        let classes = self.symbols.class_names.keys().copied();
        self.suggest(error, name, classes.chain(["int", "boolean", "string"]))
    }

    /// Gives the syntax of each method, in the order of their ids, unless there are too many.
    pub(super) fn declare_members(&mut self) -> Option<Vec<&'a tree::Method>> {
        let (mut methods, mut members) = (Vec::new(), 0);
        let first = if self.is_built_in_extended() { 1 } else { 0 };
        for (id, class) in (first..).map(ClassId).zip(&self.tree.classes) {
            members += self.inherit(id) + class.members.len();
            if members > MAX_MEMBERS {
                let limit = grouped(MAX_MEMBERS as u64);
                let error =
                    Diagnostic::error(format!("the classes have more than {limit} members"));
                let help = "an inherited member counts once in each class that has it";
                self.errors.push(error.at(class.name.span).help(help));
                return None;
            }
            for member in &class.members {
                match member {
                    tree::Member::Field(field) => self.declare_field(id, *field),
                    tree::Member::Method(method) => {
                        self.declare_method(id, method);
                        methods.push(&**method);
                    }
                }
            }
        }
        Some(methods)
    }

    /// Gives a class the members of its superclass, and says how many they are.
    fn inherit(&mut self, class: ClassId) -> usize {
        let (classes, heir) = (&mut self.program.classes, class.index());
        let Some(superclass) = classes[heir].superclass.map(ClassId::index) else { return 0 };
        classes[heir].fields = classes[superclass].fields.clone();
        classes[heir].dispatch = classes[superclass].dispatch.clone();
        self.symbols.classes[heir].members = self.symbols.classes[superclass].members.clone();
        self.symbols.classes[heir].members.len()
    }

    /// Gives the inherited member that had the name, if one did.
    fn add_member(
        &mut self,
        class: ClassId,
        name: &'a str,
        span: Span,
        entity: Entity,
    ) -> Option<Symbol<'a>> {
        let table = self.symbols.classes[class.index()].table;
        let id: SymbolId = self.symbols.add(Symbol { name, entity, span, table });
        let earlier = self.symbols.member(class, name).map(|id| self.symbols.get(id));
        if let Some(first) = earlier.filter(|earlier| earlier.table == table) {
            let help =
                "a class's fields and methods all need different names: IC has no overloading";
            self.errors.push(duplicate(&format!("`{name}`"), span, first.span).help(help));
            return None;
        }
        self.symbols.classes[class.index()].members.insert(name, id);
        earlier
    }

    fn declare_field(&mut self, class: ClassId, field: tree::Variable) {
        let (id, name) = (FieldId(self.program.fields.len() as u32), self.tree.text(field.name));
        let ty = self.resolve_type(field.ty);
        let fields = &mut self.program.classes[class.index()].fields;
        let position = fields.len() as u32;
        fields.push(id);
        self.program.fields.push(Field { name: name.into(), class, ty, position });
        if let Some(inherited) = self.add_member(class, name, field.name.span, Entity::Field(id)) {
            let error = Diagnostic::error(format!("the field `{name}` reuses an inherited name"));
            let error = error.at(field.name.span).also(inherited.span, "inherited from here");
            self.errors.push(error.help("a field cannot hide a member: choose another name"));
        }
    }

    fn declare_method(&mut self, class: ClassId, syntax: &tree::Method) {
        let id = MethodId(self.program.methods.len() as u32);
        let (name, span) = (self.tree.text(syntax.name), syntax.name.span);
        let lines @ (line, last_line) = (self.line(span), self.last_line(syntax.span));
        let this = || Local { name: "this".into(), ty: Type::of(Base::Class(class)), lines };
        let mut locals = Vec::from_iter((!syntax.is_static).then(this));
        for parameter in &syntax.parameters {
            let ty = self.resolve_type(parameter.ty);
            locals.push(Local { name: self.tree.text(parameter.name).into(), ty, lines });
        }
        let result = syntax.result.map(|ty| self.resolve_type(ty));
        let inherited = self.add_member(class, name, span, Entity::Method(id));
        let slot = (!syntax.is_static).then(|| self.take_slot(class, id, inherited));
        let (name, parameters, body) = (name.into(), locals.len() as u32, Vec::new());
        let method =
            Method { name, class, slot, locals, parameters, result, body, line, last_line };
        self.program.methods.push(method);
        if let Some(inherited) = inherited {
            self.check_redefinition(Entity::Method(id), span, inherited);
        }
    }

    /// Puts a method in the slot of the one that it redefines, or else in a new one.
    fn take_slot(&mut self, class: ClassId, id: MethodId, inherited: Option<Symbol>) -> u32 {
        let dispatch = &mut self.program.classes[class.index()].dispatch;
        if let Some(Symbol { entity: Entity::Method(inherited), .. }) = inherited
            && let Some(slot) = self.program.methods[inherited.index()].slot
        {
            dispatch[slot as usize] = id;
            return slot;
        }
        dispatch.push(id);
        dispatch.len() as u32 - 1
    }

    fn check_redefinition(&mut self, method: Entity, span: Span, inherited: Symbol) {
        let is_same = |(a, b): (&Type, &Type)| a == b || *a == UNKNOWN || *b == UNKNOWN;
        let (fault, help) = match (self.signature(method), self.signature(inherited.entity)) {
            (Some(new), Some(old)) if new.is_static != old.is_static => {
                ("differs from the inherited one in `static`", "both must be static, or neither")
            }
            (Some(new), Some(old))
                if new.parameters.len() != old.parameters.len()
                    || !new.parameters.iter().zip(&old.parameters).all(is_same) =>
            {
                let help =
                    "IC has no overloading: keep the parameters' types, or choose another name";
                ("takes other parameters than the inherited one", help)
            }
            (Some(new), Some(old)) if !self.fits(new.result, old.result) => {
                let help = "the result must be of the same type, or of a subclass of it";
                ("gives another result than the inherited one", help)
            }
            (Some(_), Some(_)) => return,
            _ => ("has the name of an inherited field", "choose another name"),
        };
        let error = Diagnostic::error(format!("the method `{}` {fault}", inherited.name)).at(span);
        self.errors.push(error.also(inherited.span, self.describe(inherited.entity)).help(help));
    }

    pub(super) fn find_main(&mut self, methods: &[&tree::Method]) {
        const HELP: &str = "a program starts at its one `static void main(string[] args)`";
        let mut first = None;
        for (id, method) in (0..).map(MethodId).zip(methods) {
            if self.tree.text(method.name) != "main" {
                continue;
            }
            let is_right = self.signature(Entity::Method(id)).is_some_and(|signature| {
                signature.parameters == [Type::STRING.array()] && signature.result == Type::VOID
            });
            let error = match first {
                Some(first) => Diagnostic::error("the program has a second `main`")
                    .also(first, "the first is here"),
                None => {
                    (first, self.program.main) = (Some(method.name.span), id);
                    if is_right {
                        continue;
                    }
                    Diagnostic::error("`main` must take one `string[]` and give no result")
                }
            };
            self.errors.push(error.at(method.name.span).help(HELP));
        }
        if first.is_none() && !self.errors.has_errors() {
            let error = Diagnostic::error("the program has no method `main`");
            self.errors.push(error.at(self.file.span(0..0)).help(HELP));
        }
    }
}

pub(super) fn duplicate(what: &str, second: Span, first: Span) -> Diagnostic {
    Diagnostic::error(format!("{what} is declared twice")).at(second).also(first, "first here")
}
