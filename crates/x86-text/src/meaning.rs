//! What an instruction does, in a sentence, by its name in either syntax.
//!
//! The names of conditions and of most vector instructions are made of parts, and are read so.

use tenon_x86::Mnemonic;

/// Rows of names, set apart by blanks, and their words.
type Table = &'static [(&'static str, &'static str)];

#[rustfmt::skip]
const WHOLE: Table = &[
    ("mov movabs", "Copies the source to the destination"),
    ("movzx movzb movzw", "Copies the source to a wider destination, and fills with zeros"),
    ("movsx movsxd movsbw movsbl movsbq movswl movswq movslq", "Copies the source to a wider destination, and fills with its sign"),
    ("lea", "Puts the address of the source in the destination, and reads no memory"),
    ("xchg", "Exchanges its operands"),
    ("xadd", "Exchanges its operands, and puts their sum in the destination"),
    ("cmpxchg", "Stores the source if the destination equals the accumulator, and else loads the accumulator"),
    ("bswap", "Reverses the bytes of a register"),
    ("push", "Lowers the stack pointer, and stores the operand there"),
    ("pop", "Loads the operand from the stack, and raises the stack pointer"),
    ("pusha", "Pushes the general registers"), ("popa", "Pops the general registers"),
    ("pushf", "Pushes the flags"), ("popf", "Pops the flags"),
    ("add", "Adds the source to the destination, and sets the flags"),
    ("adc", "Adds the source and the carry flag to the destination"),
    ("sub", "Subtracts the source from the destination, and sets the flags"),
    ("sbb", "Subtracts the source and the carry flag from the destination"),
    ("inc", "Adds 1, and leaves the carry flag alone"), ("dec", "Subtracts 1, and leaves the carry flag alone"),
    ("neg", "Subtracts the operand from 0"), ("not", "Inverts every bit"),
    ("cmp", "Sets the flags as sub would, and stores nothing"),
    ("test", "Sets the flags as and would, and stores nothing"),
    ("mul", "Multiplies the accumulator by the operand, unsigned, into twice the width: AX, or the D and A registers"),
    ("imul", "Multiplies signed numbers. With one operand, the accumulator is multiplied into twice the width"),
    ("div", "Divides AX, or the D and A registers together, unsigned. The quotient goes to the low half, and the remainder to the high"),
    ("idiv", "Divides AX, or the D and A registers together, signed. The quotient goes to the low half, and the remainder to the high"),
    ("and", "Keeps the bits that both operands have"), ("or", "Keeps the bits that either operand has"),
    ("xor", "Keeps the bits in which the operands differ"),
    ("andn", "Keeps the bits that one source has and the other lacks"),
    ("shl sal shlx", "Shifts left"), ("shr shrx", "Shifts right, and fills with zeros"),
    ("sar sarx", "Shifts right, and keeps the sign"),
    ("shld", "Shifts left, and fills from another register"), ("shrd", "Shifts right, and fills from another register"),
    ("rol", "Rotates left"), ("ror rorx", "Rotates right"),
    ("rcl", "Rotates left through the carry flag"), ("rcr", "Rotates right through the carry flag"),
    ("bt", "Copies a bit to the carry flag"), ("bts", "Copies a bit to the carry flag, and sets it"),
    ("btr", "Copies a bit to the carry flag, and clears it"), ("btc", "Copies a bit to the carry flag, and inverts it"),
    ("bsf", "Finds the lowest bit that is set"), ("bsr", "Finds the highest bit that is set"),
    ("tzcnt", "Counts the zeros below the lowest bit that is set"), ("lzcnt", "Counts the zeros above the highest bit that is set"),
    ("popcnt", "Counts the bits that are set"),
    ("cbw cbtw", "Extends the sign of AL into AX"), ("cwde cwtl", "Extends the sign of AX into EAX"),
    ("cdqe cltq", "Extends the sign of EAX into RAX"), ("cwd cwtd", "Fills DX with the sign of AX"),
    ("cdq cltd", "Fills EDX with the sign of EAX"), ("cqo cqto", "Fills RDX with the sign of RAX"),
    ("jmp ljmp", "Jumps"), ("call lcall", "Pushes the address of the next instruction, and jumps"),
    ("ret retn", "Pops an address, and jumps to it"), ("retf lret", "Pops an address and a segment, and jumps there"),
    ("loop", "Subtracts 1 from the C register, and jumps unless it is then 0"),
    ("loope loopz", "Subtracts 1 from the C register, and jumps if it is not 0 and ZF=1"),
    ("loopne loopnz", "Subtracts 1 from the C register, and jumps if it is not 0 and ZF=0"),
    ("jcxz jecxz jrcxz", "Jumps if the C register is 0"),
    ("enter", "Makes a stack frame"), ("leave", "Copies the frame pointer to the stack pointer, and pops the frame pointer"),
    ("syscall", "Calls the kernel, and overwrites RCX and R11"),
    ("int", "Raises the interrupt of this number"), ("int3", "Stops at a breakpoint"),
    ("iret", "Returns from an interrupt"), ("hlt", "Halts until an interrupt. Only a kernel may"),
    ("nop", "Does nothing"), ("pause", "Says that this is a waiting loop"), ("ud2", "Raises the fault for an invalid instruction"),
    ("endbr32 endbr64", "Marks a target of indirect jumps and calls"),
    ("movs", "Copies from the address in SI to that in DI, and steps both"),
    ("movsd", "With no operands, copies a doubleword from the address in SI to that in DI. Else it copies one double"),
    ("cmpsd", "With no operands, compares the doublewords at SI and DI. Else it compares one double, and gives a mask"),
    ("cmps", "Compares what SI and DI point to, and steps both"),
    ("lods", "Loads the accumulator from the address in SI, and steps SI"),
    ("stos", "Stores the accumulator at the address in DI, and steps DI"),
    ("scas", "Compares the accumulator with what DI points to, and steps DI"),
    ("xlat", "Replaces AL by the byte so far past the address in the B register"),
    ("in", "Reads a port"), ("out", "Writes to a port"),
    ("clc", "Clears the carry flag"), ("stc", "Sets the carry flag"), ("cmc", "Inverts the carry flag"),
    ("cld", "Makes string instructions step upwards"), ("std", "Makes string instructions step downwards"),
    ("cli", "Disables interrupts"), ("sti", "Enables interrupts"),
    ("lahf", "Copies the low flags to AH"), ("sahf", "Copies AH to the low flags"),
    ("lgdt", "Loads the register of the global descriptor table"), ("lidt", "Loads the register of the interrupt descriptor table"),
    ("cpuid", "Describes the processor in EAX, EBX, ECX and EDX"), ("rdtsc", "Reads the time-stamp counter into EDX:EAX"),
    ("lfence mfence sfence", "Orders the accesses to memory before it and after it"),
    ("fld", "Pushes a floating-point number on the x87 stack"), ("fild", "Pushes an integer on the x87 stack"),
    ("fst", "Stores the top of the x87 stack"), ("fstp", "Stores the top of the x87 stack, and pops it"),
    ("fadd faddp", "Adds on the x87 stack"), ("fsub fsubp", "Subtracts on the x87 stack"),
    ("fmul fmulp", "Multiplies on the x87 stack"), ("fdiv fdivp", "Divides on the x87 stack"),
    ("movd", "Copies a doubleword to or from a vector register"), ("movq", "Copies a quadword"),
    ("movdqa movdqa32 movdqa64 movaps movapd", "Copies a vector. One in memory must be aligned"),
    ("movdqu movdqu8 movdqu16 movdqu32 movdqu64 movups movupd", "Copies a vector, aligned or not"),
    ("pand", "Keeps the bits that both vectors have"), ("por", "Keeps the bits that either vector has"),
    ("pxor", "Keeps the bits in which the vectors differ"), ("pandn", "Keeps the bits that one vector has and the other lacks"),
    ("pslldq", "Shifts each lane of 128 bits left by whole bytes"), ("psrldq", "Shifts each lane of 128 bits right by whole bytes"),
    ("punpcklqdq", "Joins the low quadwords of two lanes"), ("punpckhqdq", "Joins the high quadwords of two lanes"),
    ("palignr", "Joins two lanes, and takes one lane's worth from so many bytes in"),
    ("pmaddwd", "Multiplies signed words, and adds neighbouring products into doublewords"),
    ("pmaddubsw", "Multiplies unsigned by signed bytes, and adds neighbouring products into words, with saturation"),
    ("pmovmskb", "Gathers the top bit of each byte into a general register"),
    ("psadbw", "Sums the absolute differences of unsigned bytes"),
    ("cvtsi2sd cvtsi2ss", "Converts an integer to floating point"),
    ("cvttsd2si cvttss2si", "Converts floating point to an integer, towards zero"),
    ("cvtss2sd", "Converts a single to a double"), ("cvtsd2ss", "Converts a double to a single"),
    ("zeroupper", "Clears all but the low 128 bits of the first 16 vector registers"),
];

