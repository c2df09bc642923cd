//! Expressions. Each is a primary one or in parentheses, and `depth` bounds its nesting.

use super::{
    BOOLEAN, Base, DEEPEST, Generator, INT, INTS, LEAST_LENGTH, Method, STRING, Type, Variable,
};

const EDGES: [i32; 18] = [
    i32::MIN,
    i32::MIN + 1,
    i32::MAX,
    i32::MAX - 1,
    1 << 30,
    -(1 << 30),
    65_536,
    46_341,
    1_000_003,
    256,
    255,
    128,
    127,
    -128,
    -129,
    32,
    31,
    1_000_000_007,
];
const DIVISORS: [i32; 20] =
    [-1, -1, 1, 2, -2, 3, -3, 4, 5, 6, 7, -7, 8, -8, 10, 16, 100, 641, 1024, 1_000_003];
const LITERALS: [&str; 8] = ["", "a", "ab", "b", "12", "-2147483648", "+7", r#"q\"\\\t\n"#];
pub const COMPARISONS: [&str; 6] = ["<", "<=", ">", ">=", "==", "!="];

fn literal(number: i32) -> String {
    if number < 0 { format!("({number})") } else { number.to_string() }
}

impl Generator {
    pub fn int(&mut self, depth: u32) -> String {
        self.solid(INT, depth)
    }

    pub fn boolean(&mut self, depth: u32) -> String {
        self.solid(BOOLEAN, depth)
    }

    /// A value that may be stored in the variable.
    pub fn value_for(&mut self, variable: &Variable, depth: u32) -> String {
        match self.random.u32(..8) {
            _ if variable.is_solid => None,
            0 => Some("null".into()),
            1..4 => self.place(&|this, it| this.fits(it.ty, variable.ty), depth).map(|it| it.name),
            _ => None,
        }
        .unwrap_or_else(|| self.solid(variable.ty, depth))
    }

    pub fn solid(&mut self, ty: Type, depth: u32) -> String {
        let share_of_places = if depth == 0 || ty.is_reference() { 0.7 } else { 0.2 };
        if self.chance(share_of_places)
            && let Some(place) = self.place(&|this, it| this.fits(it.ty, ty), depth)
        {
            let is_bare = place.is_solid || self.takes_risk();
            return if is_bare {
                place.name
            } else {
                format!("U.solid{}({})", ty.tag(), place.name)
            };
        }
        if depth > 0
            && self.chance(0.2)
            && let Some(method) =
                self.affordable(&|this, it| it.result.is_some_and(|it| this.fits(it, ty)))
        {
            return self.call(&method, depth - 1);
        }
        let inner = depth.saturating_sub(1);
        match (ty, ty.element()) {
            (INT, _) if depth == 0 => self.constant(),
            (INT, _) => self.arithmetic(inner),
            (BOOLEAN, _) if depth == 0 => self.random.bool().to_string(),
            (BOOLEAN, _) => self.condition(inner),
            (_, Some(element)) => self.new_array(element, depth),
            (Type(Base::Class(class), _), _) => self.object(class, inner),
            _ => self.string(depth),
        }
    }

    pub fn constant(&mut self) -> String {
        literal(match self.random.u32(..10) {
            0..6 => self.random.i32(-2..10),
            6 | 7 => self.pick(&EDGES),
            8 => self.random.i32(-1000..1000),
            _ => self.random.i32(..),
        })
    }

    fn arithmetic(&mut self, depth: u32) -> String {
        let (left, sign) = (self.int(depth), self.pick(&["+", "+", "-", "*"]));
        let division = self.pick(&["/", "%"]);
        match self.random.u32(..24) {
            0..9 => format!("({left} {sign} {})", self.int(depth)),
            9..12 => format!("({left} {sign} {})", self.constant()),
            12..15 => format!("({left} {division} {})", literal(self.pick(&DIVISORS))),
            15 => format!("({left} {division} {})", literal(self.pick(&EDGES))),
            16 if self.takes_risk() => format!("({left} {division} ({} % 3))", self.int(depth)),
            16 => format!("({left} {division} U.divisor({}))", self.int(depth)),
            17 => format!("(-{left})"),
            18 => format!("U.show({left})"),
            // The same text twice, for common subexpressions, with perhaps a side effect between.
            19 => format!("({left} {sign} {} - {left})", self.int(depth)),
            20 => format!("Library.stoi({}, {left})", self.solid(STRING, depth)),
            21 => format!("U.sumboolean({})", self.boolean(depth)),
            _ => format!("({left} {sign} {}.length)", self.any_array(depth).0),
        }
    }

    pub fn condition(&mut self, depth: u32) -> String {
        let (equality, logic) = (self.pick(&["==", "!="]), self.pick(&["&&", "||"]));
        match self.random.u32(..14) {
            0..5 => {
                format!("({} {} {})", self.int(depth), self.pick(&COMPARISONS), self.int(depth))
            }
            5 => format!("({} % {} {equality} 0)", self.int(depth), self.random.u32(2..5)),
            6..9 => format!("({} {logic} {})", self.boolean(depth + 1), self.boolean(depth)),
            9 => format!("(!{})", self.boolean(depth)),
            10 => format!("U.tell({})", self.boolean(depth)),
            11 => {
                format!("({} {equality} {})", self.solid(STRING, depth), self.solid(STRING, depth))
            }
            _ => match self.place(&|_, it| it.ty != INT, depth) {
                Some(place) => format!("({} {equality} {})", place.name, self.value_for(&place, 0)),
                None => self.boolean(0),
            },
        }
    }

    /// What may grow is clipped.
    fn string(&mut self, depth: u32) -> String {
        let (text, inner) = (self.pick(&LITERALS), depth.saturating_sub(1));
        match self.random.u32(..if depth == 0 { 2 } else { 7 }) {
            0 | 1 => format!("\"{text}\""),
            2 => format!("Library.itos({})", self.int(inner)),
            3 => format!("(\"{text}\" + \"{}\")", self.pick(&LITERALS)),
            4 => format!("U.clip(Library.atos({}))", self.solid(INTS, inner)),
            _ => format!("U.clip({} + {})", self.solid(STRING, inner), self.solid(STRING, inner)),
        }
    }

    fn new_array(&mut self, element: Type, depth: u32) -> String {
        let length = match self.random.u32(..6) {
            _ if self.takes_risk() => format!("{} % 9", self.int(0)),
            0 if element == INT && depth > 0 => {
                let padding = "w".repeat(LEAST_LENGTH as usize);
                return format!("Library.stoa({} + \"{padding}\")", self.solid(STRING, depth - 1));
            }
            1 | 2 if depth > 0 => format!("U.index({}, 7) + {LEAST_LENGTH}", self.int(depth - 1)),
            _ => self.random.u32(LEAST_LENGTH..11).to_string(),
        };
        format!("(new {element}[{length}])")
    }

    fn object(&mut self, class: usize, depth: u32) -> String {
        if self.body.this.is_some_and(|this| self.fits(Type::class(this), Type::class(class)))
            && self.chance(0.5)
        {
            return "this".into();
        }
        let class = self.pick(&self.family(class));
        let needs_maker =
            self.classes[class].fields.iter().any(|it| it.is_solid && it.ty.is_reference());
        if needs_maker && !self.takes_risk() {
            format!("C{class}.make{class}({})", self.int(depth))
        } else {
            format!("new C{class}()")
        }
    }

    /// A solid array, and the type of its elements.
    fn any_array(&mut self, depth: u32) -> (String, Type) {
        let ty = self.any_type();
        let element = ty.element().unwrap_or(INT);
        (self.solid(Type(element.0, element.1 + 1), depth), element)
    }

    /// A variable, field or element that is `wanted`.
    pub fn place(
        &mut self,
        wanted: &dyn Fn(&Self, &Variable) -> bool,
        depth: u32,
    ) -> Option<Variable> {
        let roll = self.random.usize(..);
        let choose = |this: &Self, all: &[Variable]| {
            let found: Vec<_> = all.iter().filter(|it| wanted(this, it)).collect();
            Some(found[roll.checked_rem(found.len())?].clone())
        };
        let class = self.random.usize(..self.classes.len());
        let found = match self.random.u32(..10) {
            0..3 => choose(self, &self.body.elements),
            3 | 4 => self.body.this.and_then(|this| choose(self, &self.classes[this].fields)),
            5 | 6 if depth > 0 => choose(self, &self.classes[class].fields).map(|field| {
                let object = self.solid(Type::class(class), depth - 1);
                Variable { name: format!("{object}.{}", field.name), ..field }
            }),
            7 if depth > 0 => {
                let elements: Vec<_> = self
                    .types
                    .iter()
                    .filter_map(|ty| Some(element_of(String::new(), ty.element()?)))
                    .collect();
                choose(self, &elements).map(|element| self.element(element.ty, depth - 1))
            }
            _ => None,
        };
        found.or_else(|| choose(self, &self.body.variables))
    }

    fn element(&mut self, ty: Type, depth: u32) -> Variable {
        let array = self.solid(Type(ty.0, ty.1 + 1), depth);
        let is_plain = array.bytes().all(|byte| byte.is_ascii_alphanumeric());
        let index = match self.random.u32(..5) {
            _ if self.takes_risk() => format!("{} % 12", self.int(depth)),
            // A call in the index could give the array's field another value, so it has none.
            0 if is_plain => format!("U.index({}, {array}.length)", self.int(0)),
            1 if is_plain => format!("{array}.length - {}", self.random.u32(1..=LEAST_LENGTH)),
            2 => {
                format!("({} % {LEAST_LENGTH} + {LEAST_LENGTH}) % {LEAST_LENGTH}", self.int(depth))
            }
            _ => self.random.u32(..LEAST_LENGTH).to_string(),
        };
        element_of(format!("{array}[{index}]"), ty)
    }

    /// An earlier method that is `wanted`, and that the budget has room for.
    pub fn affordable(&mut self, wanted: &dyn Fn(&Self, &Method) -> bool) -> Option<Method> {
        let room = self.body.budget.saturating_sub(self.body.cost) / self.body.turns;
        let found: Vec<_> =
            self.methods.iter().filter(|it| it.cost <= room && wanted(self, it)).cloned().collect();
        self.random.choice(found)
    }

    pub fn call(&mut self, method: &Method, depth: u32) -> String {
        self.body.cost += method.cost * self.body.turns;
        let levels = method.is_recursive.then(|| match self.random.bool() {
            true => self.random.u32(..=DEEPEST).to_string(),
            false => format!("{} % {}", self.int(0), DEEPEST + 1),
        });
        self.call_with(method, levels, depth)
    }

    /// `levels` is the first argument of a recursive method.
    pub fn call_with(&mut self, method: &Method, levels: Option<String>, depth: u32) -> String {
        let receiver = match method.is_static {
            true => format!("C{}", self.pick(&self.family(method.class))),
            false => self.solid(Type::class(method.class), depth),
        };
        let is_constant = self.chance(0.25);
        let others = method.parameters.iter().map(|parameter| match parameter.ty {
            INT if is_constant => self.constant(),
            _ => self
                .value_for(parameter, if method.parameters.len() > 4 { depth / 2 } else { depth }),
        });
        let arguments: Vec<_> = levels.into_iter().chain(others).collect();
        let call = format!("{}({})", method.name, arguments.join(", "));
        if receiver == "this" { call } else { format!("{receiver}.{call}") }
    }
}

pub fn element_of(name: String, ty: Type) -> Variable {
    Variable { name, ty, is_solid: !ty.is_reference(), is_locked: false }
}
