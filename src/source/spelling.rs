//! "Did you mean": the known name that a mistyped one was meant to be.

/// The candidate nearest to `name`, if it is near enough to be a slip of the hand. Letter case is free.
pub fn closest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const LONGEST: usize = 200;
    if name.len() > LONGEST {
        return None;
    }
    let wanted = name.to_lowercase();
    let length = wanted.chars().count();
    let slips = if length < 3 { 0 } else { (length / 3).min(3) };
    let own = letters(name);
    // Each letter that only one of the two has takes a slip, and counting those is far cheaper than the distance.
    let has_like_letters = |other: u128| (own & !other).count_ones().max((other & !own).count_ones()) as usize <= slips;
    candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(name.len()) <= 2 * slips && has_like_letters(letters(candidate)))
        .map(|candidate| (strsim::osa_distance(&wanted, &candidate.to_lowercase()), candidate))
        .filter(|&(distance, _)| distance <= slips)
        .min()
        .map(|(_, candidate)| candidate)
}

/// The set of a name's ASCII characters, in lower case.
fn letters(name: &str) -> u128 {
    name.bytes().filter(u8::is_ascii).fold(0, |set, byte| set | 1 << byte.to_ascii_lowercase())
}
