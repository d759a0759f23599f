//! What a suite proves about any implementation that passes it: its prefix tree, folded along proved transitions.
//!
//! A class is a set of tree nodes after which the implementation is known to reply alike to every defined word. Each
//! state has a *basis* class, that of its cover word. A transition is *proved* when it leads from basis to basis; below
//! any other hangs a tree of *pending* classes. A word that was run after one member of a class holds for them all, so
//! a new word can be added wherever that is cheapest.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use fixedbitset::FixedBitSet;

use super::cover::Cover;
use super::table::{Input, Mealy, State};
use super::trie::{Node, Tests};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Class(u32);
entity_impl!(Class);

impl Class {
    pub fn basis(state: State) -> Self {
        Self(state.as_u32())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct LeafId(u32);
entity_impl!(LeafId);

#[derive(Clone, Copy)]
struct Slot {
    state: State,
    input: Input,
    child: PackedOption<Class>,
    sibling: PackedOption<Class>,
    leaves: PackedOption<LeafId>,
    /// The rival that was last found.
    watched: PackedOption<State>,
}

/// A state that a class is being compared with, followed down some word.
#[derive(Clone, Copy)]
struct Follower {
    origin: State,
    class: Class,
}

pub struct Fold<'a> {
    pub machine: &'a Mealy,
    pub cover: &'a Cover,
    states: usize,
    slots: PrimaryMap<Class, Slot>,
    unused: Vec<Class>,
    /// The children of the basis, one column per input.
    edges: Vec<PackedOption<Class>>,
    /// Linked lists of the tests that end in a class and may be continued.
    leaves: PrimaryMap<LeafId, (Node, PackedOption<LeafId>)>,
    /// The tree node of each cover word that the suite has.
    pub anchors: Vec<Option<Node>>,
    /// For each state, the other states with a proved transition to it, and an input that takes them there.
    pub sources: Vec<Vec<(State, Input)>>,
    /// How many transitions have been proved, besides the cover's.
    pub proved: usize,
    pub work: u64,
    followers: Vec<Follower>,
}

impl<'a> Fold<'a> {
    /// Every test must be defined. Those whose last node is numbered below `sealed` are not offered for continuing.
    pub fn new(machine: &'a Mealy, cover: &'a Cover, tests: &Tests, sealed: usize) -> Self {
        let states = machine.states().len();
        let mut fold = Self {
            machine,
            cover,
            states,
            slots: PrimaryMap::with_capacity(states + tests.nodes()),
            unused: Vec::new(),
            edges: vec![None.into(); states * machine.inputs().len()],
            leaves: PrimaryMap::new(),
            anchors: vec![None; states],
            sources: vec![Vec::new(); states],
            proved: 0,
            work: 8 * (tests.nodes() + states) as u64,
            followers: Vec::new(),
        };
        machine.states().for_each(|state| _ = fold.allocate(state));
        fold.anchors[0] = Some(Node::ROOT);
        let mut open = vec![(Node::ROOT, Class::basis(State::INITIAL))];
        while let Some((node, class)) = open.pop() {
            if tests.is_leaf(node) && node.index() >= sealed {
                fold.add_leaf(class, node);
            }
            let state = fold.state(class);
            for (input, child) in tests.children(node) {
                let target = machine.after(state, &[input]);
                let below = if fold.is_basis(class) && cover.takes(state, input, target) {
                    fold.anchors[target.index()] = Some(child);
                    fold.sources[target.index()].push((state, input));
                    Class::basis(target)
                } else {
                    fold.allocate(target)
                };
                fold.link(class, input, below);
                open.push((child, below));
            }
        }
        fold
    }

    #[inline]
    pub fn is_basis(&self, class: Class) -> bool {
        class.index() < self.states
    }

    /// The state of the specification that a class should be in.
    #[inline]
    pub fn state(&self, class: Class) -> State {
        self.slots[class].state
    }

    #[inline]
    pub fn child(&self, class: Class, input: Input) -> Option<Class> {
        if self.is_basis(class) {
            return self.edges[input.index() * self.states + class.index()].expand();
        }
        self.listed_children(class).find(|&child| self.slots[child].input == input)
    }

    fn listed_children(&self, class: Class) -> impl Iterator<Item = Class> {
        std::iter::successors(self.slots[class].child.expand(), |&child| self.slots[child].sibling.expand())
    }

    pub fn children(&self, class: Class) -> impl Iterator<Item = (Input, Class)> {
        let inputs = self.machine.inputs().take(if self.is_basis(class) { usize::MAX } else { 0 });
        let of_basis = inputs.filter_map(move |input| Some((input, self.child(class, input)?)));
        of_basis.chain(self.listed_children(class).map(|child| (self.slots[child].input, child)))
    }

    pub fn find(&self, from: Class, word: &[Input]) -> Option<Class> {
        word.iter().try_fold(from, |class, &input| self.child(class, input))
    }

    pub fn is_proved(&self, state: State, input: Input) -> bool {
        self.child(Class::basis(state), input).is_some_and(|child| self.is_basis(child))
    }

    /// Follows `word` along proved transitions, and returns where they end and what is left of it.
    pub fn skip_proved<'w>(&self, mut state: State, mut word: &'w [Input]) -> (State, &'w [Input]) {
        while let [input, rest @ ..] = word
            && let Some(child) = self.child(Class::basis(state), *input).filter(|&child| self.is_basis(child))
        {
            (state, word) = (self.state(child), rest);
        }
        (state, word)
    }

    pub fn has_leaf(&self, class: Class) -> bool {
        self.slots[class].leaves.is_some()
    }

