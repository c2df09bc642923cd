//! Loops and tests that keep an index in bounds, and those that miss by one. An optimiser that
//! removes checks has to tell them apart.

use super::expressions::element_of;
use super::{Generator, INT, Type, Variable};

/// With `I` for the counter and `N` for the array's length: the counter's first value, the test, the
/// step, and the least and the most that may be added to it in an index.
const ARRAY_LOOPS: [(&str, &str, i32, i32, i32); 14] = [
    ("0", "I < N", 1, 0, 0),
    ("0", "I < N", 2, 0, 0),
    ("0", "N > I", 3, 0, 0),
    ("0", "I != N", 1, 0, 0),
    ("0", "I <= N - 1", 1, 0, 0),
    ("1", "I <= N", 1, -1, -1),
    ("1", "I < N", 1, -1, 0),
    ("0", "I < N - 1", 1, 0, 1),
    ("1", "I + 2 < N", 2, -1, 2),
    ("N / 2", "I < N", 1, 0, 0),
    ("N - 1", "I >= 0", -1, 0, 0),
    ("N - 1", "I > 0", -2, -1, 0),
    ("N", "I > 0", -1, -1, -1),
    ("N - 2", "I > -1", -1, 0, 1),
];

/// The first value, the test and the step. Some wrap around.
const COUNTED_LOOPS: [(&str, &str, i32); 8] = [
    ("0", "I < 3", 1),
    ("0", "I < 7", 1),
    ("5", "I > 0", -1),
    ("-4", "I <= 4", 3),
    ("3", "I < 3", 1),
    ("2147483645", "I > 0", 1),
    ("-2147483645", "I < 0", -2),
    ("0", "I >= 0", 500_000_000),
];

/// A test of `I`, and what may then be added to it.
const GUARDS: [(&str, i32); 6] = [
    ("I >= 0 && I < N", 0),
    ("N > I && I > -1", 0),
    ("!(I < 0 || I >= N)", 0),
    ("I > 0 && I <= N", -1),
    ("I >= -1 && I < N - 1", 1),
    ("I + 1 >= 0 && I + 1 < N", 1),
];
/// These let a bad index through, some only where the sum wraps around.
const FAULTY_GUARDS: [(&str, i32); 5] = [
    ("I >= 0 && I <= N", 0),
    ("I < N", 0),
    ("I >= 0 && I + 1 < N", 1),
    ("I - 1 >= 0 && I <= N", -1),
    ("I >= 0 || I < N", 0),
];

/// About how often a loop turns.
const TURNS: u64 = 6;

impl Generator {
    pub fn repetition(&mut self, nesting: u32) {
        self.scoped(|this| match this.random.u32(..3) {
            0 => this.counted_loop(nesting),
            _ => this.array_loop(nesting),
        });
    }

    fn counted_loop(&mut self, nesting: u32) {
        let counter = self.name("i");
        let (first, test, step) = self.pick(&COUNTED_LOOPS);
        let test = match self.chance(0.3) && step > 0 && first == "0" && test.contains('<') {
            true => format!("I < {} % 6", self.int(1)),
            false => test.into(),
        };
        self.count(&counter, first, &test.replace('I', &counter), step, nesting);
    }

    fn array_loop(&mut self, nesting: u32) {
        let (counter, (array, element)) = (self.name("i"), self.fixed_array());
        let mut length = format!("{array}.length");
        if self.chance(0.3) {
            let kept = self.name("n");
            self.declare(fixed(&kept, INT), length);
            length = kept;
        }
        // Another array, which may be the same one or shorter.
        let other = self.chance(5.0 * self.risk).then(|| self.fixed_array());
        let (first, test, step, least, most) = self.pick(&ARRAY_LOOPS);
        let miss =
            if self.chance(5.0 * self.risk) { self.pick(&[least - 1, most + 1]) } else { least };
        for offset in [miss, most] {
            self.body
                .elements
                .push(element_of(format!("{array}[{}]", plus(&counter, offset)), element));
        }
        if let Some((other, element)) = other {
            let name = format!("{other}[{}]", plus(&counter, least));
            self.body.elements.push(element_of(name, element));
        }
        let test = test.replace('I', &counter).replace('N', &length);
        self.count(&counter, &first.replace('N', &length), &test, step, nesting);
    }

    /// A variable that holds an array and keeps it, and the type of the elements.
    fn fixed_array(&mut self) -> (String, Type) {
        let element = self.any_type().element().unwrap_or(INT);
        let (name, ty) = (self.name("a"), Type(element.0, element.1 + 1));
        // It may be empty, so it is kept from the other variables.
        if self.chance(0.15) {
            let length = self.int(1);
            self.line(format!("{ty} {name} = new {element}[U.index({length}, 3)];"));
            return (name, element);
        }
        let array = self.solid(ty, 1);
        if self.body.variables.iter().any(|it| it.name == array) && self.chance(0.6) {
            self.lock(&array);
            return (array, element);
        }
        // A field may get a shorter array while the loop runs.
        if array.bytes().all(|byte| byte.is_ascii_alphanumeric())
            && array.starts_with('f')
            && self.risk > 0.0
        {
            return (array, element);
        }
        self.declare(fixed(&name, ty), array);
        (name, element)
    }

    fn count(&mut self, counter: &str, first: &str, test: &str, step: i32, nesting: u32) {
        self.declare(fixed(counter, INT), first.into());
        let step = format!("{counter} = {};", plus(counter, step));
        self.body.turns *= TURNS;
        match self.random.u32(..8) {
            0 => {
                self.open("while (true)".into());
                self.line(format!("if (!({test})) break;"));
            }
            1 => {
                let more = self.condition(0);
                self.open(format!("while ({test} && {more})"));
            }
            _ => self.open(format!("while ({test})")),
        }
        self.body.steps.push(step.clone());
        self.use_last_element();
        self.statements(1..4, nesting);
        self.body.steps.pop();
        self.line(step);
        self.close();
        self.body.turns /= TURNS;
    }

    fn use_last_element(&mut self) {
        let Some(element) = self.body.elements.last().cloned() else { return };
        if self.chance(0.6) {
            let value = self.value_for(&element, 2);
            self.line(format!("{} = {value};", element.name));
        } else {
            self.line(format!("U.show(U.sum{}({}));", element.ty.tag(), element.name));
        }
    }

    pub fn bounds_test(&mut self, nesting: u32) {
        self.scoped(|this| {
            let (index, (array, element)) = (this.name("k"), this.fixed_array());
            let value =
                if this.chance(0.7) { format!("{} % 12", this.int(1)) } else { this.int(0) };
            this.declare(fixed(&index, INT), value);
            let guards: &[_] = if this.chance(10.0 * this.risk) { &FAULTY_GUARDS } else { &GUARDS };
            let (test, offset) = this.pick(guards);
            let test = test.replace('I', &index).replace('N', &format!("{array}.length"));
            this.block(format!("if ({test})"), |this| {
                this.body
                    .elements
                    .push(element_of(format!("{array}[{}]", plus(&index, offset)), element));
                this.use_last_element();
                this.statements(0..3, nesting);
            });
        });
    }
}

fn fixed(name: &str, ty: Type) -> Variable {
    Variable { name: name.into(), ty, is_solid: true, is_locked: true }
}

fn plus(name: &str, offset: i32) -> String {
    match offset {
        0 => name.into(),
        ..0 => format!("{name} - {}", -offset),
        _ => format!("{name} + {offset}"),
    }
}
