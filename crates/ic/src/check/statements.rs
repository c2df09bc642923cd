//! Checks the body of one method.

use tenon_source::{Diagnostic, Span};

use super::bounds::Bounds;
use super::classes::duplicate;
use super::flow::{Flow, Join};
use super::symbols::{Entity, Symbol, TableId};
use super::{Checker, Goal};
use crate::syntax::tree::{self, ExpressionId, StatementId};
use crate::{Expression, ExpressionKind, Local, LocalId, Method, MethodId};
use crate::{Statement, StatementKind, Type};

pub(super) struct Body<'a, 'b> {
    pub checker: &'b mut Checker<'a>,
    pub tree: &'a tree::Tree<'a>,
    pub id: MethodId,
    pub flow: Flow,
    pub bounds: Bounds,
    /// Of the innermost block.
    table: TableId,
    /// Where the `break`s lead, for each loop around the statement.
    loops: Vec<Join>,
    /// Whether the statement lies in, or straight after, one that was said to be unreachable.
    has_warned: bool,
}

pub(super) fn check_body(checker: &mut Checker, id: MethodId, syntax: &tree::Method) {
    let Method { class, parameters, .. } = checker.program.methods[id.index()];
    let class_table = checker.symbols.classes[class.index()].table;
    let table = checker.symbols.add_table(Some(Entity::Method(id)), class_table, syntax.span);
    let (tree, flow, bounds) = (checker.tree, Flow::new(), Bounds::default());
    let mut body =
        Body { checker, tree, id, flow, bounds, table, loops: vec![], has_warned: false };
    for (parameter, local) in
        syntax.parameters.iter().zip(parameters - syntax.parameters.len() as u32..)
    {
        body.bind(parameter.name, LocalId(local));
        body.flow.assign(LocalId(local));
        body.bounds.assign(LocalId(local), None);
    }
    let mut statements = body.list_for(syntax.body.len());
    syntax.body.iter().for_each(|&statement| body.statement(statement, &mut statements));
    if body.flow.is_reachable && syntax.result.is_some() {
        body.missing_return(syntax);
    }
    body.bounds.warnings().for_each(|warning| body.checker.warnings.push(warning));
    checker.symbols.keep_locals(0);
    checker.program.methods[id.index()].body = statements;
}

impl Body<'_, '_> {
    pub fn method(&self) -> &Method {
        &self.checker.program.methods[self.id.index()]
    }

    pub fn report(&mut self, error: Diagnostic) {
        self.checker.errors.push(error);
    }

    fn missing_return(&mut self, syntax: &tree::Method) {
        let message = format!("`{}` may reach its end without a `return`", self.method().name);
        let brace = Span { start: syntax.span.end - 1, ..syntax.span };
        let error =
            Diagnostic::error(message).at(syntax.name.span).also(brace, "a path leads here");
        self.report(error.help("any condition may go either way, except that of `while (true)`"));
    }

    /// An empty list with room for so many statements, if they are to be kept.
    fn list_for(&self, count: usize) -> Vec<Statement> {
        Vec::with_capacity(if self.checker.goal == Goal::Program { count } else { 0 })
    }

    /// Adds what the statement comes to, which may be nothing, to the `list`.
    fn statement(&mut self, id: StatementId, list: &mut Vec<Statement>) {
        use tree::StatementKind as Syntax;
        let &tree::Statement { ref kind, span } = &self.tree[id];
        let is_reachable = self.flow.is_reachable;
        if !is_reachable && !self.has_warned {
            self.checker
                .warnings
                .push(Diagnostic::warning("no path reaches this statement").at(span));
        }
        self.has_warned = !is_reachable;
        let kind = match *kind {
            Syntax::Block(ref statements) => return self.block(statements, span, list),
            Syntax::Declare(variable, value) => self.declare(variable, value),
            Syntax::Assign(place, value) => Some(self.assign(place, value)),
            Syntax::Call(call) => Some(StatementKind::Call(self.expression(call))),
            Syntax::If(ref arms, otherwise) => Some(self.choice(arms, otherwise)),
            Syntax::While(condition, body) => Some(self.repetition(condition, body)),
            Syntax::Return(value) => Some(self.return_statement(value, span)),
            Syntax::Break => Some(self.jump(StatementKind::Break, span)),
            Syntax::Continue => Some(self.jump(StatementKind::Continue, span)),
            Syntax::Broken => None,
        };
        self.has_warned = !is_reachable;
        if let Some(kind) = kind.filter(|_| is_reachable && self.checker.goal == Goal::Program) {
            list.push(Statement { kind, line: self.checker.line(span) });
        }
    }

    fn block(&mut self, statements: &[StatementId], span: Span, list: &mut Vec<Statement>) {
        let (outer, locals) = (self.table, self.checker.symbols.locals_in_sight());
        let declares =
            |&id: &StatementId| matches!(self.tree[id].kind, tree::StatementKind::Declare(..));
        if statements.iter().any(declares) {
            self.table = self.checker.symbols.add_table(None, outer, span);
        }
        statements.iter().for_each(|&statement| self.statement(statement, list));
        self.checker.symbols.keep_locals(locals);
        self.table = outer;
    }

