//! The helpers that every program has: safe indexes, checksums, and the makers of solid objects.

use super::{BOOLEAN, Base, Generator, INT, LEAST_LENGTH, STRING, Type};

const HELPERS: &str = r#"
    static int index(int n, int size) {
        n = n % size;
        if (n < 0) return n + size;
        return n;
    }
    static int divisor(int n) { if (n == 0) return -1; return n; }
    static int show(int n) { Library.printi(n); Library.print(" "); return n; }
    static boolean tell(boolean b) { Library.printb(b); return b; }
    static string clip(string s) {
        if (Library.stoa(s).length > 24) return Library.itos(sumstring(s));
        return s;
    }
    static int sumint(int n) { return n; }
    static int sumboolean(boolean b) { if (b) return 3; return 5; }
    static int sumstring(string s) { if (s == null) return 7; return sumints(Library.stoa(s)); }
"#;

impl Generator {
    /// The class `U`, with `sum` and `solid` for each type.
    pub fn support(&self) -> String {
        let mut text = format!("class U {{{HELPERS}");
        for &ty in self.types.iter().filter(|ty| ty.is_reference()) {
            let (tag, fresh) = (ty.tag(), plain_value(ty));
            text += &format!(
                "    static {ty} solid{tag}({ty} x) {{ if (x == null) return {fresh}; return x; }}\n"
            );
            let sum = match ty.element() {
                Some(element) => format!(
                    "int sum = x.length;
        int i = 0;
        while (i < x.length) {{ sum = sum * 31 + sum{}(x[i]); i = i + 1; }}
        return sum;",
                    element.tag()
                ),
                None if ty == STRING => continue,
                None => "return x.sum(1);".into(),
            };
            text += &format!(
                "    static int sum{tag}({ty} x) {{\n        if (x == null) return 11;\n        {sum}\n    }}\n"
            );
        }
        text + "}\n"
    }

    /// A class's maker and its checksum, which follows references only so far, as they may form a ring.
    pub fn class_support(&self, class: usize) -> String {
        let (mut make, mut sum) = (String::new(), String::new());
        for field in &self.classes[class].fields {
            let (name, tag) = (&field.name, field.ty.tag());
            if field.is_solid && field.ty != BOOLEAN {
                let value = if field.ty == INT { "n".into() } else { plain_value(field.ty) };
                make += &format!("        x.{name} = {value};\n");
            }
            sum += &match field.ty {
                Type(Base::Class(_), 0) => {
                    format!("        if (depth > 0 && {name} != null) sum = sum + {name}.sum(0);\n")
                }
                Type(Base::Class(_), _) => {
                    format!("        if ({name} != null) sum = sum + {name}.length;\n")
                }
                _ => format!("        sum = sum * 33 + U.sum{tag}({name});\n"),
            };
        }
        format!(
            "    static C{class} make{class}(int n) {{
        C{class} x = new C{class}();\n{make}        return x;
    }}
    int sum(int depth) {{
        int sum = {class};\n{sum}        return sum;
    }}\n"
        )
    }
}

/// A solid value that needs nothing in scope.
fn plain_value(ty: Type) -> String {
    match (ty, ty.element()) {
        (_, Some(element)) => format!("new {element}[{}]", LEAST_LENGTH + 1),
        (Type(Base::Class(class), _), _) => format!("C{class}.make{class}({class})"),
        _ => "\"none\"".into(),
    }
}
