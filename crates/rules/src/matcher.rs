//! Finds every way in which the rules can read a line. Each distinct line is matched once.
//!
//! Matching goes by characters, and backtracks: an argument may be the longest expression, or end
//! at the pattern's next literal, or be a bare run of digits. Of the readings of the whole line,
//! those with the most literal characters are kept. Values choose among them later.

use smallvec::SmallVec;

use crate::fault::IN_LINE;
use crate::rules::{BlockId, INSTRUCTIONS, Part, RuleId, Rules, Type};
use crate::syntax::{LineId, List, NodeId, Parser, Tree, is_blank, skip_ignorable};
use crate::{Int, Program};

/// How deep rules may be operands of one another.
const MAX_NESTING: usize = 200;
/// How many times parts of patterns are tried on one line.
const MAX_STEPS: u64 = 1_000_000;

#[derive(Default)]
pub(crate) struct Lines {
    /// By the line's number, for those that have been matched.
    matched: Vec<Option<Line>>,
    pub readings: Readings,
    work: Work,
}

#[derive(Clone)]
pub(crate) struct Line {
    /// In [`Readings::all`]: those that show no size, and then the rest from the smallest.
    pub readings: List,
    /// The largest size that any of them shows, which it is given while it has no encoding.
    pub guess: u64,
    /// Whether that is its size whatever its arguments are.
    pub has_one_size: bool,
    /// The size of any encoding that it has, if that is always the same, once it has been asked for.
    pub sure_size: Option<Option<u32>>,
    /// Its encoding, once that has proved to be the same wherever it stands.
    pub constant: Option<Int>,
}

#[derive(Default)]
pub(crate) struct Readings {
    pub all: Vec<Reading>,
    pub arguments: Vec<Argument>,
    /// By rule, the one reading of each that has no parameters, as the names of registers have not.
    plain: Vec<Option<u32>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Reading {
    pub rule: RuleId,
    pub arguments: List,
    /// Those of its operands' rules are counted.
    literals: u32,
    /// For a whole line, the size that it is sure to have if it holds.
    pub size: Option<u32>,
}

#[derive(Clone, Copy)]
pub(crate) struct Argument {
    pub operand: Operand,
    /// Where it lies in its line.
    pub text: List,
}

#[derive(Clone, Copy)]
pub(crate) enum Operand {
    Expression(NodeId),
    /// A place in [`Readings::all`].
    Rule(u32),
}

/// What matching one line needs, kept from line to line for its memory.
#[derive(Default)]
struct Work {
    text: Vec<u8>,
    /// Those that lead nowhere too.
    readings: Readings,
    /// The expression between a start and a limit, and its end.
    expressions: Vec<((usize, usize), Option<Parsed>)>,
    /// The blocks that are being tried, each with its start and its limit.
    open: Vec<(BlockId, usize, usize)>,
}

/// An expression, and where it ends.
type Parsed = (NodeId, usize);

/// A reading, and where it ends.
type Found = SmallVec<[(u32, usize); 4]>;

/// What a line lacks at the furthest place that a rule came to.
#[derive(Clone, Copy)]
pub(crate) enum Wanted {
    Part(RuleId, usize),
    End,
}

pub(crate) struct Matcher<'a> {
    rules: &'a Rules,
    tree: &'a mut Tree,
    work: &'a mut Work,
    text: &'a [u8],
    steps: u64,
    furthest: (usize, Wanted),
}

impl Lines {
    #[inline]
    pub fn get(&self, line: LineId) -> Option<&Line> {
        self.matched.get(line.0 as usize)?.as_ref()
    }

    pub fn get_mut(&mut self, line: LineId) -> Option<&mut Line> {
        self.matched.get_mut(line.0 as usize)?.as_mut()
    }
}

