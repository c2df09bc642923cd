//! The processor that `.arch` and `-march=` name: which instructions it has, and what pads its code.

use foldhash::HashSet;
use tenon_source::{Diagnostic, nearest, shown};
use tenon_x86::form::kind;
use tenon_x86::{Class, Form, Nops, Register};

use crate::assembler::Outcome;

/// A processor's names, and the extensions and earlier processors that it includes.
#[rustfmt::skip]
const PROCESSORS: &[(&str, &str)] = &[
    ("i8086", ""),
    ("i186", "186"),
    ("i286", "286"),
    ("i386", "386"),
    ("i486", "486"),
    ("generic32", "386"),
    ("iamcu", "586"),
    ("i586 pentium", "586 387"),
    ("i686", "i586 686 687 cmov fxsr"),
    ("pentiumpro", "i686 nop"),
    ("pentiumii", "pentiumpro mmx"),
    ("pentiumiii", "pentiumii sse"),
    ("pentium4", "pentiumiii clflush sse2"),
    ("prescott core yonah", "pentium4 fisttp sse3 cx16"),
    ("nocona", "prescott syscall"),
    ("core2 merom", "nocona ssse3"),
    ("corei7", "core2 sse4.2 rdtscp"),
    ("generic64", "pentium4 syscall"),
    ("k6", "i586 syscall mmx"),
    ("k6_2", "k6 3dnow"),
    ("athlon", "k6_2 686 687 nop 3dnowa"),
    ("opteron k8 sledgehammer", "athlon rdtscp sse2"),
    ("amdfam10", "k8 fisttp sse4a abm"),
    ("bdver1", "generic64 fisttp rdtscp cx16 xop abm lwp svme aes pclmul prfchw"),
    ("bdver2", "bdver1 fma bmi tbm f16c"),
    ("bdver3", "bdver2 xsaveopt fsgsbase"),
    ("bdver4", "bdver3 avx2 movbe bmi2 rdrnd mwaitx"),
    ("znver1", "btver2 avx2 fma bmi2 fsgsbase rdrnd adx rdseed smap sha xsavec xsaves clflushopt \
        clzero mwaitx"),
    ("znver2", "znver1 clwb rdpid rdpru mcommit wbnoinvd"),
    ("znver3", "znver2 invpcid vaes vpclmulqdq ospke invlpgb snp"),
    ("znver4", "znver3 avx512dq avx512cd avx512vl avx512ifma avx512_bf16 avx512vbmi avx512_vbmi2 \
        avx512_vnni avx512_bitalg avx512_vpopcntdq gfni rmpquery"),
    ("btver1", "generic64 fisttp cx16 rdtscp ssse3 sse4a abm prfchw svme"),
    ("btver2", "btver1 avx bmi f16c aes pclmul movbe xsaveopt"),
];

