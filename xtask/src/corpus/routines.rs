//! One program in each language, of any number of routines. Each routine has about ten lines and
//! leads to the next, so a run goes through them all and ends.

pub struct Language {
    pub name: &'static str,
    pub extension: &'static str,
    /// How many routines a usual program has.
    pub usual: usize,
    /// The name of a routine, to ask an editor about.
    pub label: &'static str,
    start: &'static str,
    /// `§` stands for its number, `¶` for the next one's, and `¤` for a small number that varies.
    routine: &'static str,
    end: &'static str,
    /// Some text of a routine, and a mistake to make in its place.
    slip: (&'static str, &'static str),
}

pub const SIC: Language = Language {
    name: "SIC/XE",
    extension: "asm",
    usual: 1000,
    label: "R1",
    start: "CHAIN   START   0\n",
    routine: "\
V§      WORD    ¤
R§      LDA     V§
        MUL     #¤
        COMP    #900        is it still small?
        JLT     K§
        SUB     V§
K§      STA     V§
        ADDR    A,S
        +J      R¶

",
    end: "R§      J       R§\n        END     R0\n",
    slip: ("SUB     V", "SUB     W"),
};

pub const HACK: Language = Language {
    name: "Hack",
    extension: "asm",
    usual: 300,
    label: "STEP_1",
    start: "",
    routine: "\
(STEP_§)
    @¤
    D=A
    @cell.¤
    MD=D+M      // the running total
    @STEP_¶
    D;JGT
    @carries
    M=M+1

",
    end: "(STEP_§)\n    @STEP_§\n    0;JMP\n",
    slip: ("MD=D+M", "MD=D*M"),
};

pub const GNU: Language = Language {
    name: "GNU syntax",
    extension: "s",
    usual: 1000,
    label: "step1",
    start: "\t.macro mix by\n\trol $\\by, %rbx\n\t.endm\n\t.globl _start\n_start:\n",
    routine: "\
\t.data
cell§:\t.quad ¤
\t.text
step§:\tmov cell§(%rip), %rax
\tlea ¤(%rax,%rax,4), %rdx\t# five times, and some
\tmix 3
\tcmp %rdx, %rbx
\tjb step¶
\tvpxor %xmm1, %xmm2, %xmm3
\t.p2align 3
",
    end: "step§:\tmov $60, %eax\n\txor %edi, %edi\n\tsyscall\n",
    slip: ("cmp %rdx", "cmq %rdx"),
};

pub const NASM: Language = Language {
    name: "NASM",
    extension: "nasm",
    usual: 1000,
    label: "step1",
    start: "bits 64\ndefault rel\n%macro mix 1\n rol rbx, %1\n%endmacro\nglobal _start\nsection .text\n_start:\n",
    routine: "\
section .data
cell§:  dq ¤
section .text
step§:  mov rax, [cell§]
        lea rdx, [rax+4*rax+¤]  ; five times, and some
        mix 3
        cmp rbx, rdx
        jb .past
        pxor xmm3, xmm1
.past:  align 8
",
    end: "        mov eax, 60\n        xor edi, edi\n        syscall\n",
    slip: ("[cell", "[call_"),
};

pub const RULES: Language = Language {
    name: "RV32I by rules",
    extension: "asm",
    usual: 1000,
    label: "step1",
    start: "#include \"<std>/cpu/rv32i.asm\"\n",
    routine: "\
step§:  la a1, .cell
        lw a2, 0(a1)
        addi a2, a2, ¤      ; the running total
        slli a3, a2, 2
        bltu a3, a0, .past
        xor a0, a0, a3
.past:  sw a2, 0(a1)
        j step¶
.cell:  #d32 0

",
    end: "step§:  li a7, 10\n        ecall\n",
    slip: ("xor a0, a0, a3", "xor a0, a3"),
};

pub const IC: Language = Language {
    name: "IC",
    extension: "ic",
    usual: 1000,
    label: "Step1",
    start: "class Main { static void main(string[] args) { Library.printi(new Step0().run(1)); } }\n",
    routine: "\
class Step§ {
    int[] cells;
    int run(int seed) {
        cells = new int[¤ + 1];
        int i = cells.length;
        while (i > 0) { i = i - 1; cells[i] = seed + i * ¤; }
        if (seed % 3 == 0) seed = seed + cells[0] / 7;
        return new Step¶().run(seed + 1) + cells[¤];
    }
}
",
    end: "class Step§ { int run(int seed) { return seed; } }\n",
    slip: ("cells[0]", "calls[0]"),
};

impl Language {
    /// With mistakes, the last routine has one, and every hundredth before it.
    pub fn program(&self, routines: usize, has_mistakes: bool) -> String {
        let fill = |text: &str, number: usize| {
            let numbers = [("§", number), ("¶", number + 1), ("¤", number * 37 % 101)];
            numbers
                .iter()
                .fold(text.to_owned(), |text, (mark, it)| text.replace(mark, &it.to_string()))
        };
        let wrong = self.routine.replace(self.slip.0, self.slip.1);
        let routine = |number| {
            let is_wrong = has_mistakes && (routines - number) % 100 == 1;
            fill(if is_wrong { &wrong } else { self.routine }, number)
        };
        self.start.to_owned()
            + &(0..routines).map(routine).collect::<String>()
            + &fill(self.end, routines)
    }
}