#[rustfmt::skip]
const CONDITIONAL: Table = &[("j", "Jumps"), ("set", "Sets a byte to 1, and else to 0,"), ("cmov", "Copies the source")];

#[rustfmt::skip]
const CONDITIONS: Table = &[
    ("e z", "equal or zero (ZF=1)"), ("ne nz", "not equal or not zero (ZF=0)"),
    ("b c nae", "below, unsigned (CF=1)"), ("ae nb nc", "above or equal, unsigned (CF=0)"),
    ("be na", "below or equal, unsigned (CF=1 or ZF=1)"), ("a nbe", "above, unsigned (CF=0 and ZF=0)"),
    ("l nge", "less, signed (SF≠OF)"), ("ge nl", "greater or equal, signed (SF=OF)"),
    ("le ng", "less or equal, signed (ZF=1 or SF≠OF)"), ("g nle", "greater, signed (ZF=0 and SF=OF)"),
    ("s", "negative (SF=1)"), ("ns", "not negative (SF=0)"), ("o", "there was overflow (OF=1)"),
    ("no", "there was no overflow (OF=0)"), ("p pe", "parity is even (PF=1)"), ("np po", "parity is odd (PF=0)"),
];

#[rustfmt::skip]
const ON_FLOATS: Table = &[
    ("mov", "Copies"), ("add", "Adds"), ("sub", "Subtracts"), ("mul", "Multiplies"), ("div", "Divides"),
    ("sqrt", "Takes the square root of"), ("min", "Takes the least of"), ("max", "Takes the greatest of"),
    ("and", "Takes the bitwise and of"), ("or", "Takes the bitwise or of"), ("xor", "Takes the bitwise exclusive or of"),
    ("cmp", "Makes a mask by comparing"), ("comi ucomi", "Sets the flags by comparing"), ("round", "Rounds"),
    ("shuf", "Shuffles"), ("blend", "Chooses among"), ("broadcast", "Fills a vector with"),
    ("fmadd132 fmadd213 fmadd231", "Multiplies and adds, with one rounding,"),
];