/// An extension's names, the ones that it builds on, and iced-x86's names for the features that it
/// brings. A feature that no row brings is never refused. An extension after `+` comes with this
/// one, but can be taken away without it. One after `-` does not come with it, but takes it away.
#[rustfmt::skip]
const EXTENSIONS: &[(&str, &str, &str)] = &[
    ("186", "", "INTEL186"), ("286", "186", "INTEL286"), ("386", "286", "INTEL386"),
    ("486", "386", "INTEL486 CPUID"), ("586", "486", "TSC MSR CX8"), ("686", "586", "RDPMC SEP"),
    ("8087 87", "", "FPU ONLY8087"), ("287", "-8087", "FPU FPU287 ONLY287"),
    ("387", "-287", "FPU FPU287 FPU387"), ("687", "387", "FPU687"), ("fisttp", "687", "FISTTP"),
    ("cmov", "", "CMOV"), ("fxsr", "", "FXSR"), ("mmx", "", "MMX"),
    ("sse", "fxsr", "SSE"), ("sse2", "sse", "SSE2"), ("sse3", "sse2", "SSE3 MONITOR"),
    ("ssse3", "sse3", "SSSE3"), ("sse4a", "sse3", "SSE4A"), ("sse4.1", "ssse3", "SSE4_1"),
    ("sse4.2 sse4", "sse4.1", "SSE4_2 POPCNT"), ("xsave", "", "XSAVE"),
    ("avx", "xsave +sse4.2", "AVX"), ("avx2", "avx", "AVX2"), ("avx512f", "avx2", "AVX512F"),
    ("avx512cd", "avx512f", "AVX512CD"), ("avx512er", "avx512f", "AVX512ER"),
    ("avx512pf", "avx512f", "AVX512PF"), ("avx512dq", "avx512f", "AVX512DQ"),
    ("avx512bw", "avx512f", "AVX512BW"), ("avx512vl", "avx512f", "AVX512VL"),
    ("avx512ifma", "avx512f", "AVX512_IFMA"), ("avx512vbmi", "avx512bw", "AVX512_VBMI"),
    ("avx512_4fmaps", "avx512f", "AVX512_4FMAPS"), ("avx512_4vnniw", "avx512f", "AVX512_4VNNIW"),
    ("avx512_vpopcntdq", "avx512f", "AVX512_VPOPCNTDQ"), ("avx512_vnni", "avx512f", "AVX512_VNNI"),
    ("avx512_vbmi2", "avx512bw", "AVX512_VBMI2"), ("avx512_bitalg", "avx512bw", "AVX512_BITALG"),
    ("avx512_bf16", "avx512bw", "AVX512_BF16"), ("avx512_fp16", "avx512bw", "AVX512_FP16"),
    ("avx512_vp2intersect", "avx512f", "AVX512_VP2INTERSECT"), ("avx_vnni", "avx2", "AVX_VNNI"),
    ("avx_ifma", "avx2", "AVX_IFMA"), ("avx_vnni_int8", "avx2", "AVX_VNNI_INT8"),
    ("avx_ne_convert", "avx2", "AVX_NE_CONVERT"), ("f16c", "avx", "F16C"), ("fma", "avx", "FMA"),
    ("fma4", "avx", "FMA4"), ("xop", "fma4 +sse4a", "XOP"), ("lwp", "xsave", "LWP"),
    ("aes", "sse2", "AES"), ("pclmul clmul", "sse2", "PCLMULQDQ"), ("sha", "sse2", "SHA"),
    ("gfni", "sse2", "GFNI"), ("vaes", "avx2", "VAES"), ("vpclmulqdq", "avx2", "VPCLMULQDQ"),
    ("kl", "sse2", "KL AESKLE"), ("widekl", "kl", "WIDE_KL"), ("xsaveopt", "xsave", "XSAVEOPT"),
    ("xsavec", "xsave", "XSAVEC"), ("xsaves", "xsave", "XSAVES"), ("mpx", "xsave", "MPX"),
    ("ospke", "xsave", "PKU"), ("amx_tile", "xsave", "AMX_TILE"), ("amx_int8", "amx_tile", "AMX_INT8"),
    ("amx_bf16", "amx_tile", "AMX_BF16"), ("amx_fp16", "amx_tile", "AMX_FP16"),
    ("3dnow", "mmx", "D3NOW PREFETCHW"), ("3dnowa", "3dnow", "D3NOWEXT"),
    ("vmx", "", "VMX"), ("vmfunc", "vmx", ""), ("ept", "vmx", "INVEPT INVVPID"), ("smx", "", "SMX"),
    ("svme pacifica", "", "SVM SKINIT_or_SVM"), ("sev_es", "svme", "SEV_ES"),
    ("snp", "sev_es", "SEV_SNP"), ("rmpquery", "snp", "RMPQUERY"), ("invlpgb", "", "INVLPGB"),
    ("lzcnt", "", "LZCNT"), ("popcnt", "", "POPCNT"), ("abm", "lzcnt popcnt", ""),
    ("hle", "", "HLE HLE_or_RTM"), ("rtm", "", "RTM HLE_or_RTM"), ("tsx", "hle rtm", ""),
    ("tsxldtrk", "rtm", "TSXLDTRK"),
    ("fsgsbase", "", "FSGSBASE"), ("rdrnd", "", "RDRAND"), ("bmi", "", "BMI1"), ("bmi2", "", "BMI2"),
    ("movbe", "", "MOVBE"), ("cx16", "", "CMPXCHG16B"), ("invpcid", "", "INVPCID"),
    ("clflush", "", "CLFSH"), ("nop", "", "MULTIBYTENOP"), ("syscall", "", "SYSCALL"),
    ("rdtscp", "", "RDTSCP"), ("padlock", "", "PADLOCK_ACE PADLOCK_PHE PADLOCK_PMM PADLOCK_RNG"),
    ("tbm", "", "TBM"), ("adx", "", "ADX"), ("rdseed", "", "RDSEED"), ("prfchw", "", "PREFETCHW"),
    ("smap", "", "SMAP"), ("clflushopt", "", "CLFLUSHOPT"), ("prefetchwt1", "", "PREFETCHWT1"),
    ("se1", "", "SGX1 OSS"), ("clwb", "", "CLWB"), ("clzero", "", "CLZERO"), ("mwaitx", "", "MONITORX"),
    ("rdpid", "", "RDPID"), ("ptwrite", "", "PTWRITE"), ("ibt", "", "CET_IBT"),
    ("shstk", "", "CET_SS"), ("wbnoinvd", "", "WBNOINVD"), ("pconfig", "", "PCONFIG"),
    ("waitpkg", "", "WAITPKG"), ("cldemote", "", "CLDEMOTE"), ("movdiri", "", "MOVDIRI"),
    ("movdir64b", "", "MOVDIR64B"), ("tdx", "", "TDX"), ("enqcmd", "", "ENQCMD"),
    ("serialize", "", "SERIALIZE"), ("rdpru", "", "RDPRU"), ("mcommit", "", "MCOMMIT"),
    ("uintr", "", "UINTR"), ("hreset", "", "HRESET"), ("prefetchi", "", "PREFETCHITI"),
    ("cmpccxadd", "", "CMPCCXADD"), ("wrmsrns", "", "WRMSRNS"), ("msrlist", "", "MSRLIST"),
    ("rao_int", "", "RAO_INT"),
];

