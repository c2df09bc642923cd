//! Directives in a body that are worked out ahead, for when each of their operands is one token.
//!
//! Most lines of x86inc.asm are like `%ifidn %2, fnord`, `%if %0 >= 8+%4` or `%xdefine m%1 m%2`. For
//! those no line need be built, expanded and parsed. A shortcut gives up, having changed nothing, as
//! soon as an operand turns out longer, and the line then goes the usual way. So it reports no error.

use smallvec::SmallVec;
use tenon_source::Diagnostic;

use super::directive::{Case, Definer, Directive, Question, Test};
use super::singles::Key;
use super::{Engine, Result};
use crate::token::Kinds;
use crate::{Binary, Domain, FloatFormat, Host, Kind, Name, Names, Token, Unary, evaluate};

/// How many operands an expression may have.
const MOST_OPERANDS: usize = 16;

const PIECES: Kinds =
    Kinds::of(&[Kind::Name, Kind::Number, Kind::Parameter, Kind::ParameterCount, Kind::MacroLocal]);

pub enum Shortcut {
    Is(Kind, Operand),
    IsDefined(Operand),
    AreIdentical(Operand, Operand),
    IsNonzero(Box<[Step]>),
    Assign(Operand, Box<[Step]>),
    Expanded(Operand, Operand),
}

/// One of the [`PIECES`], or two that touch, as in `sizeof%1`.
#[derive(Clone, Copy)]
pub struct Operand(Token, Option<Token>);

/// An expression in reverse Polish order.
#[derive(Clone, Copy)]
pub enum Step {
    Number(i64),
    Operand(Operand),
    /// A macro, and its one argument.
    Call(Token, Operand),
    Unary(Unary),
    Binary(Binary),
}

impl Shortcut {
    /// `tokens` are those after the directive.
    pub fn of(directive: Directive, mut tokens: &[Token], names: &Names) -> Option<Shortcut> {
        let rest = &mut tokens;
        let shortcut = match directive {
            Directive::If(test) | Directive::Elif(test) => match test.question {
                Question::Nonzero => Shortcut::IsNonzero(steps(rest, names)?),
                Question::Number => Shortcut::Is(Kind::Number, operand(rest)?),
                Question::Identifier => Shortcut::Is(Kind::Name, operand(rest)?),
                Question::Defined => Shortcut::IsDefined(operand(rest)?),
                Question::Identical => {
                    let left = operand(rest)?;
                    *rest = rest.strip_prefix(&[Token::of(Kind::Comma)])?;
                    Shortcut::AreIdentical(left, operand(rest)?)
                }
                _ => return None,
            },
            Directive::Define(definer, Case::Exact) => {
                let name = operand(rest).filter(|_| rest.first().is_some_and(|t| t.is_spaced()))?;
                match definer {
                    Definer::Assign => Shortcut::Assign(name, steps(rest, names)?),
                    Definer::Expanded => Shortcut::Expanded(name, operand(rest)?),
                    _ => return None,
                }
            }
            _ => return None,
        };
        rest.is_empty().then_some(shortcut)
    }
}

fn operand(tokens: &mut &[Token]) -> Option<Operand> {
    let (&first, rest) = tokens.split_first().filter(|(first, _)| first.is_in(PIECES))?;
    let touching = rest.iter().take(2).take_while(|next| !next.is_spaced() && next.is_in(PIECES));
    let (length, second) = (touching.count(), rest.first().copied());
    *tokens = &rest[length..];
    (length < 2).then(|| Operand(first.spaced(false), second.filter(|_| length == 1)))
}

/// Parses all the tokens as an expression, with a stand-in for each operand.
fn steps(tokens: &mut &[Token], names: &Names) -> Option<Box<[Step]>> {
    const OPERATORS: Kinds = Kinds::between(Kind::Plus, Kind::Compare)
        .and(Kinds::of(&[Kind::OpenParen, Kind::CloseParen]));
    let (mut outline, mut operands) = (SmallVec::<[Token; 32]>::new(), SmallVec::new());
    while let Some(&first) = tokens.first() {
        if first.is_in(OPERATORS) {
            outline.push(first);
            *tokens = &tokens[1..];
            continue;
        }
        operands.push(match (operand(tokens)?, *tokens) {
            (Operand(name, None), [open, rest @ ..]) if open.is(Kind::OpenParen) => {
                *tokens = rest;
                let argument = operand(tokens)?;
                *tokens = tokens.strip_prefix(&[Token::of(Kind::CloseParen)])?;
                name.is(Kind::Name).then_some(Step::Call(name, argument))?
            }
            (Operand(number, None), _) if number.is(Kind::Number) => {
                Step::Number(names.number(number).filter(|number| !number.overflows)?.value)
            }
            (operand, _) => Step::Operand(operand),
        });
        outline.push(Token::with(Kind::Number, operands.len() as u64 - 1));
    }
    let mut compiler = Compiler { operands, steps: Vec::with_capacity(outline.len()) };
    let mut rest = &outline[..];
    evaluate(&mut rest, names, &mut compiler).ok()?;
    (rest.is_empty() && compiler.operands.len() <= MOST_OPERANDS).then(|| compiler.steps.into())
}

/// Writes down what an evaluation would do. Each number that it meets is the index of an operand.
struct Compiler {
    operands: SmallVec<[Step; 8]>,
    steps: Vec<Step>,
}