impl Program {
    /// Matches a line, and gives how much work that was, unless it was past the limits.
    pub(crate) fn match_line(&mut self, line: LineId) -> Option<u64> {
        let (mut found, steps) = self.with_matcher(line, |matcher| {
            let mut found = Found::new();
            matcher.indexed(INSTRUCTIONS, 0, matcher.text.len(), &mut found);
            (found, matcher.steps)
        });
        let Lines { matched, readings, work } = &mut self.lines;
        let literals = |&(reading, _): &(u32, usize)| work.readings.all[reading as usize].literals;
        let most = found.iter().map(literals).max();
        found.retain(|found| Some(literals(found)) == most);
        let mut kept: SmallVec<[_; 4]> =
            found.iter().map(|&(reading, _)| readings.copy(&work.readings, reading)).collect();
        let mut guess = 0;
        for reading in &mut kept {
            let Some((size, is_doubtful)) = readings.size(reading, &self.rules) else { continue };
            (guess, reading.size) = (guess.max(size), (!is_doubtful).then_some(size as u32));
        }
        kept.sort_by_key(|reading| reading.size);
        let has_one_size = kept.iter().all(|reading| reading.size == Some(guess as u32));
        let readings = List::store(&mut readings.all, kept);
        matched.resize(self.tree.lines.count(), None);
        let is_within = steps <= MAX_STEPS;
        matched[line.0 as usize] = is_within.then_some(Line {
            readings,
            guess,
            has_one_size,
            sure_size: None,
            constant: None,
        });
        is_within.then_some(steps)
    }

    /// How far into a line a rule comes, and what it wants there.
    pub(crate) fn trace(&mut self, line: LineId, rule: RuleId) -> (usize, Wanted) {
        self.with_matcher(line, |matcher| {
            matcher.rule(rule, 0, 0, matcher.text.len(), &mut SmallVec::new(), &mut Found::new());
            matcher.furthest
        })
    }

    fn with_matcher<T>(&mut self, line: LineId, job: impl FnOnce(&mut Matcher) -> T) -> T {
        let work = &mut self.lines.work;
        // A copy, since an `asm` block in an argument adds lines.
        let mut text = std::mem::take(&mut work.text);
        text.clear();
        text.extend_from_slice(self.tree.lines.get(line.0));
        work.readings.all.clear();
        work.readings.arguments.clear();
        work.expressions.clear();
        let (rules, tree, furthest) = (&self.rules, &mut self.tree, (0, Wanted::End));
        let result = job(&mut Matcher { rules, tree, work, text: &text, steps: 0, furthest });
        self.lines.work.text = text;
        result
    }
}