/// Extensions that come only with a processor, and that a source cannot name.
const UNNAMED: &str = "fisttp snp invlpgb";

/// Where GNU as and iced-x86 disagree: the starts of mnemonics, and the feature that they need.
#[rustfmt::skip]
const NEEDS: &[(&str, &str)] = &[
    ("fcomi fcompi fucomi fucompi fcmov ffreep", "FPU687"), ("fucom", "FPU387"), ("fisttp", "FISTTP"),
    ("feni fneni fdisi fndisi", "ONLY8087"), ("fsetpm fnsetpm frstpm", "ONLY287"),
    ("wait fwait fldenv fstenv fnstenv fsave fnsave frstor", "FPU"), ("int1", "INTEL8086"),
    ("pause ud0 ud1 ud2", "INTEL186"), ("rsm", "INTEL386"), ("paddq psubq", "SSE2"),
];

/// Tuning for one of these pads with `lea`s, where no processor is named.
const TUNED_FOR_LEA: &str =
    "generic32 iamcu i386 i486 i586 pentium i686 pentiumpro pentiumii pentiumiii";

#[derive(Clone, Default)]
pub(crate) struct Processor {
    /// `None` stands for one that has everything.
    name: Option<&'static str>,
    tuning: Option<&'static str>,
    /// The rows of [`EXTENSIONS`] that it lacks, and the features that it therefore does.
    lacking: HashSet<usize>,
    missing: HashSet<&'static str>,
    has_long_nops: bool,
}

impl Processor {
    pub fn new(is_64_bit: bool) -> Processor {
        Processor { has_long_nops: is_64_bit, ..Processor::default() }
    }

    /// Becomes the processor of this name, or the default one.
    pub fn choose(&mut self, name: &[u8], is_64_bit: bool) -> Outcome {
        *self = Processor { tuning: self.tuning, ..Processor::new(is_64_bit) };
        if name != b"default" {
            let (name, included) = processor(name)?;
            (self.name, self.lacking) = (Some(name), (0..EXTENSIONS.len()).collect());
            self.include(included);
            self.settle();
        }
        Ok(())
    }

    pub fn tune(&mut self, name: &[u8]) -> Outcome {
        self.tuning = Some(processor(name)?.0);
        Ok(())
    }

    /// Adds an extension or, if `no` comes before its name, takes it away with all that needs it.
    pub fn extend(&mut self, name: &[u8]) -> Outcome {
        let before = self.lacking.len();
        let named = |name: &[u8]| extension(name).filter(|_| !has_word(UNNAMED, name));
        if let Some(row) = named(name) {
            self.include(EXTENSIONS[row].0);
        } else if let Some(gone) = name.strip_prefix(b"no").and_then(named) {
            // `sse4` is the second half when it is added, and both when it is taken away.
            let gone = if name == b"nosse4" { gone - 1 } else { gone };
            self.lacking.extend((0..EXTENSIONS.len()).filter(|&row| builds_on(row, gone)));
        } else {
            let names = EXTENSIONS.iter().flat_map(|row| words(row.0));
            return Err(unknown(name, "an extension of the instruction set", names));
        }
        if self.lacking.len() != before || name == b"nop" {
            self.settle();
        }
        Ok(())
    }

    /// Whether any instruction can be refused.
    #[inline]
    pub fn is_limited(&self) -> bool {
        !self.missing.is_empty()
    }

    pub fn is_before_386(&self) -> bool {
        self.missing.contains("INTEL386")
    }

