//! A set of tests as a flat prefix tree: twelve bytes a node, however long the tests that share it.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, entity_impl};

use super::table::{Input, Word};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Node(u32);
entity_impl!(Node);

impl Node {
    pub const ROOT: Self = Self(0);
}

#[derive(Clone, Copy, Debug)]
struct Links {
    input: Input,
    child: PackedOption<Node>,
    sibling: PackedOption<Node>,
}

/// The tests are the paths to the leaves. A node's number is higher than its parent's.
#[derive(Clone, Debug)]
pub struct Tests {
    nodes: PrimaryMap<Node, Links>,
}

impl Default for Tests {
    fn default() -> Self {
        let root = Links { input: Input::from_u32(0), child: None.into(), sibling: None.into() };
        Self { nodes: PrimaryMap::from_iter([root]) }
    }
}

impl<W: AsRef<[Input]>> FromIterator<W> for Tests {
    fn from_iter<I: IntoIterator<Item = W>>(words: I) -> Self {
        let mut tests = Self::default();
        words.into_iter().for_each(|word| tests.add(word.as_ref()));
        tests
    }
}

impl Tests {
    pub fn nodes(&self) -> usize {
        self.nodes.len()
    }

    /// The children of `node`, the newest first.
    pub fn children(&self, node: Node) -> impl Iterator<Item = (Input, Node)> {
        std::iter::successors(self.nodes[node].child.expand(), |&child| self.nodes[child].sibling.expand())
            .map(|child| (self.nodes[child].input, child))
    }

    pub fn child(&self, node: Node, input: Input) -> Option<Node> {
        self.children(node).find(|&(label, _)| label == input).map(|(_, child)| child)
    }

    /// Whether `word` is a whole test.
    pub fn has_test(&self, word: &[Input]) -> bool {
        let end = word.iter().try_fold(Node::ROOT, |node, &input| self.child(node, input));
        end.is_some_and(|node| node != Node::ROOT && self.is_leaf(node))
    }

    pub fn is_leaf(&self, node: Node) -> bool {
        self.nodes[node].child.is_none()
    }

    pub fn add(&mut self, word: &[Input]) {
        self.insert(Node::ROOT, word);
    }

    /// Adds `word` below `from`, and returns its last node.
    pub fn insert(&mut self, from: Node, word: &[Input]) -> Node {
        word.iter().fold(from, |node, &input| {
            self.child(node, input).unwrap_or_else(|| {
                let child = self.nodes.push(Links { input, child: None.into(), sibling: self.nodes[node].child });
                self.nodes[node].child = child.into();
                child
            })
        })
    }

    /// Visits the tests one at a time, in the order of their inputs.
    pub fn cursor(&self) -> Cursor<'_> {
        let mut cursor = Cursor { tests: self, word: Word::new(), open: Vec::new() };
        cursor.open_children(Node::ROOT);
        cursor
    }

    pub fn words(&self) -> Vec<Word> {
        let mut cursor = self.cursor();
        std::iter::from_fn(|| cursor.advance().map(|test| test.word.to_vec())).collect()
    }

    /// Inputs plus resets.
    pub fn size(&self) -> u64 {
        let mut depths = vec![0u32; self.nodes.len()];
        let mut size = 0;
        for (index, node) in self.nodes.keys().enumerate() {
            let depth = depths[index];
            self.children(node).for_each(|(_, child)| depths[child.as_u32() as usize] = depth + 1);
            size += if depth > 0 && self.is_leaf(node) { u64::from(depth) + 1 } else { 0 };
        }
        size
    }
}

/// A place in the list of tests.
pub struct Cursor<'a> {
    tests: &'a Tests,
    word: Word,
    open: Vec<(Input, Node, usize)>,
}

/// One test, as a cursor lends it.
pub struct Test<'a> {
    pub word: &'a [Input],
    /// How many inputs it shares with the test before it.
    pub shared: usize,
}

impl Cursor<'_> {
    pub fn advance(&mut self) -> Option<Test<'_>> {
        let shared = self.open.last()?.2;
        self.word.truncate(shared);
        loop {
            let (input, node, _) = self.open.pop()?;
            self.word.push(input);
            if self.tests.is_leaf(node) {
                return Some(Test { word: &self.word, shared });
            }
            self.open_children(node);
        }
    }

    fn open_children(&mut self, node: Node) {
        let (start, depth) = (self.open.len(), self.word.len());
        self.open.extend(self.tests.children(node).map(|(input, child)| (input, child, depth)));
        self.open[start..].sort_unstable_by_key(|&(input, ..)| std::cmp::Reverse(input));
    }
}