#[rustfmt::skip]
const FLOATS: Table = &[("ss", "one single"), ("sd", "one double"), ("ps", "packed singles"), ("pd", "packed doubles")];

#[rustfmt::skip]
const ON_INTEGERS: Table = &[
    ("padd", "Adds"), ("padds", "Adds, with saturation, signed"), ("paddus", "Adds, with saturation, unsigned"),
    ("psub", "Subtracts"), ("psubs", "Subtracts, with saturation, signed"), ("psubus", "Subtracts, with saturation, unsigned"),
    ("phadd", "Adds neighbouring"), ("pmull", "Keeps the low halves of the products of"),
    ("pmulh", "Keeps the high halves of the products of signed"), ("pmulhu", "Keeps the high halves of the products of unsigned"),
    ("pmulhrs", "Multiplies as fractions, with rounding, signed"), ("pavg", "Averages unsigned"), ("pabs", "Takes the absolute values of"),
    ("pmins", "Takes the least of signed"), ("pminu", "Takes the least of unsigned"),
    ("pmaxs", "Takes the greatest of signed"), ("pmaxu", "Takes the greatest of unsigned"),
    ("pcmpeq", "Makes a mask of the equal"), ("pcmpgt", "Makes a mask of the greater signed"),
    ("psll", "Shifts left the"), ("psrl", "Shifts right, filling with zeros, the"), ("psra", "Shifts right, keeping the signs, the"),
    ("pshuf", "Shuffles"), ("perm", "Permutes"), ("pblend", "Chooses among"), ("pbroadcast", "Fills a vector with equal"),
    ("pextr", "Extracts one of a vector's"), ("pinsr", "Replaces one of a vector's"),
    ("punpcklb punpcklw punpckld", "Interleaves the low halves of two lanes into"),
    ("punpckhb punpckhw punpckhd", "Interleaves the high halves of two lanes into"),
    ("packssw packssd", "Narrows, with saturation, to signed"), ("packusw packusd", "Narrows, with saturation, to unsigned"),
    ("pmovzxb pmovzxw pmovzxd", "Extends with zeros to"), ("pmovsxb pmovsxw pmovsxd", "Extends with the signs to"),
];