    pub fn take_leaf(&mut self, class: Class) -> Option<Node> {
        let (node, next) = self.leaves[self.slots[class].leaves.expand()?];
        self.slots[class].leaves = next;
        Some(node)
    }

    fn add_leaf(&mut self, class: Class, node: Node) {
        self.slots[class].leaves = self.leaves.push((node, self.slots[class].leaves)).into();
    }

    /// Records that the test ending at `leaf` ran `word` after a member of `class`.
    pub fn record(&mut self, mut class: Class, word: &[Input], leaf: Node) {
        for &input in word {
            class = self.child(class, input).unwrap_or_else(|| {
                let child = self.allocate(self.machine.after(self.state(class), &[input]));
                self.link(class, input, child);
                child
            });
        }
        self.add_leaf(class, leaf);
    }

    fn allocate(&mut self, state: State) -> Class {
        let (child, sibling, leaves, watched) = Default::default();
        let slot = Slot { state, input: Input::new(0), child, sibling, leaves, watched };
        let Some(class) = self.unused.pop() else { return self.slots.push(slot) };
        self.slots[class] = slot;
        class
    }

    fn link(&mut self, parent: Class, input: Input, child: Class) {
        if self.is_basis(parent) {
            self.edges[input.index() * self.states + parent.index()] = child.into();
        } else {
            (self.slots[child].input, self.slots[child].sibling) = (input, self.slots[parent].child);
            self.slots[parent].child = child.into();
        }
    }

    /// Takes a pending transition as proved, and folds what hangs below it into its target.
    pub fn merge(&mut self, source: State, input: Input) {
        let Some(pending) = self.child(Class::basis(source), input).filter(|&c| !self.is_basis(c)) else { return };
        let target = self.state(pending);
        self.link(Class::basis(source), input, Class::basis(target));
        self.proved += 1;
        let sources = &mut self.sources[target.index()];
        if source != target && sources.iter().rev().all(|known| known.0 != source) {
            sources.push((source, input));
        }
        let mut open = vec![(pending, Class::basis(target))];
        while let Some((from, into)) = open.pop() {
            while let Some(leaf) = self.slots[from].leaves.expand() {
                self.slots[from].leaves = std::mem::replace(&mut self.leaves[leaf].1, self.slots[into].leaves);
                self.slots[into].leaves = leaf.into();
            }
            let mut next = self.slots[from].child;
            while let Some(child) = next.expand() {
                let input = self.slots[child].input;
                next = self.slots[child].sibling;
                match self.child(into, input) {
                    Some(twin) => open.push((child, twin)),
                    None => self.link(into, input, child),
                }
            }
            self.unused.push(from);
            self.work += 8;
        }
    }

    /// Whether a word that is known after both classes draws different outputs. They must not both be in the basis
    /// once a transition has been merged, for the search would go round in circles.
    pub fn apart(&mut self, a: Class, b: Class) -> bool {
        let mut open = vec![if self.is_basis(a) { (b, a) } else { (a, b) }];
        let mut work = 4;
        let mut found = false;
        while !found && let Some((a, b)) = open.pop() {
            let output = |class, input| self.machine.reply(self.state(class), input).map(|reply| reply.output);
            found = self.children(a).any(|(input, below_a)| {
                work += 3;
                let Some(below_b) = self.child(b, input) else { return false };
                open.extend((self.state(below_a) != self.state(below_b)).then_some((below_a, below_b)));
                output(a, input) != output(b, input)
            });
        }
        self.work += work;
        found
    }

    /// Whether `class` has a rival that `counts`. A proof asks this round after round, and the last answer mostly stands.
    pub fn has_rival(&mut self, class: Class, counts: impl Fn(State) -> bool) -> bool {
        let watched = self.slots[class].watched.expand().filter(|&rival| counts(rival));
        if watched.is_none_or(|rival| self.apart(class, Class::basis(rival))) {
            let rivals: Vec<State> = self.rivals(class).into_iter().filter(|&rival| counts(rival)).collect();
            self.slots[class].watched = rivals.get(class.index() % rivals.len().max(1)).copied().into();
        }
        self.slots[class].watched.is_some()
    }

    /// The other states whose basis class is not yet apart from `class`: `apart` for all of them in one pass.
    pub fn rivals(&mut self, class: Class) -> Vec<State> {
        let own = self.state(class);
        let mut followers = std::mem::take(&mut self.followers);
        followers.clear();
        let others = self.machine.states().filter(|&state| state != own);
        followers.extend(others.clone().map(|origin| Follower { origin, class: Class::basis(origin) }));
        let (mut excluded, mut left) = (FixedBitSet::with_capacity(self.states), self.states - 1);
        let mut open: Vec<_> = self.children(class).map(|(input, child)| (own, input, child, 0..left)).collect();
        while left > 0
            && let Some((state, input, child, range)) = open.pop()
        {
            followers.truncate(range.end);
            self.work += 4 + range.len() as u64;
            let expected = self.machine.reply(state, input);
            for index in range.clone() {
                let Follower { origin, class } = followers[index];
                if excluded.contains(origin.index()) {
                    continue;
                }
                let Some(below) = self.child(class, input) else { continue };
                let reply = self.machine.reply(self.state(class), input);
                if reply.map(|reply| reply.output) != expected.map(|reply| reply.output) {
                    excluded.insert(origin.index());
                    left -= 1;
                } else if reply != expected {
                    followers.push(Follower { origin, class: below });
                }
            }
            let kept = range.end..followers.len();
            if !kept.is_empty() {
                open.extend(self.children(child).map(|(input, below)| (self.state(child), input, below, kept.clone())));
            }
        }
        self.followers = followers;
        others.filter(|state| !excluded.contains(state.index())).collect()
    }
}
