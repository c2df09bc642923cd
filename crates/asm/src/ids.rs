//! Typed indices into flat vectors.

macro_rules! id {
    ($(#[$doc:meta])* $visibility:vis $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        $visibility struct $name(pub(crate) u32);

        impl $name {
            #[inline]
            $visibility fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}

id!(
    /// Symbols count from 0 in order of first mention.
    pub SymbolId
);
id!(
    /// Sections count from 0 in order of creation.
    pub SectionId
);
id!(pub(crate) SubsectionId);
id!(pub(crate) FragmentId);
id!(pub(crate) NodeId);
