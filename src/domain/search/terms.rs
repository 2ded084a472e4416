//! The one word splitter behind search, for what is indexed and for what is asked.
//!
//! A text matches when each term of the query begins one of the text's terms. Terms hold only letters and digits, in
//! lower case and without accents, so both databases match alike and no query can hold an operator.

use std::cmp::Reverse;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::base::text::{head, is_unspaced};

/// Longer words match on their beginning, which keeps hashes and blobs out of the index.
const TERM_CHARS_MAX: usize = 40;
/// A script without spaces is indexed as the run that starts at each character, so a prefix matches anywhere.
const RUN_CHARS: usize = 4;
/// Of one text. Keeps a document far below PostgreSQL's 1 MB limit.
pub(super) const TEXT_CHARS_MAX: usize = 20_000;
/// Each costs one look into the index.
const QUERY_TERMS_MAX: usize = 32;
/// A word with more parts than this is an encoded blob and not an identifier.
const IDENTIFIER_PARTS_MAX: usize = 10;

/// What a search asks for, longest term first, since that one is most likely the rarest.
///
/// A query of only punctuation has no terms, and finds nothing.
#[derive(Clone, Debug, PartialEq)]
pub struct Terms(Vec<String>);

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("must have at most {QUERY_TERMS_MAX} words")]
pub struct TooManyWords;

impl Terms {
    /// `None` for a blank query, which is no filter.
    pub fn parse(query: &str) -> Result<Option<Self>, TooManyWords> {
        if query.trim().is_empty() {
            return Ok(None);
        }
        let letters = without_accents(query);
        let mut terms = Vec::new();
        for word in words(&letters) {
            if is_unspaced(word[0]) {
                terms.extend(word.windows(RUN_CHARS.min(word.len())).map(term));
            } else {
                terms.push(term(word));
            }
        }
        terms.sort_by_cached_key(|term| (Reverse(term.len()), term.clone()));
        terms.dedup();
        if terms.len() > QUERY_TERMS_MAX {
            return Err(TooManyWords);
        }
        Ok(Some(Self(terms)))
    }

