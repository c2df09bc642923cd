//! Statements, and the shapes of whole bodies. `nesting` counts the statements around.

use std::ops::Range;

use super::{BOOLEAN, Generator, INT, Method, STRING, Variable};

const DEEPEST_NESTING: u32 = 3;

impl Generator {
    pub fn line(&mut self, text: String) {
        self.body.cost += self.body.turns;
        self.body.text += &format!("{}{text}\n", "    ".repeat(self.body.indent));
    }

    pub fn open(&mut self, heading: String) {
        self.line(heading + " {");
        self.body.indent += 1;
    }

    pub fn close(&mut self) {
        self.body.indent -= 1;
        self.line("}".into());
    }

    /// Does `write`, and then forgets what it declared or proved.
    pub fn scoped(&mut self, write: impl FnOnce(&mut Self)) {
        let known = (self.body.variables.clone(), self.body.elements.clone());
        write(self);
        (self.body.variables, self.body.elements) = known;
    }

    pub fn block(&mut self, heading: String, write: impl FnOnce(&mut Self)) {
        self.open(heading);
        self.scoped(write);
        self.close();
    }

    /// Keeps a variable as it is, and solid, for the rest of the scope.
    pub fn lock(&mut self, name: &str) {
        for variable in self.body.variables.iter_mut().filter(|it| it.name == name) {
            (variable.is_locked, variable.is_solid) = (true, true);
        }
    }

    /// A body with this many `locals`, all alive to its end.
    pub fn straight_through(&mut self, locals: Range<usize>) {
        for _ in 0..self.random.usize(locals) {
            self.declaration();
            if self.chance(0.1) {
                self.statement(1);
            }
        }
        self.statements(1..6, 0);
        let sum = self.name("sum");
        self.line(format!("int {sum} = 0;"));
        for Variable { name, ty, .. } in self.body.variables.clone() {
            let part = if ty == INT { name } else { format!("U.sum{}({name})", ty.tag()) };
            self.line(format!("{sum} = {sum} * 31 + {part};"));
        }
        if self.body.result == Some(INT) {
            return self.line(format!("return {sum};"));
        }
        self.line(format!("Library.println(Library.itos({sum}));"));
        self.leave();
    }

    pub fn recursion(&mut self, method: &Method) {
        self.body.variables.push(Variable {
            name: "depth".into(),
            ty: INT,
            is_solid: true,
            is_locked: true,
        });
        self.block("if (depth <= 0)".into(), Self::leave);
        self.statements(0..3, 2);
        let again = |this: &mut Self| this.call_with(method, Some("depth - 1".into()), 1);
        let (call, is_tail_only) = (again(self), self.chance(0.5));
        match method.result {
            _ if is_tail_only => {}
            Some(ty) => self.declare(
                Variable { name: String::new(), ty, is_solid: true, is_locked: false },
                call,
            ),
            None => self.line(call + ";"),
        }
        let call = again(self);
        let last = match method.result {
            Some(INT) if self.chance(0.5) => {
                format!("return {} {} {call};", self.int(1), self.pick(&["+", "*", "-"]))
            }
            Some(_) => format!("return {call};"),
            None => call + ";",
        };
        self.line(last);
    }

    pub fn leave(&mut self) {
        let value = self.body.result.map(|ty| format!(" {}", self.solid(ty, 2)));
        self.line(format!("return{};", value.unwrap_or_default()));
    }

    pub fn statements(&mut self, count: Range<usize>, nesting: u32) {
        (0..self.random.usize(count)).for_each(|_| self.statement(nesting));
    }

    fn statement(&mut self, nesting: u32) {
        let may_nest = nesting < DEEPEST_NESTING;
        let may_loop = may_nest && self.body.cost + 40 * self.body.turns < 2 * self.body.budget;
        match self.random.u32(..32) {
            0..4 => self.declaration(),
            4..7 if may_nest => self.choice(nesting + 1),
            7..13 if may_loop => self.repetition(nesting + 1),
            13 if may_nest => self.null_test(nesting + 1),
            14 if may_nest => self.bounds_test(nesting + 1),
            15..18 => self.jump(),
            18..21 => {
                self.affordable(&|_, _| true).iter().for_each(|method| self.show_call(method))
            }
            21 => self.print(),
            22 => self.exchange(),
            _ => self.assignment(),
        }
    }

