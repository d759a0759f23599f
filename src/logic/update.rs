//! When a valid product stays valid as some features are turned on or off.
//!
//! Only the constraints that name those features can break, so the answer is small even for a large feature model.

use cranelift_entity::SecondaryMap;
use indexmap::IndexSet;
use itertools::Itertools;

use super::{Condition, Conditions, ConstraintId, FeatureModel, Lit, Origin, Var};

/// Each auxiliary variable that an update touches can double the condition.
pub const MOST_AUXILIARY: usize = 12;

/// The constraints of a feature model, by the features that they name.
pub struct Updates<'a> {
    features: &'a FeatureModel,
    naming: SecondaryMap<Var, Vec<ConstraintId>>,
}

impl<'a> Updates<'a> {
    pub fn new(features: &'a FeatureModel, conditions: &Conditions) -> Self {
        let mut updates = Self { features, naming: SecondaryMap::new() };
        for id in features.constraints.keys() {
            updates.named_by(id, conditions).into_iter().for_each(|var| updates.naming[var].push(id));
        }
        updates
    }

    fn named_by(&self, id: ConstraintId, conditions: &Conditions) -> Vec<Var> {
        match self.features.constraints[id].origin {
            Origin::Root(var) => vec![var],
            Origin::Child(var) | Origin::Mandatory(var) => [var].into_iter().chain(self.features.parent(var)).collect(),
            Origin::Group(group) => {
                let group = &self.features.groups[group];
                [&[group.parent], &group.members[..]].concat()
            }
            Origin::Written(condition) => conditions.features_in(condition),
        }
    }

    /// The valid products that are still valid once `update` is true. `None` past [`MOST_AUXILIARY`].
    pub fn keeping_valid(&self, update: &[Lit], conditions: &mut Conditions) -> Option<Condition> {
        // An auxiliary variable takes whatever value suits, so every constraint on one has a say.
        let (mut changed, mut touched) = (update.iter().map(|lit| lit.var()).collect::<IndexSet<_>>(), IndexSet::new());
        let (given, mut next) = (changed.len(), 0);
        while let Some(&var) = changed.get_index(next) {
            for &id in self.naming[var].iter().filter(|&&id| touched.insert(id)) {
                let named = self.named_by(id, conditions).into_iter();
                changed.extend(named.filter(|&other| self.features.features[other].is_auxiliary));
            }
            next += 1;
            (changed.len() - given <= MOST_AUXILIARY).then_some(())?;
        }
        let each = touched.into_iter().map(|id| self.constraint(id, conditions)).collect_vec();
        let all = conditions.and(each);
        let updated = conditions.given(all, update);
        Some(changed.into_iter().skip(given).fold(updated, |valid, var| {
            let either = [var.on(), var.off()].map(|lit| conditions.given(valid, &[lit]));
            conditions.or(either)
        }))
    }

    fn constraint(&self, id: ConstraintId, conditions: &mut Conditions) -> Condition {
        let on = self.named_by(id, conditions).into_iter().map(|var| conditions.literal(var.on())).collect_vec();
        match self.features.constraints[id].origin {
            Origin::Root(_) => on[0],
            Origin::Child(_) => conditions.implies(on[0], on[1]),
            Origin::Mandatory(_) => conditions.implies(on[1], on[0]),
            Origin::Group(group) => {
                let Some((min, max)) = self.features.groups[group].limits() else { return Condition::TRUE };
                let counts = at_least(&on[1..], if max + 1 < on.len() { max + 1 } else { min }, conditions);
                let count = |least: usize| counts.get(least).copied().unwrap_or(Condition::FALSE);
                let enough = conditions.implies(on[0], count(min));
                conditions.and([enough, !count(max + 1)])
            }
            Origin::Written(condition) => condition,
        }
    }
}

/// The conditions that at least 0, 1 and so on up to `most` of `members` hold. Halving keeps them shallow.
fn at_least(members: &[Condition], most: usize, conditions: &mut Conditions) -> Vec<Condition> {
    if members.len() <= 1 {
        return [&[Condition::TRUE], members].concat();
    }
    let (left, right) = members.split_at(members.len() / 2);
    let (left, right) = (at_least(left, most, conditions), at_least(right, most, conditions));
    let count = |count: usize| {
        let splits = (0..=count).filter_map(|own| Some([*left.get(own)?, *right.get(count - own)?]));
        let ways = splits.map(|both| conditions.and(both)).collect_vec();
        conditions.or(ways)
    };
    (0..=most.min(members.len())).map(count).collect()
}
