//! Enums whose values are words, spelled alike in JSON, SQL and settings.

use strum::IntoEnumIterator;

/// Every enum that derives strum's `IntoStaticStr` and `EnumIter` has these methods.
///
/// An enum that is stored ends in a variant `Other(Word)`, which keeps a value that only a later release knows.
pub trait Named: Copy + Into<&'static str> + IntoEnumIterator {
    fn as_str(self) -> &'static str {
        self.into()
    }

    /// The values that this release knows.
    fn known() -> impl Iterator<Item = Self> {
        // The iterator fills `Other` with the empty word.
        Self::iter().filter(|value| !value.as_str().is_empty())
    }

    /// Reads a caller's word in any letter case. It knows two common other spellings.
    fn parse(word: &str) -> Option<Self> {
        let mut word = word.trim();
        if word.eq_ignore_ascii_case("canceled") {
            word = "cancelled";
        } else if word.eq_ignore_ascii_case("completed") {
            word = "finished";
        }
        Self::known().find(|value| value.as_str().eq_ignore_ascii_case(word))
    }

    /// The known values as `a, b, c`, for error messages.
    fn list() -> String {
        Self::known().map(Self::as_str).collect::<Vec<_>>().join(", ")
    }
}

impl<T: Copy + Into<&'static str> + IntoEnumIterator> Named for T {}