    pub fn declaration(&mut self) {
        let variable = self.any_variable("v");
        if self.chance(0.85) {
            let value = self.value_for(&variable, 2);
            return self.declare(variable, value);
        }
        let [one, other] = [1, 1].map(|depth| self.value_for(&variable, depth));
        let (condition, Variable { name, ty, .. }) = (self.condition(1), &variable);
        self.line(format!("{ty} {name};"));
        self.line(format!("if ({condition}) {name} = {one}; else {name} = {other};"));
        self.body.variables.push(variable);
    }

    /// Gives the variable a name, if it has none.
    pub fn declare(&mut self, mut variable: Variable, value: String) {
        if variable.name.is_empty() {
            variable.name = self.name("v");
        }
        self.line(format!("{} {} = {value};", variable.ty, variable.name));
        self.body.variables.push(variable);
    }

    fn assignment(&mut self) {
        let Some(place) = self.place(&|_, it| !it.is_locked, 2) else { return self.declaration() };
        let value = match place.ty {
            INT if self.chance(0.5) => format!("{} + {}", place.name, self.int(2)),
            _ => self.value_for(&place, 3),
        };
        self.line(format!("{} = {value};", place.name));
    }

    /// In a loop, this makes copies that have to happen at once.
    fn exchange(&mut self) {
        let Some(one) = self.place(&|_, it| !it.is_locked, 0) else { return };
        let is_alike =
            |it: &Variable| !it.is_locked && (it.ty, it.is_solid) == (one.ty, one.is_solid);
        let Some(other) = self.place(&|_, it| is_alike(it), 0) else { return };
        let (kept, ty, one, other) = (self.name("t"), one.ty, one.name, other.name);
        self.line(format!("{ty} {kept} = {one}; {one} = {other}; {other} = {kept};"));
    }

    fn print(&mut self) {
        let (method, ty) = self.pick(&[("printi", INT), ("printb", BOOLEAN), ("println", STRING)]);
        let value = self.solid(ty, 2);
        self.line(format!("Library.{method}({value});"));
    }

    pub fn show_call(&mut self, method: &Method) {
        let (call, is_shown) = (self.call(method, 1), self.chance(0.85));
        self.line(match method.result.filter(|_| is_shown) {
            Some(ty) => format!("U.show(U.sum{}({call}));", ty.tag()),
            None => call + ";",
        });
    }

    fn jump(&mut self) {
        let condition = self.condition(1);
        match (self.body.steps.last().cloned(), self.random.u32(..5)) {
            (Some(_), 0 | 1) => self.line(format!("if ({condition}) break;")),
            (Some(step), 2 | 3) => self.line(format!("if ({condition}) {{ {step} continue; }}")),
            (_, 4) if self.body.may_return => self.block(format!("if ({condition})"), Self::leave),
            _ if self.takes_risk() => self.line(format!("if ({condition}) Library.exit(259);")),
            _ => self.assignment(),
        }
    }

    fn choice(&mut self, nesting: u32) {
        for arm in 0..self.pick(&[1, 1, 1, 2, 3]) {
            let heading =
                format!("{}if ({})", if arm == 0 { "" } else { "else " }, self.condition(1));
            self.block(heading, |this| this.statements(1..4, nesting));
        }
        if self.chance(0.5) {
            self.block("else".into(), |this| this.statements(1..3, nesting));
        }
    }

    fn null_test(&mut self, nesting: u32) {
        let doubtful =
            self.body.variables.iter().filter(|it| !it.is_solid).map(|it| it.name.clone());
        let Some(name) = self.random.choice(doubtful.collect::<Vec<_>>()) else { return };
        let test = match self.random.u32(..3) {
            _ if self.takes_risk() => format!("{name} != null || {}", self.condition(0)),
            0 => format!("!({name} == null || {})", self.condition(0)),
            _ => format!("{name} != null"),
        };
        self.block(format!("if ({test})"), |this| {
            this.lock(&name);
            this.statements(1..4, nesting);
        });
    }
}
