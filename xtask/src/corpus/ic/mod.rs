//! Random IC programs that are well typed and end, to try an optimiser and a moving collector.
//!
//! - **They end.** Each loop counts, a method calls only earlier methods or itself with less depth,
//!   and a call is made only if its cost fits what is left of a budget.
//! - **Most do not fault.** A *solid* value is never null, an array has at least [`LEAST_LENGTH`]
//!   elements, and indexes and divisors are made safe. Some programs take a few risks with these.
//! - **They show what they did.** A method ends by mixing all its variables into a checksum, which
//!   also keeps them alive across every call and allocation before it.

mod expressions;
pub mod large;
mod loops;
mod statements;
mod support;

use std::fmt;

use fastrand::Rng;

const LEAST_LENGTH: u32 = 4;
/// About how many statements one call of a method may run, and `main`.
const METHOD_BUDGET: u64 = 600;
const MAIN_BUDGET: u64 = 12_000;
/// The most that a recursive method's first argument is.
const DEEPEST: u32 = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Base {
    Int,
    Boolean,
    String,
    Class(usize),
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Type(Base, usize);

const INT: Type = Type(Base::Int, 0);
const BOOLEAN: Type = Type(Base::Boolean, 0);
const STRING: Type = Type(Base::String, 0);
const INTS: Type = Type(Base::Int, 1);

impl Type {
    fn class(index: usize) -> Type {
        Type(Base::Class(index), 0)
    }

    fn is_reference(self) -> bool {
        self != INT && self != BOOLEAN
    }

    fn element(self) -> Option<Type> {
        Some(Type(self.0, self.1.checked_sub(1)?))
    }

    /// The end of the names of its helpers.
    fn tag(self) -> String {
        self.to_string().replace("[]", "s")
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.0 {
            Base::Int => write!(f, "int"),
            Base::Boolean => write!(f, "boolean"),
            Base::String => write!(f, "string"),
            Base::Class(index) => write!(f, "C{index}"),
        }?;
        f.write_str(&"[]".repeat(self.1))
    }
}

/// A local, a parameter, a field, or any other text that names a place.
#[derive(Clone)]
struct Variable {
    name: String,
    ty: Type,
    is_solid: bool,
    /// Whether something around relies on its value.
    is_locked: bool,
}

struct Class {
    superclass: Option<usize>,
    /// With the inherited ones.
    fields: Vec<Variable>,
    members: String,
}

/// A method and its redefinitions. A reference that it gives is solid.
#[derive(Clone)]
struct Method {
    name: String,
    class: usize,
    is_static: bool,
    /// Whether `depth` comes before the other parameters.
    is_recursive: bool,
    parameters: Vec<Variable>,
    result: Option<Type>,
    cost: u64,
}

/// The method that is being written.
#[derive(Default)]
struct Body {
    text: String,
    indent: usize,
    this: Option<usize>,
    result: Option<Type>,
    may_return: bool,
    variables: Vec<Variable>,
    /// Elements that a loop or test around has shown to be in bounds.
    elements: Vec<Variable>,
    /// What must come before a `continue`, for each loop around.
    steps: Vec<String>,
    /// About how often the statement runs in one call.
    turns: u64,
    cost: u64,
    budget: u64,
}

struct Generator {
    random: Rng,
    /// The chance that an operation goes without its guard.
    risk: f64,
    types: Vec<Type>,
    classes: Vec<Class>,
    methods: Vec<Method>,
    names: usize,
    body: Body,
}

pub fn program(seed: u64) -> String {
    let mut random = Rng::with_seed(seed);
    let risk = [0.0, 0.0, 0.0, 0.0, 0.004, 0.03][random.usize(..6)];
    let (types, classes, methods, body) = Default::default();
    let mut generator = Generator { random, risk, types, classes, methods, names: 0, body };
    generator.declare_classes();
    for _ in 0..generator.random.usize(3..10) {
        generator.add_method();
    }
    generator.add_main();
    let classes = (0..generator.classes.len()).map(|index| generator.class_text(index));
    format!("// Seed {seed}\n{}{}", classes.collect::<String>(), generator.support())
}

impl Generator {
    fn chance(&mut self, probability: f64) -> bool {
        self.random.f64() < probability
    }

    fn takes_risk(&mut self) -> bool {
        self.chance(self.risk)
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.random.usize(..items.len())].clone()
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn any_type(&mut self) -> Type {
        match self.random.u32(..10) {
            0..4 => INT,
            4 => INTS,
            5 => Type::class(self.random.usize(..self.classes.len())),
            _ => self.types[self.random.usize(..self.types.len())],
        }
    }

    fn any_variable(&mut self, prefix: &str) -> Variable {
        let (name, ty) = (self.name(prefix), self.any_type());
        Variable { name, ty, is_solid: !ty.is_reference() || self.chance(0.7), is_locked: false }
    }

    fn fits(&self, value: Type, place: Type) -> bool {
        let (Type(Base::Class(class), 0), Type(Base::Class(wanted), 0)) = (value, place) else {
            return value == place;
        };
        std::iter::successors(Some(class), |&it| self.classes[it].superclass).any(|it| it == wanted)
    }

    /// The class and all that extend it.
    fn family(&self, class: usize) -> Vec<usize> {
        (0..self.classes.len())
            .filter(|&it| self.fits(Type::class(it), Type::class(class)))
            .collect()
    }

    fn declare_classes(&mut self) {
        self.types = vec![INT, BOOLEAN, STRING, INTS];
        self.types.extend([Type(Base::Boolean, 1), Type(Base::String, 1), Type(Base::Int, 2)]);
        for index in 0..self.random.usize(1..6) {
            let superclass = (index > 0 && self.chance(0.7)).then(|| self.random.usize(..index));
            self.classes.push(Class { superclass, fields: Vec::new(), members: String::new() });
            self.types.extend([Type::class(index), Type(Base::Class(index), 1)]);
        }
        for index in 0..self.classes.len() {
            let inherited =
                self.classes[index].superclass.map(|it| self.classes[it].fields.clone());
            self.classes[index].fields = inherited.unwrap_or_default();
            for _ in 0..self.random.usize(1..6) {
                let mut field = self.any_variable("f");
                // Making an object makes those of its solid fields, which has to end.
                field.is_solid &= !matches!(field.ty, Type(Base::Class(it), 0) if it >= index);
                self.classes[index].members += &format!("    {} {};\n", field.ty, field.name);
                self.classes[index].fields.push(field);
            }
        }
    }

    fn class_text(&self, index: usize) -> String {
        let Class { superclass, members, .. } = &self.classes[index];
        let extends = superclass.map(|it| format!(" extends C{it}")).unwrap_or_default();
        format!("class C{index}{extends} {{\n{members}{}}}\n\n", self.class_support(index))
    }

    fn add_method(&mut self) {
        let count =
            if self.chance(0.2) { self.random.usize(6..13) } else { self.random.usize(..4) };
        let mut method = Method {
            name: self.name("m"),
            class: self.random.usize(..self.classes.len()),
            is_static: self.chance(0.4),
            is_recursive: self.chance(0.3),
            parameters: (0..count).map(|_| self.any_variable("p")).collect(),
            result: self.chance(0.85).then(|| self.any_type()),
            cost: 0,
        };
        for class in self.family(method.class) {
            if class == method.class || !method.is_static && self.chance(0.5) {
                let cost = self.define(&method, class);
                method.cost = method.cost.max(cost);
            }
        }
        self.methods.push(method);
    }

    /// Writes one version of a method, and gives its cost.
    fn define(&mut self, method: &Method, class: usize) -> u64 {
        let Method { name, is_static, is_recursive, parameters, result, .. } = method;
        // Recursion branches in two at the most.
        let turns = if *is_recursive { 2 << DEEPEST } else { 1 };
        let this = (!is_static).then_some(class);
        let (variables, budget) = (parameters.clone(), METHOD_BUDGET);
        self.body =
            Body { this, result: *result, variables, turns, budget, indent: 1, ..Body::default() };
        self.body.may_return = true;
        let depth = is_recursive.then(|| "int depth".to_owned());
        let list: Vec<_> = depth
            .into_iter()
            .chain(parameters.iter().map(|it| format!("{} {}", it.ty, it.name)))
            .collect();
        let modifier = if *is_static { "static " } else { "" };
        let result = result.map_or("void".into(), |ty| ty.to_string());
        self.open(format!("{modifier}{result} {name}({})", list.join(", ")));
        match self.random.u32(..20) {
            _ if *is_recursive => self.recursion(method),
            // One that is small enough to inline.
            0..5 => self.leave(),
            5..9 => self.straight_through(18..45),
            9 => self.straight_through(100..400),
            _ => self.straight_through(0..4),
        }
        self.close();
        self.classes[class].members += &self.body.text;
        self.body.cost + 1
    }

    fn add_main(&mut self) {
        self.body = Body { turns: 1, budget: MAIN_BUDGET, indent: 1, ..Body::default() };
        self.open("static void main(string[] args)".into());
        // The optimiser cannot know this zero.
        self.line("int zero = args.length;".into());
        self.body.variables.push(Variable {
            name: "zero".into(),
            ty: INT,
            is_solid: true,
            is_locked: true,
        });
        (0..self.random.usize(3..12)).for_each(|_| self.declaration());
        for method in self.methods.clone() {
            for _ in 0..self.random.usize(1..3) {
                self.show_call(&method);
            }
            self.statements(0..2, 0);
        }
        self.straight_through(0..4);
        self.close();
        self.classes[0].members += &self.body.text;
    }
}
