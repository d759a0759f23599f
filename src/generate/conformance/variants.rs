//! The products of a complete suite, grouped into variants: those that take the same edges.
//!
//! `products = fewest` asks for one product of each behaviour. They are found without listing products: after each, a
//! clause demands another value for one of the conditions that its projection looked at.

use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::projection::{Alphabet, Obstacle, Projection};
use super::request::too_many_states;
use crate::explore::{EdgeId, Exploration, Graph, Refusals};
use crate::generate::Job;
use crate::generate::chosen::{Chosen, chosen_products};
use crate::generate::complete::{Spec, State};
use crate::ir::Model;
use crate::logic::{Answer, Assignment, Clauses, Condition, Conditions, Configurator};
use crate::source::{Code, Diagnostic};
use crate::suite::{Product, ProductNames, counted};
use crate::syntax::Quoted;

/// The most different projections that `products = fewest` stands for.
const MOST_BEHAVIOURS: usize = 1_000;

pub struct Variant<'a> {
    pub model: &'a Model,
    pub graph: Rc<Graph>,
    pub projection: Projection,
    pub spec: Spec,
}

impl Variant<'_> {
    /// The name of a state of the reduced machine.
    pub fn state_name(&self, state: State) -> &SmolStr {
        &self.graph.nodes[self.projection.nodes[self.spec.origin(state)]].name
    }
}

pub struct Variants<'a> {
    pub alphabet: Alphabet,
    pub list: Vec<Variant<'a>>,
    pub chosen: Vec<Chosen>,
    /// For each chosen product, an index into `list`, unless the product lacks the machine.
    pub variant_of: Vec<Option<usize>>,
}

/// The value in one product of each condition that mattered to it.
type Decisions = FxHashMap<Condition, bool>;

impl<'a> Variants<'a> {
    /// The products of the job's model, or else one for each machine of its family.
    pub fn new(job: &Job<'a>, conditions: &mut Conditions) -> Result<Self, Box<Diagnostic>> {
        let alphabet = Alphabet::of(if job.family.is_empty() { std::slice::from_ref(&job.model) } else { job.family });
        let mut variants = Self { alphabet, list: Vec::new(), chosen: Vec::new(), variant_of: Vec::new() };
        let graph = |model, conditions: &mut _| {
            (model, Rc::new(Graph::new(model, conditions, &Exploration::new(job.features, Refusals::Omitted))))
        };
        for &model in job.family {
            let chosen = Chosen { name: Some(model.name.clone()), product: Assignment::default() };
            let (variant, _) = variants.project(job, &graph(model, conditions), &chosen, conditions)?;
            variants.add(chosen, variant);
        }
        if job.family.is_empty() {
            let subject = graph(job.model, conditions);
            super::request::check_finite(job.model, &subject.1)?;
            match chosen_products(job, conditions)? {
                Some(products) => variants.add_each(job, &subject, products, conditions)?,
                None => variants.add_behaviours(job, &subject, conditions)?,
            }
        }
        Ok(variants)
    }

    pub fn products(&self, job: &Job) -> Vec<Product> {
        let only = job.features.features.is_empty().then(|| job.model.name.clone());
        let named =
            self.chosen.iter().map(|chosen| (chosen.name.clone().or(only.clone()), &chosen.product)).collect_vec();
        ProductNames::new(job.features).describe(&named)
    }

    fn add(&mut self, chosen: Chosen, variant: Variant<'a>) {
        self.chosen.push(chosen);
        self.variant_of.push(Some(self.list.len()));
        self.list.push(variant);
    }

