//! Things that happen in sequence, as alternatives, or side by side, and what is left once one of them has.
//!
//! What is left is Antimirov's partial derivative. It costs the size of the tree, and no order in which parallel branches
//! can run is ever listed.

use itertools::Itertools;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Tree<L> {
    Leaf(L),
    Seq(Vec<Self>),
    Alt(Vec<Self>),
    Par(Vec<Self>),
}

impl<L> Tree<L> {
    /// Nothing more happens.
    pub const DONE: Self = Self::Seq(Vec::new());

    pub fn seq(children: impl IntoIterator<Item = Self>) -> Self {
        let flat =
            children.into_iter().flat_map(|child| if let Self::Seq(inner) = child { inner } else { vec![child] });
        flat.exactly_one().unwrap_or_else(|all| Self::Seq(all.collect()))
    }

    pub fn par(children: impl IntoIterator<Item = Self>) -> Self {
        let children = children.into_iter().filter(|child| !child.is_done()).collect_vec();
        if children.len() > 1 { Self::Par(children) } else { Self::seq(children) }
    }

    /// `None` if there is nothing to choose.
    pub fn alt(children: impl IntoIterator<Item = Self>) -> Option<Self> {
        let mut children = children.into_iter().collect_vec();
        match children.len() > 1 && !children.iter().all(Self::is_done) {
            true => Some(Self::Alt(children)),
            false => children.pop(),
        }
    }

    pub fn children(&self) -> &[Self] {
        match self {
            Self::Leaf(_) => &[],
            Self::Seq(children) | Self::Alt(children) | Self::Par(children) => children,
        }
    }

    pub fn is_done(&self) -> bool {
        matches!(self, Self::Seq(children) if children.is_empty())
    }

    /// Whether nothing more has to happen.
    pub fn may_end(&self) -> bool {
        match self {
            Self::Leaf(_) => false,
            Self::Alt(children) => children.iter().any(Self::may_end),
            Self::Seq(children) | Self::Par(children) => children.iter().all(Self::may_end),
        }
    }

    /// In the order written.
    pub fn leaves(&self) -> impl Iterator<Item = &L> {
        self.leaves_among(Self::children)
    }

    /// The leaves that can happen next.
    pub fn firsts(&self) -> impl Iterator<Item = &L> {
        self.leaves_among(Self::open_children)
    }

    /// One order in which all of it can happen: as written, with the first side of each choice.
    pub fn first_run(&self) -> impl Iterator<Item = &L> {
        self.leaves_among(
            |tree| if let Self::Alt(sides) = tree { &sides[..sides.len().min(1)] } else { tree.children() },
        )
    }

    fn leaves_among(&self, children: fn(&Self) -> &[Self]) -> impl Iterator<Item = &L> {
        let mut open = vec![self];
        let all = std::iter::from_fn(move || open.pop().inspect(|tree| open.extend(children(tree).iter().rev())));
        all.filter_map(|tree| if let Self::Leaf(leaf) = tree { Some(leaf) } else { None })
    }

    /// The children in which something can happen next.
    fn open_children(&self) -> &[Self] {
        let Self::Seq(children) = self else { return self.children() };
        &children[..children.iter().position(|child| !child.may_end()).map_or(children.len(), |last| last + 1)]
    }

    /// The tree with another in the place of each leaf. A leaf that gets none cannot happen, and nor can what needs it.
    pub fn expand<'a, M>(&'a self, each: &mut impl FnMut(&'a L) -> Option<Tree<M>>) -> Option<Tree<M>> {
        if let Self::Leaf(leaf) = self {
            return each(leaf);
        }
        let children = self.children().iter().map(|child| child.expand(each));
        match self {
            Self::Alt(_) => Tree::alt(children.flatten()),
            Self::Par(_) => children.collect::<Option<Vec<_>>>().map(Tree::par),
            _ => children.collect::<Option<Vec<_>>>().map(Tree::seq),
        }
    }

    /// With the operators of an entity's behaviour.
    pub fn spelled(&self, leaf: &impl Fn(&L) -> String) -> String {
        let separator = match self {
            Self::Leaf(it) => return leaf(it),
            Self::Seq(_) => " >> ",
            Self::Alt(_) => " [] ",
            Self::Par(_) => " || ",
        };
        let spell = |child: &Self| match child {
            Self::Leaf(it) => leaf(it),
            _ => format!("({})", child.spelled(leaf)),
        };
        self.children().iter().map(spell).join(separator)
    }

    /// The tree of the leaves that `each` gives something for.
    pub fn filter_map<'a, M>(&'a self, mut each: impl FnMut(&'a L) -> Option<M>) -> Tree<M> {
        self.expand(&mut |leaf| Some(each(leaf).map_or(Tree::DONE, Tree::Leaf))).unwrap_or(Tree::DONE)
    }
}

impl<L: Clone + PartialEq> Tree<L> {
    /// For each leaf that can happen next and that `fit` gives something for: that, and what is left after the leaf.
    pub fn after<T>(&self, fit: &mut impl FnMut(&L) -> Option<T>) -> Vec<(T, Self)> {
        if let Self::Leaf(leaf) = self {
            return Vec::from_iter(fit(leaf).map(|found| (found, Self::DONE)));
        }
        let (children, mut ways) = (self.children(), Vec::new());
        for (index, child) in self.open_children().iter().enumerate() {
            let (before, later) = (&children[..index], &children[index + 1..]);
            let own = child.after(fit);
            // Of branches that are alike, it makes no difference which one moves.
            if own.is_empty() || (!matches!(self, Self::Seq(_)) && before.contains(child)) {
                continue;
            }
            ways.extend(own.into_iter().map(|(found, rest)| match self {
                Self::Alt(_) => (found, rest),
                Self::Par(_) => (found, Self::par(before.iter().cloned().chain([rest]).chain(later.iter().cloned()))),
                _ => (found, Self::seq([rest].into_iter().chain(later.iter().cloned()))),
            }));
        }
        ways
    }
}

/// One run of events can be read in many ways where parallel branches are almost alike. So many are followed.
pub const MOST_READINGS: usize = 1024;

impl<L: Clone + Eq + std::hash::Hash> Tree<L> {
    /// What can be left of any of some trees after a leaf that `fits`.
    pub fn all_after(trees: &[Self], fits: &mut impl FnMut(&L) -> bool) -> Vec<Self> {
        let ways = trees.iter().flat_map(|tree| tree.after(&mut |leaf| fits(leaf).then_some(())));
        ways.map(|((), rest)| rest).unique().take(MOST_READINGS).collect()
    }
}
