//! The symbol tables as plain data, for an editor and for `--emit symbols`.

use std::fmt::Write;

use tenon_source::{SourceFile, Span};

use super::Checker;
use super::symbols::{Entity, Symbol, Table};
use crate::{Base, ClassId, Type};

#[derive(Debug, Default)]
pub struct Names {
    /// The first is that of the program. A scope comes after its parent.
    pub scopes: Vec<Scope>,
    pub declarations: Vec<Declaration>,
    /// In the order of the source. The name in a declaration is not among them.
    pub uses: Vec<Use>,
}

#[derive(Debug)]
pub struct Scope {
    /// `program`, `class A`, `method A.m` or `block`.
    pub title: String,
    /// The built-in class has the default span.
    pub span: Span,
    /// Where the search for a name goes on. For a subclass, that is its superclass.
    pub parent: Option<usize>,
}

#[derive(Debug)]
pub struct Declaration {
    pub name: String,
    pub kind: NameKind,
    /// Of the name. What is built in has the default span.
    pub span: Span,
    /// As it would be declared: `int[] a`, `static int A.f(int n)`, `class B extends A`.
    pub description: String,
    /// The scope that it is declared in.
    pub scope: usize,
    /// The scope of the members that may follow it and a dot, if its type or result is a class.
    pub members: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NameKind {
    Class,
    Field,
    Method,
    StaticMethod,
    Parameter,
    Local,
}

#[derive(Clone, Copy, Debug)]
pub struct Use {
    pub span: Span,
    pub declaration: usize,
}

impl NameKind {
    pub fn in_words(self) -> &'static str {
        match self {
            NameKind::Class => "class",
            NameKind::Field => "field",
            NameKind::Method => "method",
            NameKind::StaticMethod => "static method",
            NameKind::Parameter => "parameter",
            NameKind::Local => "local",
        }
    }
}

impl Names {
    /// Each table with its parent and its entries, but for what is built in.
    pub fn show(&self, file: &SourceFile) -> String {
        let line = |span| file.line_index(file.range(span).start) + 1;
        let mut entries = vec![String::new(); self.scopes.len()];
        for entry in self.declarations.iter().filter(|entry| entry.span != Span::default()) {
            let (line, kind) = (line(entry.span), entry.kind.in_words());
            _ = writeln!(entries[entry.scope], "{line:>4}  {kind:<13}  {}", entry.description);
        }
        let title = |scope: &Scope| match scope.title.as_str() {
            "block" => format!("block at line {}", line(scope.span)),
            title => title.to_owned(),
        };
        let mut tables: Vec<_> = self.scopes.iter().zip(entries).collect();
        tables.retain(|(scope, _)| scope.span != Span::default());
        tables.sort_by_key(|(scope, _)| scope.span.start);
        let tables = tables.iter().map(|(scope, entries)| {
            let parent = scope.parent.map(|parent| format!(", in {}", title(&self.scopes[parent])));
            format!("{}{}\n{entries}", title(scope), parent.unwrap_or_default())
        });
        tables.collect::<Vec<_>>().join("\n")
    }
}

impl Checker<'_> {
    pub fn names(&self) -> Names {
        let symbols = &self.symbols;
        let uses =
            symbols.uses.iter().flatten().map(|&(span, id)| Use { span, declaration: id as usize });
        let mut uses: Vec<_> = uses.collect();
        uses.sort_by_key(|it| it.span);
        let scopes = symbols.tables.iter().map(|table| self.scope(table)).collect();
        let declarations = symbols.declared.iter().map(|symbol| self.declaration(symbol)).collect();
        Names { scopes, declarations, uses }
    }

    fn class_name(&self, class: ClassId) -> &str {
        &self.program.classes[class.index()].name
    }

    fn scope(&self, &Table { owner, parent, span }: &Table) -> Scope {
        let title = match owner {
            Some(Entity::Class(class)) => format!("class {}", self.class_name(class)),
            Some(Entity::Method(method)) => {
                let method = &self.program.methods[method.index()];
                format!("method {}.{}", self.class_name(method.class), method.name)
            }
            _ => parent.map_or("program", |_| "block").into(),
        };
        Scope { title, span, parent: parent.map(|parent| parent as usize) }
    }

    fn declaration(&self, &Symbol { name, entity, span, table }: &Symbol) -> Declaration {
        let (kind, ty) = match (entity, self.signature(entity)) {
            (Entity::Class(class), _) => (NameKind::Class, Type::of(Base::Class(class))),
            (Entity::Field(field), _) => (NameKind::Field, self.program.fields[field.index()].ty),
            (Entity::Local(method, local), _) => {
                let method = &self.program.methods[method.index()];
                let is_parameter = local.0 < method.parameters;
                let kind = if is_parameter { NameKind::Parameter } else { NameKind::Local };
                (kind, method.locals[local.index()].ty)
            }
            (_, Some(method)) if method.is_static => (NameKind::StaticMethod, method.result),
            (_, method) => (NameKind::Method, method.map_or(Type::VOID, |method| method.result)),
        };
        let members = match ty {
            Type { base: Base::Class(class), dimensions: 0 } => {
                Some(self.symbols.classes[class.index()].table as usize)
            }
            _ => None,
        };
        let (name, description) = (name.into(), self.describe(entity));
        Declaration { name, kind, span, description, scope: table as usize, members }
    }

    pub(super) fn describe(&self, entity: Entity) -> String {
        let program = &self.program;
        let typed = |ty: Type, name: &str| format!("{} {name}", self.type_name(ty));
        let heading = |result: Option<Type>, class: &str, name: &str, parameters: Vec<String>| {
            typed(
                result.unwrap_or(Type::VOID),
                &format!("{class}.{name}({})", parameters.join(", ")),
            )
        };
        match entity {
            Entity::Class(class) => match program.classes[class.index()].superclass {
                Some(superclass) => {
                    format!(
                        "class {} extends {}",
                        self.class_name(class),
                        self.class_name(superclass)
                    )
                }
                None => format!("class {}", self.class_name(class)),
            },
            Entity::Field(field) => {
                let field = &program.fields[field.index()];
                typed(field.ty, &format!("{}.{}", self.class_name(field.class), field.name))
            }
            Entity::Local(method, local) => {
                let local = &program.methods[method.index()].locals[local.index()];
                typed(local.ty, &local.name)
            }
            Entity::Method(method) => {
                let method = &program.methods[method.index()];
                let (modifier, first) =
                    if method.slot.is_some() { ("", 1) } else { ("static ", 0) };
                let parameters = method.locals[first..method.parameters as usize].iter();
                let parameters = parameters.map(|local| typed(local.ty, &local.name)).collect();
                let class = self.class_name(method.class);
                format!("{modifier}{}", heading(method.result, class, &method.name, parameters))
            }
            Entity::BuiltIn(index) => {
                let (class, method) = (self.built_in.name, &self.built_in.methods[index]);
                let parameters = method.parameters.iter().map(|&ty| self.type_name(ty)).collect();
                format!("static {}", heading(method.result, class, method.name, parameters))
            }
        }
    }
}