impl Domain for Compiler {
    type Value = ();

    fn number(&mut self, index: i64) {
        self.steps.push(self.operands[index as usize]);
    }

    fn unary(&mut self, operator: Unary, (): ()) -> Result {
        self.steps.push(Step::Unary(operator));
        Ok(())
    }

    fn binary(&mut self, operator: Binary, (): (), (): ()) -> Result {
        self.steps.push(Step::Binary(operator));
        Ok(())
    }

    fn symbol(&mut self, _: Token) -> Result {
        unreachable!("an outline has only numbers and operators")
    }

    fn choose(&mut self, (): (), (): (), (): ()) -> Result {
        unreachable!("an outline has no ?")
    }

    fn float(&mut self, _: FloatFormat, _: bool, _: &[u8]) -> Result {
        unreachable!("an outline has only numbers and operators")
    }

    fn bits(&mut self) -> u32 {
        unreachable!("an outline has no strings")
    }

    fn warn(&mut self, _: &'static str, _: Diagnostic) {}
}

impl Engine {
    /// Whether a test passes, if its shortcut can tell.
    #[inline]
    pub(super) fn passes_at_once(
        &mut self,
        test: Test,
        shortcut: &Shortcut,
        host: &mut dyn Host,
    ) -> Option<bool> {
        let answer = match *shortcut {
            Shortcut::Is(kind, operand) => self.expanded(operand)?.is(kind),
            Shortcut::IsDefined(operand) => {
                let name = self.name(operand)?;
                self.pass.singles.is_plainly_defined(name, &self.names)?
            }
            Shortcut::AreIdentical(left, right) => {
                let (left, right) = (self.expanded(left)?, self.expanded(right)?);
                // Strings can be alike in other quotes.
                (!left.is(Kind::String)).then_some(left == right)?
            }
            Shortcut::IsNonzero(ref steps) => self.run_steps(steps, host)? != 0,
            Shortcut::Assign(..) | Shortcut::Expanded(..) => return None,
        };
        Some(answer != test.is_negated)
    }

    /// Makes a definition, if its shortcut can.
    #[inline]
    pub(super) fn define_at_once(
        &mut self,
        shortcut: &Shortcut,
        host: &mut dyn Host,
    ) -> Option<Result> {
        let (name, token) = match *shortcut {
            Shortcut::Assign(name, ref steps) => {
                let value = u64::try_from(self.run_steps(steps, host)?).ok()?;
                (name, self.unsigned(value))
            }
            Shortcut::Expanded(name, operand) => (name, self.expanded(operand)?),
            _ => return None,
        };
        let key = Key { name: self.name(name)?, context: None };
        Some(self.define_as(key, Case::Exact, &[token], false, host))
    }

    fn run_steps(&mut self, steps: &[Step], host: &mut dyn Host) -> Option<i64> {
        let (mut stack, mut height, mut top) = ([0; MOST_OPERANDS], 0, 0);
        for step in steps {
            let pushed = match *step {
                Step::Number(value) => value,
                Step::Operand(operand) => {
                    let token = self.expanded(operand)?;
                    self.names.number(token).filter(|number| !number.overflows)?.value
                }
                Step::Call(name, argument) => {
                    let argument = self.substituted(argument)?;
                    self.fixed_value(name, argument, host)?.plain_number()?
                }
                Step::Unary(operator) => {
                    top = operator.apply(top).ok()?;
                    continue;
                }
                Step::Binary(operator) => {
                    height -= 1;
                    top = operator.apply(stack[height], top).ok()?;
                    continue;
                }
            };
            stack[height] = top;
            (height, top) = (height + 1, pushed);
        }
        Some(top)
    }

    #[inline(always)]
    fn name(&mut self, operand: Operand) -> Option<Name> {
        self.substituted(operand).filter(|token| token.is(Kind::Name)).map(Token::name)
    }

    /// The one token that an operand is once its macros are expanded.
    #[inline(always)]
    fn expanded(&mut self, operand: Operand) -> Option<Token> {
        let token = self.substituted(operand)?;
        if !token.is(Kind::Name) {
            return Some(token);
        }
        Some(self.pass.singles.resolve(token, &self.names)).filter(|token| !token.is(Kind::End))
    }

    /// The one name or number that an operand is once parameters are put in.
    #[inline(always)]
    fn substituted(&mut self, Operand(first, second): Operand) -> Option<Token> {
        let first = self.piece(first)?;
        match second {
            None => Some(first),
            Some(second) if first.is(Kind::Name) => {
                let second = self.piece(second)?;
                self.join(first, second)
            }
            Some(_) => None,
        }
    }

    #[inline(always)]
    fn piece(&mut self, piece: Token) -> Option<Token> {
        const PLAIN: Kinds = Kinds::of(&[Kind::Name, Kind::Number]);
        if piece.is_in(PLAIN) {
            return Some(piece);
        }
        let call = self.pass.calls.current()?;
        match piece.kind() {
            Kind::Parameter => match self.pass.calls.argument(call, piece.payload() as usize)? {
                (&[only], false) if only.is_in(PLAIN) && !only.is_spaced() => Some(only),
                _ => None,
            },
            Kind::ParameterCount => Some(Token::with(Kind::Number, call.count as u64)),
            _ => Some(self.macro_local(piece.name())),
        }
    }
}
