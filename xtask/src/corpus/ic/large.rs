//! Large IC programs, for timing the compiler.

use std::fmt::Write;
use std::fs;
use std::path::PathBuf;

use anyhow::Result;

use crate::project::target_folder;

/// Classes of 25 lines, each of which uses the one before.
pub fn many_methods(lines: usize) -> Result<PathBuf> {
    let mut text = String::from("class C0 { int run(int n) { return n; } }\n");
    let count = lines / 25;
    for class in 1..=count {
        let (before, modulus) = (class - 1, 3 + class % 97);
        write!(
            text,
            "class C{class} {{
    int[] cells;
    C{before} inner;
    string name;
    int total(int from) {{
        int sum = 0;
        while (from < cells.length) {{
            if (cells[from] % {modulus} == 0 && sum < 1000) sum = sum + cells[from];
            else sum = sum - from;
            from = from + 1;
        }}
        return sum;
    }}
    int run(int n) {{
        cells = new int[n % 7 + 8];
        int i = 0;
        while (i < cells.length) {{
            cells[i] = n * i + {class};
            i = i + 1;
        }}
        name = \"c\" + Library.itos(n);
        inner = new C{before}();
        return total(n % 3) + inner.run(n + 1);
    }}
}}
"
        )?;
    }
    let run = format!("Library.printi(new C{count}().run(args.length));");
    writeln!(text, "class Main {{ static void main(string[] args) {{ {run} }} }}")?;
    save(&format!("methods-{lines}.ic"), &text)
}

/// One method, with a variable for every ten lines. Any of them may be used to the end.
pub fn one_method(lines: usize) -> Result<PathBuf> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut text = String::from("class Main {\nstatic void main(string[] args) {\n");
    text += "int v0 = args.length;\nint[] a = new int[64];\nstring s = \"\";\n";
    for line in 0..lines {
        let [x, y, z] = [(); 3].map(|()| random.usize(..=line / 10));
        match line % 10 {
            9 => writeln!(text, "int v{} = v{x} + {line};", line / 10 + 1),
            0 | 4 => writeln!(
                text,
                "if (v{x} < v{y}) v{z} = v{x} * 3 + v{y}; else a[{}] = v{z};",
                x % 64
            ),
            1 => writeln!(
                text,
                "{{ int i = 0; while (i < a.length) {{ v{x} = v{x} + a[i]; i = i + 1; }} }}"
            ),
            2 => writeln!(text, "s = Library.itos(v{x});"),
            _ => writeln!(text, "v{x} = v{y} - v{z} / {};", 2 + line % 13),
        }?;
    }
    save(&format!("method-{lines}.ic"), &(text + "Library.println(s);\n}\n}\n"))
}

fn save(name: &str, text: &str) -> Result<PathBuf> {
    let path = target_folder("corpus/ic")?.join(name);
    fs::write(&path, text)?;
    Ok(path)
}
