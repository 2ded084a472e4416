//! The one word splitter behind search, for what is indexed and for what is asked.

use std::collections::BTreeSet;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::base::text::{head, is_unspaced};

/// Longer words match on their beginning, which keeps hashes and blobs out of the index.
const WORD_CHARS_MAX: usize = 40;
/// A script without spaces is indexed as the run that starts at each character, so a prefix matches anywhere.
const RUN_CHARS: usize = 4;
/// Of one text. Keeps a document far below PostgreSQL's 1 MB limit.
const TEXT_CHARS_MAX: usize = 20_000;
/// Each costs one index lookup.
pub const QUERY_TERMS_MAX: usize = 32;

/// The distinct index terms of a text, separated by spaces.
pub fn index_terms(text: &str) -> String {
    Vec::from_iter(terms(head(text, TEXT_CHARS_MAX), 1)).join(" ")
}

/// Terms that must each begin an indexed term. They hold letters and digits only.
pub fn query_terms(query: &str) -> Vec<String> {
    terms(query, RUN_CHARS).into_iter().collect()
}

fn terms(text: &str, run_chars_min: usize) -> BTreeSet<String> {
    let folded: Vec<char> = text.nfkd().filter(|c| !is_combining_mark(*c)).flat_map(char::to_lowercase).collect();
    let class = |c: &char| c.is_alphanumeric().then(|| is_unspaced(*c));
    let mut terms = BTreeSet::new();
    for word in folded.chunk_by(|left, right| class(left) == class(right)) {
        match class(&word[0]) {
            None => {}
            Some(false) => drop(terms.insert(word.iter().take(WORD_CHARS_MAX).map(base_letter).collect())),
            Some(true) => {
                let starts = 0..=word.len().saturating_sub(run_chars_min);
                terms.extend(starts.map(|start| word[start..].iter().take(RUN_CHARS).collect::<String>()));
            }
        }
    }
    terms
}

/// Letters whose accent Unicode does not split off.
fn base_letter(c: &char) -> char {
    match c {
        'ł' => 'l',
        'ø' => 'o',
        'đ' => 'd',
        'ı' => 'i',
        'ς' => 'σ',
        _ => *c,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn finds(text: &str, query: &str) -> bool {
        let index = index_terms(text);
        query_terms(query).iter().all(|term| index.split(' ').any(|word| word.starts_with(term)))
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
}
