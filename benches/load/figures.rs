//! Turns samples into the lines of the table.

use std::time::Duration;

pub fn report(measure: &str, result: &str) {
    println!("| {measure} | {result} |");
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    percentile(values, 50)
}

pub fn percentile(values: impl IntoIterator<Item = f64>, percent: usize) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values[values.len() * percent / 100]
}

pub fn micros(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1e6
}

pub fn millis(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1e3
}

/// One binary's requests a second in one round.
#[derive(Clone, Copy)]
pub struct Rate {
    pub measured: f64,
    /// Of `/healthz`, just before.
    pub empty_route: f64,
}

/// The rounds of each rival, the measured binary's first.
pub struct Race(Vec<Vec<Rate>>);

impl Race {
    /// Each round measures every rival. They take turns at going first, so that a drift favours neither.
    pub fn run<T>(rounds: u32, rivals: &mut [T], mut measure: impl FnMut(&mut T) -> Rate) -> Self {
        let mut rates = vec![Vec::new(); rivals.len()];
        for round in 0..rounds as usize {
            for place in 0..rivals.len() {
                let index = (round + place) % rivals.len();
                rates[index].push(measure(&mut rivals[index]));
            }
        }
        Self(rates)
    }

    pub fn result(&self) -> String {
        let ours = &self.0[0];
        let rate = median(ours.iter().map(|round| round.measured));
        let share = median(ours.iter().map(|round| 100.0 * round.measured / round.empty_route));
        let mut result = format!("{rate:.0}/s, {share:.1}% of the empty route");
        if let Some(earlier) = self.0.get(1) {
            let mut ratios: Vec<f64> =
                ours.iter().zip(earlier).map(|(ours, earlier)| ours.measured / earlier.measured).collect();
            ratios.sort_by(f64::total_cmp);
            result += &format!(
                "; {:.2}× the earlier binary's {:.0}/s (rounds from {:.2}× to {:.2}×)",
                median(ratios.clone()),
                median(earlier.iter().map(|round| round.measured)),
                ratios[0],
                ratios[ratios.len() - 1],
            );
        }
        result
    }
}

/// The measured binary's figure, with the earlier one's behind it if there is one.
pub fn side_by_side(figures: &[String]) -> String {
    figures.join("; the earlier binary: ")
}