    /// The error for a form that it does not have.
    pub fn refusal(&self, form: &Form, mnemonic: &str) -> Option<Diagnostic> {
        let own = NEEDS.iter().find(|row| words(row.0).any(|start| mnemonic.starts_with(start)));
        // AMD's extensions of MMX have the instructions of SSE that need none of its registers.
        let is_in_3dnowa = !form.accepts.iter().any(|kinds| kinds & kind::XMM != 0)
            && !mnemonic.ends_with("mxcsr");
        let is_missing = |feature: &&str| match *feature {
            "SSE" if is_in_3dnowa && !self.missing.contains("D3NOWEXT") => false,
            feature => self.missing.contains(feature),
        };
        let feature = match own {
            Some(row) => Some(row.1).filter(is_missing),
            None => form.needs().find(is_missing),
        };
        Some(self.lacks(feature?, &format!("this form of {mnemonic}")))
    }

    /// Refuses a register that it does not have.
    pub fn check(&self, register: Register) -> Outcome {
        let feature = match register.class {
            Class::Dword | Class::Control | Class::Debug | Class::Test => "INTEL386",
            Class::Segment if register.number > 3 => "INTEL386",
            Class::Mm => "MMX",
            _ => return Ok(()),
        };
        if self.missing.contains(feature) {
            Err(self.lacks(feature, "this register"))
        } else {
            Ok(())
        }
    }

    fn lacks(&self, feature: &str, what: &str) -> Diagnostic {
        let processor = self.name.unwrap_or("the chosen processor");
        let error = Diagnostic::error(format!("{processor} does not have {what}"));
        let row = EXTENSIONS.iter().find(|row| has_word(row.2, feature.as_bytes()));
        match row.and_then(|row| words(row.0).next()) {
            Some(name) if name.ends_with("86") => error.help(format!("it needs .arch i{name}")),
            Some(name) if !has_word(UNNAMED, name.as_bytes()) => {
                error.help(format!("it needs .arch .{name}"))
            }
            _ => error,
        }
    }

    /// What pads code.
    pub fn nops(&self) -> Nops {
        let is_long = match (self.name, self.tuning) {
            (None, Some(tuning)) => !has_word(TUNED_FOR_LEA, tuning.as_bytes()),
            (name, tuning) => self.has_long_nops || tuning.or(name) == Some("generic64"),
        };
        if is_long { Nops::Long } else { Nops::Bits32 }
    }

    fn include(&mut self, names: &str) {
        for name in words(names)
            .filter(|name| !name.starts_with('-'))
            .map(|name| name.trim_start_matches('+').as_bytes())
        {
            if let Some(row) = extension(name) {
                self.lacking.remove(&row);
                self.include(EXTENSIONS[row].1);
            } else {
                self.include(processor(name).expect("the tables name only their own rows").1);
            }
        }
    }

    fn settle(&mut self) {
        let features = |is_lacking: bool| {
            let rows = (0..EXTENSIONS.len()).filter(|row| self.lacking.contains(row) == is_lacking);
            rows.flat_map(|row| words(EXTENSIONS[row].2)).collect::<HashSet<_>>()
        };
        self.missing = features(true).difference(&features(false)).copied().collect();
        self.has_long_nops = !self.missing.contains("MULTIBYTENOP");
    }
}

fn words(list: &str) -> impl Iterator<Item = &str> {
    list.split_ascii_whitespace()
}

fn has_word(list: &str, word: &[u8]) -> bool {
    words(list).any(|listed| listed.as_bytes() == word)
}

/// A processor's name, and what it includes.
fn processor(name: &[u8]) -> Outcome<(&'static str, &'static str)> {
    let all = || PROCESSORS.iter().flat_map(|row| words(row.0).map(|name| (name, row.1)));
    let found = all().find(|row| row.0.as_bytes() == name);
    found.ok_or_else(|| unknown(name, "a processor", all().map(|row| row.0)))
}

fn extension(name: &[u8]) -> Option<usize> {
    EXTENSIONS.iter().position(|row| has_word(row.0, name))
}

fn builds_on(row: usize, other: usize) -> bool {
    let mut bases = words(EXTENSIONS[row].1)
        .filter_map(|base| extension(base.trim_start_matches('-').as_bytes()));
    row == other || bases.any(|base| builds_on(base, other))
}

fn unknown<'a>(name: &[u8], what: &str, known: impl Iterator<Item = &'a str>) -> Diagnostic {
    Diagnostic::error(format!("{} is not {what} that tenon knows", shown(name)))
        .did_you_mean(nearest(name, known.map(str::as_bytes)))
}
