//! What a product lacks of a drawing: elements whose condition it fails, and those that only they lead to.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

use crate::emit::drawing::{Drawing, Edge, Element, Head, NodeId};
use crate::emit::svg::Elements;
use crate::logic::{Assignment, Conditions};

pub struct Lacks<'a> {
    drawing: &'a Drawing,
    elements: &'a Elements<'a>,
    leaving: SecondaryMap<NodeId, Vec<&'a Edge>>,
    /// Where control starts, and whatever it cannot get to in any product: nothing is inferred of those.
    starts: Vec<NodeId>,
}

impl<'a> Lacks<'a> {
    pub fn new(drawing: &'a Drawing, elements: &'a Elements) -> Self {
        let mut leaving = SecondaryMap::<NodeId, Vec<_>>::new();
        // An inhibitor arc brings no token.
        drawing.edges.iter().filter(|edge| edge.head != Head::Circle).for_each(|edge| leaving[edge.from].push(edge));
        let starts = drawing.nodes.iter().filter(|(_, node)| node.is_start()).map(|(id, _)| id).collect();
        let mut lacks = Self { drawing, elements, leaving, starts };
        let reached = lacks.reach(|_| true);
        lacks.starts.extend(drawing.nodes.keys().filter(|&node| !reached.contains(node)));
        lacks
    }

    /// For each element, whether the product lacks it.
    pub fn of(&self, product: &Assignment, conditions: &Conditions) -> Vec<bool> {
        let (mut lacks, mut known) = (vec![true; self.elements.iter().len()], FxHashMap::default());
        self.reach(|element| {
            let holds = || conditions.holds(element.condition, product);
            let has = *known.entry(element.condition).or_insert_with(holds);
            self.elements.number(element.kind, &element.name).into_iter().for_each(|number| lacks[number] &= !has);
            has
        });
        lacks
    }

    /// The nodes that can be got to, asking `passes` of each element on the way. Only edges bar it: a token
    /// passes over an action that its product lacks.
    fn reach(&self, mut passes: impl FnMut(&Element) -> bool) -> EntitySet<NodeId> {
        let (mut open, mut reached) = (self.starts.clone(), EntitySet::new());
        while let Some(node) = open.pop() {
            if reached.insert(node) {
                self.drawing.nodes[node].element.iter().for_each(|element| _ = passes(element));
                let edges = self.leaving[node].iter().filter(|edge| edge.element.as_ref().is_none_or(&mut passes));
                open.extend(edges.map(|edge| edge.to));
            }
        }
        reached
    }
}
