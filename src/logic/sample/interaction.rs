//! Interactions: up to three literals that a product should have together.

use cranelift_entity::EntityRef;

use crate::logic::Lit;

/// Literals of different variables, in order. Unused places repeat the last, so all three can be read blindly.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Interaction([Lit; 3]);

impl Interaction {
    /// A *stem* is an interaction less one literal. Sets of interactions are kept as a stem and a set of literals.
    pub fn new(stem: &[Lit], last: Lit) -> Self {
        Self(match *stem {
            [] => [last; 3],
            [only] => [only.min(last), only.max(last), only.max(last)],
            [first, second, ..] => {
                let (low, high) = (first.min(second), first.max(second));
                [low.min(last), last.clamp(low, high), high.max(last)]
            }
        })
    }

    pub fn literals(&self) -> &[Lit] {
        &self.0[..1 + usize::from(self.0[0] != self.0[1]) + usize::from(self.0[1] != self.0[2])]
    }

    pub fn padded(self) -> [Lit; 3] {
        self.0
    }

    /// The products that have this interaction, given those that have each literal.
    pub fn holders(&self, having: impl Fn(Lit) -> u64) -> u64 {
        having(self.0[0]) & having(self.0[1]) & having(self.0[2])
    }
}

/// Both literals of each of the first `vars` variables.
pub(super) fn literals(vars: usize) -> impl Iterator<Item = Lit> {
    (0..2 * vars).map(Lit::new)
}

/// Visits each stem for interactions of this strength, with the position in `order` that follows its last literal.
pub(super) fn for_each_stem(order: &[Lit], strength: usize, mut visit: impl FnMut(&[Lit], usize)) {
    if strength == 1 {
        return visit(&[], 0);
    }
    for (position, &first) in order.iter().enumerate() {
        if strength == 2 {
            visit(&[first], position + 1);
            continue;
        }
        for (position, &second) in order.iter().enumerate().skip(position + 1) {
            if second != !first {
                visit(&[first, second], position + 1);
            }
        }
    }
}
