//! Enums whose values are a fixed list of words, spelled alike in JSON, SQL and settings.

pub trait Listed: Copy + 'static {
    const ALL: &'static [Self];

    fn as_str(self) -> &'static str;

    /// Matches in any letter case, and knows two common other spellings.
    fn parse(word: &str) -> Option<Self> {
        let word = word.trim();
        let spellings = [("canceled", "cancelled"), ("completed", "finished")];
        let word = spellings.iter().find(|(other, _)| word.eq_ignore_ascii_case(other)).map_or(word, |pair| pair.1);
        Self::ALL.iter().copied().find(|value| value.as_str().eq_ignore_ascii_case(word))
    }
}

/// `a, b, c`, for error messages.
pub fn words<T: Listed>(values: &[T]) -> String {
    values.iter().map(|value| value.as_str()).collect::<Vec<_>>().join(", ")
}

/// Declares a [`Listed`] enum. The first value is its default, and the order given is its ordering.
macro_rules! listed {
    ($(#[$attribute:meta])* $name:ident { $first:ident = $first_word:tt $(, $value:ident = $word:tt)* $(,)? }) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize, utoipa::ToSchema)]
        pub enum $name {
            #[default]
            #[serde(rename = $first_word)]
            $first,
            $(#[serde(rename = $word)] $value,)*
        }

        impl $crate::domain::listed::Listed for $name {
            const ALL: &'static [Self] = &[Self::$first, $(Self::$value,)*];

            fn as_str(self) -> &'static str {
                match self {
                    Self::$first => $first_word,
                    $(Self::$value => $word,)*
                }
            }
        }
    };
}
pub(crate) use listed;