    pub fn as_slice(&self) -> &[String] {
        &self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// The distinct terms of a text, sorted and separated by spaces.
///
/// An identifier gives a term from each of its parts onwards, so `applyCouponDiscount` is found by `apply`, by `coupon`
/// and by `couponDiscount`.
pub fn index_terms(text: &str) -> String {
    let letters = without_accents(head(text, TEXT_CHARS_MAX));
    // A long text has thousands of terms, so they share one buffer.
    let mut spelled = String::with_capacity(letters.len());
    let mut spans = Vec::new();
    let mut add = |word: &[char]| {
        let start = spelled.len();
        push_term(&mut spelled, word);
        spans.push(start..spelled.len());
    };
    for word in words(&letters) {
        if is_unspaced(word[0]) {
            for start in 0..word.len() {
                add(&word[start..word.len().min(start + RUN_CHARS)]);
            }
            continue;
        }
        add(word);
        for start in later_parts(word) {
            add(&word[start..]);
        }
    }
    let mut terms: Vec<&str> = spans.into_iter().map(|span| &spelled[span]).collect();
    terms.sort_unstable();
    terms.dedup();
    terms.join(" ")
}

fn without_accents(text: &str) -> Vec<char> {
    if text.is_ascii() {
        return text.chars().collect();
    }
    text.nfkd().filter(|letter| !is_combining_mark(*letter)).collect()
}

/// Runs of letters and digits. A change between a spaced and an unspaced script also ends one.
fn words(letters: &[char]) -> impl Iterator<Item = &[char]> {
    let belong_together = |left: &char, right: &char| {
        left.is_alphanumeric() && right.is_alphanumeric() && is_unspaced(*left) == is_unspaced(*right)
    };
    letters.chunk_by(belong_together).filter(|run| run[0].is_alphanumeric())
}

/// Where the second and later parts of an identifier start: `parse|HTTP|Reply|2`. A hash has no parts.
fn later_parts(word: &[char]) -> Vec<usize> {
    if word[1..].iter().all(char::is_ascii_lowercase) && word[0].is_ascii_alphabetic() {
        return Vec::new();
    }
    let starts_part = |index: &usize| {
        let (before, letter) = (word[index - 1], word[*index]);
        let ends_acronym = word.get(index + 1).is_some_and(|next| next.is_lowercase());
        before.is_numeric() != letter.is_numeric() || (letter.is_uppercase() && (before.is_lowercase() || ends_acronym))
    };
    let starts: Vec<usize> = (1..word.len()).filter(starts_part).collect();
    let is_hash = starts.len() > 1 && word.iter().all(char::is_ascii_hexdigit);
    if is_hash || starts.len() >= IDENTIFIER_PARTS_MAX { Vec::new() } else { starts }
}

fn term(word: &[char]) -> String {
    let mut term = String::new();
    push_term(&mut term, word);
    term
}

fn push_term(text: &mut String, word: &[char]) {
    if word.iter().all(char::is_ascii) {
        text.extend(word.iter().take(TERM_CHARS_MAX).map(char::to_ascii_lowercase));
    } else {
        text.extend(word.iter().flat_map(|letter| folded(*letter)).take(TERM_CHARS_MAX));
    }
}

/// A letter in lower case, without the kind of accent that Unicode does not split off.
pub(super) fn folded(letter: char) -> impl Iterator<Item = char> {
    letter.to_lowercase().map(|lower| match lower {
        'ł' => 'l',
        'ø' => 'o',
        'đ' => 'd',
        'ı' => 'i',
        'ς' => 'σ',
        other => other,
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn finds(text: &str, query: &str) -> bool {
        let index = index_terms(text);
        let terms = Terms::parse(query).unwrap().unwrap();
        terms.as_slice().iter().all(|term| index.split(' ').any(|word| word.starts_with(term)))
    }

    #[test]
    fn words_match_on_their_beginning_and_chinese_anywhere() {
        let text = "Árvíztűrő zero-rated load_config, Łódź 修复了导出文件的VAT问题";
        for query in ["ARVIZ", "rated zero", "config", "lodz", "导出", "件", "了导出文件的", "vat问题"] {
            assert!(finds(text, query), "{query}");
        }
        for query in ["turo", "出导", "修复导出", "zero banana"] {
            assert!(!finds(text, query), "{query}");
        }
    }

    #[test]
    fn the_parts_of_an_identifier_are_words() {
        let text = "applyCouponDiscount in parseHTTPReply, migration0042";
        for query in ["coupon", "applyCouponDiscount", "couponDisc", "apply_coupon", "http", "reply", "0042"] {
            assert!(finds(text, query), "{query}");
        }
        assert!(!finds(text, "oupon"));
    }

    #[test]
    fn a_hash_or_a_blob_is_one_term() {
        assert_eq!(index_terms("a86688a9 aB1cD2eF3gH4iJ5kL6"), "a86688a9 ab1cd2ef3gh4ij5kl6");
    }

    #[test]
    fn a_blank_query_is_no_filter_and_punctuation_has_no_terms() {
        assert_eq!(Terms::parse(" \t"), Ok(None));
        assert!(Terms::parse("!!! *").unwrap().unwrap().is_empty());
        let many: Vec<String> = (0..=QUERY_TERMS_MAX).map(|number| format!("w{number}")).collect();
        assert_eq!(Terms::parse(&many.join(" ")), Err(TooManyWords));
    }

    proptest! {
        #![proptest_config(crate::base::seeded(500))]

        #[test]
        fn a_text_finds_itself_by_terms_that_hold_no_operator(text in "\\PC{1,12}") {
            if let Ok(Some(terms)) = Terms::parse(&text) {
                prop_assert!(finds(&text, &text));
                prop_assert!(terms.as_slice().iter().all(|term| term.chars().all(char::is_alphanumeric)));
            }
        }
    }
}