const INTEGERS: Table = &[("b", "bytes"), ("w", "words"), ("d", "doublewords"), ("q", "quadwords")];

/// With the features that a processor needs for it, unless some use needs none.
/// A rare instruction has only those.
pub fn meaning(word: &[u8]) -> Option<String> {
    let name = str::from_utf8(word).ok()?.to_ascii_lowercase();
    let without_size = name.strip_suffix(['b', 'w', 'l', 'd', 'q']);
    let mnemonic = Mnemonic::find(name.as_bytes());
    // A whole name that has no sentence must not be taken for another with a size after it.
    let sized = without_size.filter(|stem| mnemonic.is_none() || find(WHOLE, stem).is_some());
    let sentence =
        [Some(&name[..]), name.strip_prefix('v'), sized].into_iter().flatten().find_map(sentence);
    // `movq` and `movsd` are also `mov` and `movs` with a size. No syntax spells `mov` as `movd`.
    let integer = sized.filter(|_| name != "movd").and_then(|it| Mnemonic::find(it.as_bytes()));
    let is_basic = [mnemonic, integer]
        .into_iter()
        .flatten()
        .flat_map(Mnemonic::forms)
        .any(|form| !form.needs().any(is_extension));
    let mut features: Vec<_> = (mnemonic.iter().flat_map(|it| it.forms()))
        .flat_map(|form| form.needs())
        .filter(|it| !is_basic && is_extension(it))
        .collect();
    features.sort_unstable();
    features.dedup();
    let features = (!features.is_empty()).then(|| format!("Extensions: {}.", features.join(", ")));
    let parts: Vec<_> = sentence.map(|it| it + ".").into_iter().chain(features).collect();
    (!parts.is_empty()).then(|| parts.join(" "))
}

fn is_extension(feature: &str) -> bool {
    !feature.is_empty() && !feature.starts_with("INTEL") && feature != "X64"
}

fn sentence(name: &str) -> Option<String> {
    let joined = |starts: Table, between: &str, ends: Table| {
        (1..name.len()).find_map(|at| {
            let (start, end) = name.split_at_checked(at)?;
            Some(format!("{}{between}{}", find(starts, start)?, find(ends, end)?))
        })
    };
    (find(WHOLE, name).map(String::from))
        .or_else(|| joined(CONDITIONAL, " if ", CONDITIONS))
        .or_else(|| joined(ON_FLOATS, " ", FLOATS))
        .or_else(|| joined(ON_INTEGERS, " ", INTEGERS))
}

fn find(table: Table, name: &str) -> Option<&'static str> {
    table.iter().find(|row| row.0.split(' ').any(|known| known == name)).map(|row| row.1)
}

#[cfg(test)]
mod tests {
    use super::meaning;

    #[test]
    fn names_are_read_by_their_parts() {
        for (name, start) in [
            ("MOVL", "Copies the source to the destination."),
            ("movzbl", "Copies the source to a wider"),
            ("stosb", "Stores the accumulator"),
            ("setl", "Sets a byte to 1, and else to 0, if less, signed"),
            ("cmovbq", "Copies the source if below"),
            ("vaddps", "Adds packed singles. Extensions: AVX"),
            ("paddusw", "Adds, with saturation, unsigned words."),
            ("aesenc", "Extensions: AES."),
            ("invd", ""),
        ] {
            let found = meaning(name.as_bytes()).unwrap_or_default();
            assert!(
                found.starts_with(start) && found.is_empty() == start.is_empty(),
                "{name}: {found}"
            );
        }
    }
}