    fn add_each(
        &mut self,
        job: &Job,
        subject: &(&'a Model, Rc<Graph>),
        products: Vec<Chosen>,
        conditions: &Conditions,
    ) -> Result<(), Box<Diagnostic>> {
        let mut known: FxHashMap<[Vec<EdgeId>; 2], usize> = FxHashMap::default();
        for chosen in products {
            let mut index = None;
            if conditions.holds(subject.1.condition, &chosen.product) {
                let (variant, _) = self.project(job, subject, &chosen, conditions)?;
                let edges = [variant.projection.opening.clone(), variant.projection.edges.clone()];
                index = Some(*known.entry(edges).or_insert_with(|| {
                    self.list.push(variant);
                    self.list.len() - 1
                }));
            }
            self.chosen.push(chosen);
            self.variant_of.push(index);
        }
        Ok(())
    }

    fn add_behaviours(
        &mut self,
        job: &Job,
        subject: &(&'a Model, Rc<Graph>),
        conditions: &mut Conditions,
    ) -> Result<(), Box<Diagnostic>> {
        let within = conditions.and([job.settings.within, subject.1.condition]);
        let mut configurator = Configurator::new(job.features, conditions, within);
        let declared = job.declared.iter().filter(|product| conditions.holds(within, &product.features));
        let mut declared =
            declared.map(|product| Chosen { name: Some(product.name.text.clone()), product: product.features.clone() });
        let mut behaviours = FxHashSet::default();
        for _ in 0..=MOST_BEHAVIOURS + job.declared.len() {
            let chosen = match declared.next().ok_or_else(|| configurator.solve(&[])) {
                Ok(chosen) => chosen,
                Err(Answer::Sat(model)) => Chosen { name: None, product: model.truncated(job.features.features.len()) },
                Err(Answer::Unsat(_)) => return Ok(()),
                Err(Answer::Unknown) => {
                    let error = Diagnostic::new(Code::TooHard, "the SAT solver gave up on choosing the products");
                    return Err(Box::new(error.label(job.model.span, "for this model")));
                }
            };
            let (variant, decisions) = self.project(job, subject, &chosen, conditions)?;
            let differs = |(condition, holds): (Condition, bool)| {
                configurator.literal(conditions, if holds { !condition } else { condition })
            };
            let clause = decisions.into_iter().sorted_unstable().map(differs).collect_vec();
            let is_the_last = clause.is_empty();
            if behaviours.insert(variant.spec.machine().clone()) {
                self.add(chosen, variant);
            }
            if is_the_last {
                return Ok(());
            }
            configurator.add_clause(&clause);
        }
        let message = format!("the products of `{}` differ in more than {MOST_BEHAVIOURS} ways", job.model.name);
        let error = Diagnostic::new(Code::SuiteTooLarge, message)
            .label(job.model.span, "each way needs a complete suite of its own");
        Err(Box::new(error.help("use `products = pairwise`, name the products, or narrow them with `where`")))
    }

    fn project(
        &mut self,
        job: &Job,
        &(model, ref graph): &(&'a Model, Rc<Graph>),
        chosen: &Chosen,
        conditions: &Conditions,
    ) -> Result<(Variant<'a>, Decisions), Box<Diagnostic>> {
        let mut decisions = Decisions::default();
        let has = |condition| match condition {
            Condition::TRUE | Condition::FALSE => condition == Condition::TRUE,
            _ => *decisions.entry(condition).or_insert_with(|| conditions.holds(condition, &chosen.product)),
        };
        let projection = Projection::new((model, graph), &mut self.alphabet, has)
            .map_err(|obstacle| explain(obstacle, (model, graph), job, chosen))?;
        let spec = Spec::new(&projection.machine).map_err(|_| too_many_states(model, projection.nodes.len()))?;
        Ok((Variant { model, graph: Rc::clone(graph), projection, spec }, decisions))
    }
}

fn explain(obstacle: Obstacle, (model, graph): (&Model, &Graph), job: &Job, chosen: &Chosen) -> Box<Diagnostic> {
    const MOST_SHOWN: usize = 24;
    let span = |edge: EdgeId| graph.edges[edge].rules.first().map_or(model.span, |&rule| model.rules[rule].span);
    let state = |edge: EdgeId| &graph.nodes[graph.edges[edge].from].name;
    let product = ProductNames::new(job.features).describe(&[(chosen.name.clone(), &chosen.product)]).remove(0);
    let place = if product.features.is_empty() { String::new() } else { format!(" in the product `{}`", product.name) };
    let refuse = |what: String| Diagnostic::new(Code::NondeterministicMealy, format!("`{}` {what}", model.name));
    let error = match obstacle {
        Obstacle::States(states) => return too_many_states(model, states),
        Obstacle::Loop(edge) => refuse(format!("never waits for an input in the state `{}`{place}", state(edge)))
            .label(span(edge), "this internal step comes round again for ever"),
        Obstacle::Choice(first, second) => {
            let input = graph.edges[second].input.map_or("_", |input| &model.actions[input]);
            refuse(format!("is nondeterministic in the state `{}` on `{input}`{place}", state(first)))
                .label(span(first.min(second)), "it can take this")
                .label(span(first.max(second)), "or this")
        }
    };
    let error = error.note("a complete suite needs one reply to each input");
    let shown = product.features.iter().take(MOST_SHOWN).map(|name| Quoted(name)).join(", ");
    Box::new(match product.features.len() {
        0 => error,
        1..=MOST_SHOWN => error.note(format!("`{}` has {shown}", product.name)),
        count => {
            error.note(format!("`{}` has {shown} and {}", product.name, counted(count - MOST_SHOWN, "other feature")))
        }
    })
}