impl Matcher<'_> {
    /// Tries the rules whose leading characters the text has.
    fn indexed(&mut self, mut branch: u32, mut at: usize, limit: usize, found: &mut Found) {
        let rules = self.rules;
        for part in 0.. {
            for &rule in &rules.branches[branch as usize].rules {
                self.rule(rule, part, at, limit, &mut SmallVec::new(), found);
            }
            let Some((c, after)) = self.character(at, limit) else { return };
            let Some(next) = rules.step(branch, c) else { return };
            (branch, at) = (next, after);
        }
    }

    /// The next character that counts, in lower case, and its end.
    #[inline]
    fn character(&self, at: usize, limit: usize) -> Option<(u8, usize)> {
        let at = self.skip(at, limit);
        self.text[..limit].get(at).map(|c| (c.to_ascii_lowercase(), at + 1))
    }

    #[inline]
    fn skip(&self, at: usize, limit: usize) -> usize {
        skip_ignorable(&self.text[..limit], at).0
    }

    /// Matches a pattern from one part on.
    fn rule(
        &mut self,
        id: RuleId,
        first: usize,
        mut at: usize,
        limit: usize,
        arguments: &mut SmallVec<[Argument; 6]>,
        found: &mut Found,
    ) {
        self.steps += 1;
        if self.steps > MAX_STEPS {
            return;
        }
        let rule = &self.rules[id];
        for (part, &wanted) in rule.pattern.iter().enumerate().skip(first) {
            let index = match wanted {
                Part::Parameter(index) => index as usize,
                Part::Blank if at >= limit || is_blank(self.text[at]) => continue,
                Part::Literal(wanted)
                    if let Some((c, after)) = self.character(at, limit)
                        && c == wanted =>
                {
                    at = after;
                    continue;
                }
                _ => return self.miss(at, Wanted::Part(id, part)),
            };
            let is_last = self.work.open.is_empty() && part + 1 == rule.pattern.len();
            let operands = match rule.parameters[index].kind {
                Type::Block(block) => self.operands(block, at, limit, rule.literal_after(part)),
                _ => self.expressions(at, limit, rule.literal_after(part), is_last),
            };
            if operands.is_empty() {
                self.miss(at, Wanted::Part(id, part));
            }
            for (operand, end) in operands {
                let text = List { start: self.skip(at, limit).min(end) as u32, end: end as u32 };
                arguments.push(Argument { operand, text });
                self.rule(id, part + 1, end, limit, arguments, found);
                arguments.pop();
            }
            return;
        }
        if self.work.open.is_empty() && at < limit {
            return self.miss(at, Wanted::End);
        }
        found.push((self.work.readings.add(id, rule.literals, arguments), at));
    }

    #[inline]
    fn miss(&mut self, at: usize, wanted: Wanted) {
        if at >= self.furthest.0 {
            self.furthest = (at, wanted);
        }
    }

    fn expressions(
        &mut self,
        at: usize,
        limit: usize,
        literal: Option<u8>,
        is_last: bool,
    ) -> SmallVec<[(Operand, usize); 4]> {
        let mut parsed: SmallVec<[_; 4]> = self.expression(at, limit).into_iter().collect();
        if is_last {
            return parsed;
        }
        let longest = parsed.first().map_or(limit, |parsed| parsed.1);
        let digits = self.text[at..limit].iter().take_while(|&&c| c.is_ascii_digit() || c == b'_');
        let is_next = |&end: &usize| {
            literal.is_none_or(|c| self.character(end, limit).is_some_and(|it| it.0 == c))
        };
        let run = Some(at + digits.count())
            .filter(|&end| end > at && self.text[at] != b'_')
            .filter(is_next);
        for cut in [literal.and_then(|c| self.cut(at, longest, c)), run].into_iter().flatten() {
            let is_new = |parsed: &[(_, usize)], end| parsed.iter().all(|known| known.1 != end);
            if is_new(&parsed, cut)
                && let Some(shorter) = self.expression(at, cut).filter(|it| is_new(&parsed, it.1))
            {
                parsed.push(shorter);
            }
        }
        parsed
    }

    /// The rules of one mnemonic mostly want expressions at the same places.
    fn expression(&mut self, at: usize, limit: usize) -> Option<(Operand, usize)> {
        let recent =
            self.work.expressions.iter().rev().take(32).find(|known| known.0 == (at, limit));
        let parsed = recent.map(|known| known.1).unwrap_or_else(|| {
            let mut parser = Parser::new(self.tree, &self.text[..limit], at, IN_LINE);
            let parsed = parser.expression().ok().map(|node| (node, parser.at));
            self.steps += (parser.at - at) as u64 / 64;
            self.work.expressions.push(((at, limit), parsed));
            parsed
        });
        parsed.map(|(node, end)| (Operand::Expression(node), end))
    }

    fn operands(
        &mut self,
        block: BlockId,
        at: usize,
        limit: usize,
        literal: Option<u8>,
    ) -> SmallVec<[(Operand, usize); 4]> {
        let mut found = Found::new();
        self.block(block, at, limit, &mut found);
        // Literal characters read the same whether or not the text is cut after them.
        let literal = literal.filter(|_| self.rules[block].has_parameters);
        if let Some(cut) = literal.and_then(|c| self.cut(at, limit, c)) {
            let mut shorter = Found::new();
            self.block(block, at, cut, &mut shorter);
            self.steps += (found.len() * shorter.len()) as u64;
            if self.steps <= MAX_STEPS {
                shorter.retain(|new| {
                    !found.iter().any(|old| self.work.readings.are_same(old.0, new.0))
                });
            }
            found.append(&mut shorter);
        }
        found.into_iter().map(|(reading, end)| (Operand::Rule(reading), end)).collect()
    }

    /// A block that starts with itself gets no further that way, unless its text has been cut.
    fn block(&mut self, block: BlockId, at: usize, limit: usize, found: &mut Found) {
        if self.work.open.len() == MAX_NESTING {
            self.steps += MAX_STEPS;
        } else if !self.work.open.contains(&(block, at, limit)) {
            self.work.open.push((block, at, limit));
            self.indexed(self.rules[block].index, at, limit, found);
            self.work.open.pop();
        }
    }

    /// The first `wanted` outside brackets, after something else.
    fn cut(&self, at: usize, limit: usize, wanted: u8) -> Option<usize> {
        let (mut has_begun, mut parentheses, mut braces) = (false, 0u32, 0u32);
        for (c, at) in self.text[at..limit].iter().zip(at..) {
            match c.to_ascii_lowercase() {
                c if c == wanted && has_begun && parentheses == 0 && braces == 0 => {
                    return Some(at);
                }
                b'(' => parentheses += 1,
                b')' => parentheses = parentheses.checked_sub(1)?,
                b'{' => braces += 1,
                b'}' => braces = braces.checked_sub(1)?,
                _ => {}
            }
            has_begun |= !is_blank(*c);
        }
        None
    }
}

