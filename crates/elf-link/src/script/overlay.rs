//! `OVERLAY`: sections that run at one address, and are loaded one after another. It is read as the
//! plain sections and assignments that it is short for.

use tenon_source::Span;

use super::scanner::{Scanner, in_section_name};
use super::{
    Assignment, Binary, Command, Expression, Item, Overlay, Parser, Query, SectionRule, Separation,
    Statement,
};
use crate::Fallible;

impl Parser<'_, '_> {
    /// overlay = "OVERLAY" [address] ":" ["NOCROSSREFS"] ["AT" "(" expression ")"]
    ///     "{" {name body} "}" ending
    pub(super) fn overlay(&mut self) -> Fallible<()> {
        let (text, mut whole) = (&mut self.text, SectionRule::default());
        if !text.is_at(":") {
            whole.address = Some(text.expression()?);
        }
        text.expect(":")?;
        let is_separated = text.eat_keyword("NOCROSSREFS");
        if text.eat_call("AT") {
            whole.load_address = Some(text.closed(Scanner::expression)?);
        }
        let (mut rules, mut bounds) = (Vec::new(), Vec::new());
        self.block(&mut |parser| {
            let span = parser.text.span();
            let name = parser.text.name(in_section_name, "an output section")?;
            let start = Expression::Query(Query::LoadAddress, name.clone());
            bounds.push(provide("__load_start_", &name, start, span));
            // An assignment is known by its place, so this one has the brace's.
            bounds.push(provide("__load_stop_", &name, load_end(&name), parser.text.span()));
            let mut rule = SectionRule { name, span, ..SectionRule::default() };
            parser.body(&mut rule).map(|()| rules.push(rule))
        })?;
        self.text.ending(&mut whole)?;

        let script = self.host.script();
        let names: Vec<_> = rules.iter().map(|rule| rule.name.clone()).collect();
        for (number, mut rule) in rules.into_iter().enumerate() {
            place(&mut rule, &whole, &names[..number]);
            script.statements.push(Statement::Section(Box::new(rule)));
        }
        script.statements.extend(bounds);
        if is_separated {
            script.separations.push(Separation { from: names.clone(), to: names });
        }
        Ok(())
    }
}

/// Gives a section its addresses, and what the whole overlay says where the section itself does not.
fn place(rule: &mut SectionRule, whole: &SectionRule, earlier: &[String]) {
    (rule.overlay, rule.address, rule.load_address) = match earlier.first().zip(earlier.last()) {
        None => (Some(Overlay::First), whole.address.clone(), whole.load_address.clone()),
        Some((first, last)) => (
            Some(Overlay::Later),
            Some(Expression::Query(Query::Address, first.clone())),
            Some(load_end(last)),
        ),
    };
    rule.region = rule.region.take().or_else(|| whole.region.clone());
    rule.load_region = rule.load_region.take().or_else(|| whole.load_region.clone());
    rule.segments = rule.segments.take().or_else(|| whole.segments.clone());
    if let Some(Item::Fill(fill)) = whole.items.first() {
        rule.items.insert(0, Item::Fill(fill.clone()));
    }
}

fn load_end(section: &str) -> Expression {
    let parts = [Query::LoadAddress, Query::Size].map(|it| Expression::Query(it, section.into()));
    Expression::Binary(Binary::Add, Box::new(parts))
}

/// The symbol's name has only those characters of the section's that C allows.
fn provide(prefix: &str, section: &str, value: Expression, span: Span) -> Statement {
    let stem = section.replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "");
    let name = format!("{prefix}{stem}");
    Statement::Command(Command::Assign(Assignment {
        name,
        value,
        is_provided: true,
        is_hidden: false,
        span,
    }))
}
