//! Made-up text with the lengths, the markdown and the spread of words that real sessions have.
//!
//! It is made once, so that the load spends none of the server's processor time on it.

use std::sync::LazyLock;

use fastrand::Rng;

/// Lengths in characters at the middle of each tenth, counted in 60 recorded sessions with coding agents.
const REQUEST_LENGTHS: [usize; 10] = [9, 29, 42, 55, 86, 117, 145, 245, 411, 600];
const NARRATION_LENGTHS: [usize; 10] = [34, 49, 64, 78, 92, 110, 134, 164, 231, 518];
const ANSWER_LENGTHS: [usize; 10] = [93, 207, 347, 531, 817, 1208, 1512, 1959, 2826, 8000];
const TEXTS_OF_EACH_KIND: usize = 2000;
/// Beyond the common words, so that the search index grows as it does with a real code base's names.
const RARE_WORDS: u32 = 30_000;

const COMMON_WORDS: &str = "the to and a in of is for that with it now this on file from when as test export code \
    each not all function error new only user data value order line page config list type before after invoice \
    filter build path report change handler request cache module rate item parser session default option";
const NARRATION_OPENINGS: [&str; 4] = ["Now let me check the", "I'll update the", "Reading the", "Good. Next is the"];
const ANSWER_OPENINGS: [&str; 4] = ["I fixed the", "Added a test for the", "The cause was the", "Done! I moved the"];

/// Each text is a JSON string, with its quotes.
pub struct Texts {
    requests: Vec<String>,
    narrations: Vec<String>,
    answers: Vec<String>,
}

pub static TEXTS: LazyLock<Texts> = LazyLock::new(|| {
    let mut writer = Writer { rng: Rng::with_seed(1), common_words: COMMON_WORDS.split_whitespace().collect() };
    Texts {
        requests: writer.texts(REQUEST_LENGTHS, &["Fix the", "Why is the", "Please add the"], Writer::sentence),
        narrations: writer.texts(NARRATION_LENGTHS, &NARRATION_OPENINGS, Writer::sentence),
        answers: writer.texts(ANSWER_LENGTHS, &ANSWER_OPENINGS, Writer::block),
    }
});

impl Texts {
    pub fn request(&self, rng: &mut Rng) -> &str {
        &self.requests[rng.usize(..TEXTS_OF_EACH_KIND)]
    }

    pub fn narration(&self, rng: &mut Rng) -> &str {
        &self.narrations[rng.usize(..TEXTS_OF_EACH_KIND)]
    }

    pub fn answer(&self, rng: &mut Rng) -> &str {
        &self.answers[rng.usize(..TEXTS_OF_EACH_KIND)]
    }
}

struct Writer {
    rng: Rng,
    common_words: Vec<&'static str>,
}

impl Writer {
    fn texts(&mut self, lengths: [usize; 10], openings: &[&str], more: fn(&mut Self) -> String) -> Vec<String> {
        let mut texts = Vec::new();
        for index in 0..TEXTS_OF_EACH_KIND {
            let length = lengths[index % lengths.len()];
            let mut text = format!("{} {}.", openings[self.rng.usize(..openings.len())], self.words(8));
            while text.len() < length {
                text += &more(self);
            }
            text.truncate(length);
            texts.push(serde_json::to_string(&text).unwrap());
        }
        texts
    }

    fn sentence(&mut self) -> String {
        format!(" The {}.", self.words(12))
    }

    fn block(&mut self) -> String {
        match self.rng.u8(..8) {
            0 => format!("\n\n## The {}\n", self.words(2)),
            1 => format!("\n\n```python\n{} = {}({})\n```\n\n", self.words(1), self.words(1), self.words(1)),
            2..=4 => format!("\n- **{}**: {} in `src/{}.py`", self.words(2), self.words(7), self.words(1)),
            _ => self.sentence(),
        }
    }

    fn words(&mut self, count: usize) -> String {
        (0..count).map(|_| self.word()).collect::<Vec<_>>().join(" ")
    }

    /// A word's frequency falls with its rank, as in any language.
    fn word(&mut self) -> String {
        let rank = f64::from(RARE_WORDS).powf(self.rng.f64()) as usize - 1;
        if let Some(word) = self.common_words.get(rank) {
            return (*word).to_owned();
        }
        let mut letters = Rng::with_seed(rank as u64);
        let mut word = String::new();
        for _ in 0..letters.u8(2..5) {
            word.extend(letters.choice(b"bcdfglmnprstv").map(|letter| char::from(*letter)));
            word.extend(letters.choice(b"aeiou").map(|letter| char::from(*letter)));
        }
        word
    }
}