impl Readings {
    #[inline]
    fn add(&mut self, rule: RuleId, own_literals: u32, arguments: &[Argument]) -> u32 {
        let inner = |argument: &Argument| match argument.operand {
            Operand::Rule(inner) => self.all[inner as usize].literals,
            Operand::Expression(_) => 0,
        };
        let literals = own_literals + arguments.iter().map(inner).sum::<u32>();
        let arguments = List::store(&mut self.arguments, arguments.iter().copied());
        self.all.push(Reading { rule, arguments, literals, size: None });
        self.all.len() as u32 - 1
    }

    /// Brings over what a reading refers to, and gives the reading for the caller to store.
    fn copy(&mut self, from: &Readings, reading: u32) -> Reading {
        let reading = from.all[reading as usize];
        let arguments = from.arguments[reading.arguments.range()].iter().copied();
        let arguments = List::store(&mut self.arguments, arguments);
        for index in arguments.range() {
            if let Operand::Rule(inner) = self.arguments[index].operand {
                let inner = self.copy(from, inner);
                self.arguments[index].operand = Operand::Rule(self.store(inner));
            }
        }
        Reading { arguments, ..reading }
    }

    fn store(&mut self, reading: Reading) -> u32 {
        let mut push = || {
            self.all.push(reading);
            self.all.len() as u32 - 1
        };
        if !reading.arguments.range().is_empty() {
            return push();
        }
        let rule = reading.rule.0 as usize;
        self.plain.resize(self.plain.len().max(rule + 1), None);
        *self.plain[rule].get_or_insert_with(push)
    }

    fn are_same(&self, one: u32, other: u32) -> bool {
        let (one, other) = (self.all[one as usize], self.all[other as usize]);
        let is_same = |(one, other): (&Argument, &Argument)| match (one.operand, other.operand) {
            _ if one.text != other.text => false,
            (Operand::Rule(one), Operand::Rule(other)) => self.are_same(one, other),
            _ => true,
        };
        let [ones, others] = [one, other].map(|it| &self.arguments[it.arguments.range()]);
        one.rule == other.rule && ones.iter().zip(others).all(is_same)
    }

    /// The size that a reading's rules show, and whether there is doubt of it.
    fn size(&self, reading: &Reading, rules: &Rules) -> Option<(u64, bool)> {
        let size = rules[reading.rule].size.as_ref()?;
        size.parameters.iter().try_fold((size.bits, size.is_doubtful), |(bits, doubt), &index| {
            let argument = self.arguments[(reading.arguments.start + index) as usize];
            let Operand::Rule(inner) = argument.operand else { return None };
            let (more, is_doubtful) = self.size(&self.all[inner as usize], rules)?;
            Some((
                bits.checked_add(more).filter(|&sum| sum <= u32::MAX.into())?,
                doubt | is_doubtful,
            ))
        })
    }
}
