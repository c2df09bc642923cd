//! Explains a line that no rule matches.

use std::cmp::Reverse;

use tenon_source::{Diagnostic, nearest, shown};

use crate::Program;
use crate::matcher::Wanted;
use crate::rules::{Part, RuleId, Type};
use crate::syntax::{LineId, lex, skip_ignorable};

const MOST_RULES: usize = 3;

impl Program {
    /// Shows the rules that come furthest into the line, and where each stops.
    #[cold]
    pub(crate) fn mismatch(&mut self, line: LineId) -> Diagnostic {
        let text = self.tree.lines.get(line.0).to_vec();
        let error = Diagnostic::error(format!("no rule matches `{}`", shown(&text)));
        let rules: Vec<_> = self.rules.instructions().collect();
        if rules.is_empty() {
            return error.help(
                "there are no rules: write a #ruledef, #include one, or name a machine with -m",
            );
        }
        let mnemonic = text[..lex(&text, 0).1].to_ascii_lowercase();
        let mut traces: Vec<_> = rules.iter().map(|&rule| (rule, self.trace(line, rule))).collect();
        let is_longer_word = |rule| {
            self.leading(rule).len() > mnemonic.len()
                && self.leading(rule).get(mnemonic.len()).is_some_and(u8::is_ascii_alphanumeric)
        };
        traces.retain(|&(rule, (at, _))| at >= mnemonic.len() && !is_longer_word(rule));
        traces.sort_by_key(|&(_, (at, _))| Reverse(at));
        if traces.is_empty() {
            let words: Vec<_> = rules.iter().map(|&rule| self.leading(rule)).collect();
            return match nearest(&mnemonic, words.iter().map(Vec::as_slice)) {
                None if mnemonic.len() == text.len() => {
                    error.help("a label needs a colon after it")
                }
                None => error.help(format!("none starts with {}", shown(&mnemonic))),
                guess => error.did_you_mean(guess),
            };
        }
        traces.into_iter().take(MOST_RULES).fold(error, |error, (rule, (at, wanted))| {
            let found = match &text[skip_ignorable(&text, at).0..] {
                [] => "ends".to_owned(),
                rest => format!("has `{}`", shown(rest)),
            };
            let note = format!("this wants {} where the line {found}", self.wanted(wanted));
            error.also(self.rules[rule].span, note)
        })
    }

    /// The literal characters that a pattern starts with.
    fn leading(&self, rule: RuleId) -> Vec<u8> {
        literals(&self.rules[rule].pattern)
    }

    fn wanted(&self, wanted: Wanted) -> String {
        let Wanted::Part(rule, part) = wanted else { return "nothing more".into() };
        let rule = &self.rules[rule];
        match rule.pattern[part] {
            Part::Literal(_) => format!("`{}`", shown(&literals(&rule.pattern[part..]))),
            Part::Blank => "a blank".into(),
            Part::Parameter(index) => match rule.parameters[index as usize].kind {
                Type::Block(block) if let Some((name, _)) = self.rules[block].name => {
                    format!("one of `{}`", self.tree.spelling(name))
                }
                _ => "an expression".into(),
            },
        }
    }
}

fn literals(pattern: &[Part]) -> Vec<u8> {
    let literal = |part: &Part| if let Part::Literal(c) = *part { Some(c) } else { None };
    pattern.iter().map_while(literal).collect()
}