    /// The body of an `if`, `else` or `while`, which is a block even without braces.
    fn branch(&mut self, body: StatementId) -> Vec<Statement> {
        let mut list = self.list_for(match &self.tree[body].kind {
            tree::StatementKind::Block(statements) => statements.len(),
            _ => 1,
        });
        self.block(&[body], self.tree[body].span, &mut list);
        list
    }

    fn bind(&mut self, name: tree::Name, local: LocalId) {
        let (symbols, text) = (&mut self.checker.symbols, self.tree.text(name));
        let earlier = symbols.local(name).map(|id| symbols.get(id));
        let entity = Entity::Local(self.id, local);
        symbols.add_local(name, Symbol { name: text, entity, span: name.span, table: self.table });
        if let Some(first) = earlier.filter(|earlier| earlier.table == self.table) {
            self.report(duplicate(&format!("`{text}`"), name.span, first.span));
        }
    }

    fn declare(
        &mut self,
        variable: tree::Variable,
        value: Option<ExpressionId>,
    ) -> Option<StatementKind> {
        let (ty, name) = (self.checker.resolve_type(variable.ty), self.tree.text(variable.name));
        let value =
            value.map(|value| self.fitting(value, ty, &|| format!("the value of `{name}`")));
        let scope = self.checker.symbols.tables[self.table as usize].span;
        let lines @ (line, _) =
            (self.checker.line(variable.name.span), self.checker.last_line(scope));
        let locals = &mut self.checker.program.methods[self.id.index()].locals;
        let local = LocalId(locals.len() as u32);
        locals.push(Local { name: name.into(), ty, lines });
        self.bind(variable.name, local);
        Some(self.assignment(Expression { kind: ExpressionKind::Local(local), ty, line }, value?))
    }

    fn assign(&mut self, place: ExpressionId, value: ExpressionId) -> StatementKind {
        let place = match self.tree[place].kind {
            tree::ExpressionKind::Variable(name) => self.variable(name),
            _ => self.expression(place),
        };
        let value = self.fitting(value, place.ty, &|| "the value that is assigned".into());
        self.assignment(place, value)
    }

    fn assignment(&mut self, place: Expression, value: Expression) -> StatementKind {
        if let ExpressionKind::Local(local) = place.kind {
            self.flow.assign(local);
            self.bounds.assign(local, Some(&value));
        }
        StatementKind::Assign { place, value }
    }

    fn condition(&mut self, condition: ExpressionId) -> Expression {
        self.fitting(condition, Type::BOOLEAN, &|| "a condition".into())
    }

    fn choice(&mut self, arms: &[tree::Arm], otherwise: Option<StatementId>) -> StatementKind {
        let mut end = self.flow.fork();
        let arm = |&(condition, body): &tree::Arm| {
            let arm = (self.condition(condition), self.branch(body));
            self.flow.arrive(&mut end);
            self.flow.rewind(&end);
            arm
        };
        let arms = arms.iter().map(arm).collect();
        let otherwise = otherwise.map(|body| self.branch(body)).unwrap_or_default();
        self.flow.arrive(&mut end);
        self.flow.pass(end);
        StatementKind::If { arms, otherwise }
    }

    fn repetition(&mut self, test: ExpressionId, body: StatementId) -> StatementKind {
        let condition = self.condition(test);
        let mut end = self.flow.fork();
        if !matches!(self.tree[test].kind, tree::ExpressionKind::Boolean(true)) {
            self.flow.arrive(&mut end);
        }
        self.loops.push(end);
        let body = self.branch(body);
        if let Some(end) = self.loops.pop() {
            self.flow.pass(end);
        }
        StatementKind::While { condition, body }
    }

    fn jump(&mut self, kind: StatementKind, span: Span) -> StatementKind {
        let is_break = matches!(kind, StatementKind::Break);
        let Some(end) = self.loops.last_mut() else {
            let word = if is_break { "break" } else { "continue" };
            self.report(Diagnostic::error(format!("`{word}` is not inside a `while`")).at(span));
            return kind;
        };
        if is_break {
            self.flow.arrive(end);
        }
        self.flow.is_reachable = false;
        kind
    }

    fn return_statement(&mut self, value: Option<ExpressionId>, span: Span) -> StatementKind {
        let value = match (value, self.method().result) {
            (None, None) => None,
            (Some(value), Some(result)) => {
                Some(self.fitting(value, result, &|| "the result".into()))
            }
            (Some(value), None) => {
                let message = format!("`{}` is void, so it returns no value", self.method().name);
                self.report(Diagnostic::error(message).at(span));
                Some(self.expression(value))
            }
            (None, Some(result)) => {
                let (name, result) = (&self.method().name, self.checker.type_name(result));
                let message = format!("`{name}` must return a value of type {result}");
                self.report(Diagnostic::error(message).at(span));
                None
            }
        };
        self.flow.is_reachable = false;
        StatementKind::Return(value)
    }
}
