//! What the `;>` comments say: a machine's state, and what each instruction does to it.
//!
//! This module reads them and `check` looks them over. `lower` turns one decoded instruction into
//! [`Effect`]s, which the simulator compiles.

mod check;
mod lower;
mod places;
mod state;

use std::collections::BTreeMap;

use foldhash::HashMap;
pub(crate) use lower::{Effect, Lowered, lower};
pub(crate) use state::{COUNTER, MAX_REGISTERS, State, Store};
use tenon_source::{Diagnostic, Diagnostics, SourceFile, Sources, Span};

use crate::Program;
use crate::rules::RuleId;
use crate::syntax::semantics::{Class, Declaration, Procedure, Step};
use crate::syntax::{Binary, Name, Node, NodeId, Parsed, Parser, Tree};

#[derive(Default)]
pub(crate) struct Semantics {
    pub state: State,
    procedures: HashMap<Name, Procedure>,
    /// By the number of the rule: what it does as an instruction, and what it is as an operand.
    instructions: BTreeMap<u32, Vec<Step>>,
    operands: BTreeMap<u32, NodeId>,
}

/// Whose a comment is.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Owner {
    /// The file that has this place among those that were read.
    File(usize),
    Instruction(u32),
    Operand(u32),
}

impl Semantics {
    pub fn read(
        program: &mut Program,
        sources: &Sources,
        diagnostics: &mut Diagnostics,
    ) -> Option<Semantics> {
        let (mut semantics, mut declarations) = (Semantics::default(), Vec::new());
        let groups = groups(program, sources);
        if groups.is_empty() {
            let error = Diagnostic::error("these rules have no semantics, so they cannot be run");
            let help =
                "`;>` comments declare the machine's state, and say what each instruction does";
            return diagnostics.report(Err(error.help(help)));
        }
        for (owner, comments) in groups {
            let (file, tree) = (sources.file(comments[0])?, &mut program.tree);
            diagnostics.report(parse(tree, file, &comments, |parser| {
                match owner {
                    Owner::File(_) => declarations.extend(parser.declarations()?),
                    Owner::Instruction(rule) => {
                        _ = semantics.instructions.insert(rule, parser.steps()?)
                    }
                    Owner::Operand(rule) => {
                        semantics.operands.extend(parser.meaning()?.map(|it| (rule, it)))
                    }
                }
                Ok(())
            }));
        }
        for declaration in declarations {
            diagnostics.report(semantics.declare(program, declaration));
        }
        if !diagnostics.has_errors() {
            diagnostics.report(semantics.state.check_whole());
        }
        if !diagnostics.has_errors() {
            check::check(&semantics, program, diagnostics);
        }
        (!diagnostics.has_errors()).then_some(semantics)
    }

    /// The rules that can be run, in the order of their definitions.
    pub fn rules(&self) -> impl Iterator<Item = RuleId> {
        self.instructions.keys().map(|&rule| RuleId(rule))
    }

    /// Whether the semantics mostly join cells as `m[a + 1] @ m[a]`, the later one high.
    pub fn is_little_endian(&self, program: &Program) -> bool {
        let tree = &program.tree;
        let length = |node: NodeId| match tree[node] {
            Node::Element(name, index) => {
                self.state.find(name).filter(|store| store.class == Class::Memory)?;
                Some(tree.span(index).end - tree.span(index).start)
            }
            _ => None,
        };
        // Of two such indexes, the later is the one with more added to it, and so the longer.
        let order = |node: NodeId| {
            let Node::Chain(first, links) = tree[node] else { return None };
            let (op, last) = *tree.links[links.range()].last()?;
            (op == Binary::Join).then_some(length(first)?.cmp(&length(last)?) as i64)
        };
        tree.nodes().filter_map(order).sum::<i64>() > 0
    }

    fn declare(&mut self, program: &Program, declaration: Declaration) -> Result<(), Diagnostic> {
        match declaration {
            Declaration::Storage(storage) => self.state.declare(program, &storage),
            Declaration::Procedure(procedure) => {
                let (name, span) = (procedure.name, procedure.span);
                let earlier = self.procedures.insert(name, procedure);
                earlier.map_or(Ok(()), |earlier| Err(twice(program, name, span, earlier.span)))
            }
        }
    }
}

fn twice(program: &Program, name: Name, span: Span, earlier: Span) -> Diagnostic {
    let error = Diagnostic::error(format!("{} is declared twice", program.tree.spelling(name)));
    error.at(span).also(earlier, "the first time")
}

/// The comments of each owner. Declarations come in the order in which their files are included.
fn groups(program: &Program, sources: &Sources) -> Vec<(Owner, Vec<Span>)> {
    let mut blocks: Vec<_> = program.rules.blocks.iter().collect();
    blocks.sort_by_key(|block| block.span);
    let (mut groups, mut declared) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
    for comment in program.semantic_comments() {
        let before = &blocks[..blocks.partition_point(|block| block.span.start < comment.start)];
        let owner =
            before.last().filter(|block| comment.start < block.span.end).and_then(|block| {
                let rules =
                    &program.rules.all[block.rules.start as usize..block.rules.end as usize];
                let begun = rules.partition_point(|rule| rule.span.start < comment.start) as u32;
                let rule = block.rules.start + begun.checked_sub(1)?;
                Some(if block.are_operands {
                    Owner::Operand(rule)
                } else {
                    Owner::Instruction(rule)
                })
            });
        match owner {
            Some(owner) => groups.entry(owner).or_default().push(comment),
            None => declared.push(comment),
        }
    }
    declared.sort_by_cached_key(|&comment| reading_order(comment, sources));
    let file = |span: &Span| sources.file(*span).map(|file| file.span(0..0));
    let runs = declared.chunk_by(|a, b| file(a) == file(b)).enumerate();
    groups.extend(runs.map(|(index, run)| (Owner::File(index), run.to_vec())));
    groups.into_iter().collect()
}

/// The `#include` lines that lead to a span, outermost first, and then the span.
fn reading_order(span: Span, sources: &Sources) -> Vec<Span> {
    let including = |span: &Span| match sources.file(*span)?.origin {
        tenon_source::Origin::Include(line) => Some(line),
        _ => None,
    };
    let mut path: Vec<_> = std::iter::successors(Some(span), including).collect();
    path.reverse();
    path
}

/// Parses some comments of a file as one text, in which all that lies between them is blank.
fn parse(
    tree: &mut Tree,
    file: &SourceFile,
    comments: &[Span],
    read: impl FnOnce(&mut Parser) -> Parsed<()>,
) -> Result<(), Diagnostic> {
    let (base, mut text) = (comments[0].start, Vec::new());
    for comment in comments {
        text.resize((comment.start - base) as usize + ";>".len(), b'\n');
        let mut is_in_string = false;
        text.extend(file.text[file.range(*comment)][";>".len()..].iter().take_while(|&&c| {
            is_in_string ^= c == b'"';
            is_in_string || c != b';'
        }));
    }
    let mut parser = Parser::new(tree, &text, 0, base);
    read(&mut parser).map_err(|mistake| parser.explain(mistake))
}
