//! The arguments that an input is tried with.
//!
//! A narrow type gives all its values. For a wide one the solver is asked a few questions about each rule: can its guard
//! hold, where are the edges of its comparisons, can it go wrong, can it clash with another, can all be refused. As long
//! as the values are not kept anywhere that matters, the answers stand for every value there is.

use std::rc::Rc;

use cranelift_entity::{EntityRef, SecondaryMap};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::choice::Forks;
use super::guards::{entry_guard, mishaps};
use super::marks::probes;
use super::{Exploration, Refusals, State, Stepper, Stimulus};
use crate::check::{DataChoice, Selection};
use crate::ir::{ActionId, Control, Effect, Model, Rule, RuleId, Source, VariableId};
use crate::logic::data::{Arithmetic, Comparison, Leaf, Problem, Term, Type, Value};
use crate::logic::{Conditions, TooHard};

/// More values are tried where they are kept, since then each may matter later.
const MOST_LISTED_IF_KEPT: u128 = 300;

/// What the answers for an action depend on: the rules that could take it, and the values that those read.
type Situation = (ActionId, Vec<RuleId>, Vec<Option<Value>>);

pub struct Arguments<'a> {
    stepper: &'a Stepper<'a>,
    data: DataChoice,
    most_listed: u128,
    /// By action: whether its arguments end up where a guard, an invariant or a range check reads them, or go to
    /// several parts at once.
    each_matters: SecondaryMap<ActionId, bool>,
    known: FxHashMap<Situation, Rc<[Vec<Value>]>>,
    /// Whether an entity's inputs are also tried by themselves, to see if they are refused.
    tries_openers: bool,
    /// The actions with too many lists of arguments to try each.
    pub sampled: Vec<ActionId>,
    /// Whether the samples stand for every value.
    pub is_exact: bool,
    /// How many questions the solver has had.
    pub questions: usize,
}

impl<'a> Arguments<'a> {
    pub fn new(stepper: &'a Stepper<'a>, exploration: &Exploration) -> Self {
        let mut arguments = Self {
            stepper,
            data: exploration.data,
            most_listed: exploration.most_listed,
            each_matters: kept_actions(stepper.model),
            known: FxHashMap::default(),
            tries_openers: exploration.refusals != Refusals::Omitted,
            sampled: Vec::new(),
            is_exact: true,
            questions: 0,
        };
        let model = stepper.model;
        let has_parameters = |action: &ActionId| !model.signatures[*action].is_empty();
        let is_given = |&action: &ActionId| match model.has_dialogues() {
            true => model.is_form(action),
            false => model.sources[action] == Source::Tester,
        };
        for action in model.actions.keys().filter(is_given).filter(has_parameters) {
            arguments.each_matters[action] |= stepper.listening[action].len() > 1;
            if arguments.count(action).is_none() {
                arguments.sampled.push(action);
                arguments.is_exact &= !arguments.each_matters[action];
            }
        }
        arguments
    }

    /// How many lists of arguments an action has, if they are few enough to try all.
    fn count(&self, action: ActionId) -> Option<u128> {
        let count =
            self.stepper.model.signatures[action].iter().try_fold(1_u128, |count, of| count.checked_mul(of.size()?));
        count.filter(|&count| count <= self.most_listed || (self.each_matters[action] && count <= MOST_LISTED_IF_KEPT))
    }

    /// Everything that can happen next in a state, apart from inputs that none of its rules has.
    pub fn stimuli(&mut self, state: &State, conditions: &mut Conditions) -> Vec<Stimulus> {
        let (stepper, model) = (self.stepper, self.stepper.model);
        let mut stimuli = Vec::new();
        let rules = || stepper.active(state).map(|rule| &model.rules[rule]);
        let with_openers = self.tries_openers && model.has_dialogues();
        let openers = rules()
            .take_while(|_| with_openers)
            .flat_map(|rule| model.openers(rule).into_iter().map(move |it| (rule, Some(it))));
        let all = rules().map(|rule| (rule, rule.trigger())).chain(openers);
        for (rule, action) in all.unique_by(|(rule, action)| action.ok_or(model.part_of(rule.take[0]))) {
            match action.map(|action| (action, model.sources[action])) {
                None => stimuli.push(Stimulus::Internal(model.part_of(rule.take[0]))),
                Some((action, _)) if model.sources[action] != Source::Part && model.signatures[action].is_empty() => {
                    stimuli.push(Stimulus::Action(action, Vec::new()))
                }
                Some((action, Source::Tester | Source::Form(_))) => stimuli.extend(
                    self.of(state, action, conditions).iter().map(|values| Stimulus::Action(action, values.clone())),
                ),
                Some(_) => {}
            }
        }
        stimuli
    }

    fn of(&mut self, state: &State, action: ActionId, conditions: &mut Conditions) -> Rc<[Vec<Value>]> {
        let (model, types) = (self.stepper.model, &self.stepper.model.signatures[action]);
        if self.count(action).is_some() {
            let each = || {
                types
                    .iter()
                    .map(|of| (0..of.size().unwrap_or(1)).map(|number| of.nth(number)))
                    .multi_cartesian_product()
                    .collect()
            };
            return Rc::clone(self.known.entry((action, Vec::new(), Vec::new())).or_insert_with(each));
        }
        let rules =
            self.stepper.active(state).filter(|&rule| model.rules[rule].trigger() == Some(action)).collect_vec();
        let read =
            rules.iter().flat_map(|&rule| checked_terms(&model.rules[rule])).flat_map(Term::leaves).map(|leaf| {
                match leaf {
                    Leaf::InState(owner, _) => {
                        model.part_for(owner).map(|part| Value::Int(state.tokens[part].index() as i128))
                    }
                    _ => variable(model, leaf).and_then(|variable| state.values[variable.index()].clone()),
                }
            });
        let situation = (action, rules.clone(), read.collect());
        if !self.known.contains_key(&situation) {
            let found = self.solve(state, action, &rules, conditions);
            self.known.insert(situation.clone(), found.into());
        }
        Rc::clone(&self.known[&situation])
    }

    fn solve(
        &mut self,
        state: &State,
        action: ActionId,
        rules: &[RuleId],
        conditions: &mut Conditions,
    ) -> Vec<Vec<Value>> {
        let (stepper, model) = (self.stepper, self.stepper.model);
        let (types, questions) = (&model.signatures[action], self.questions_about(rules));
        let count = if let DataChoice::Count(count) = self.data { count.max(2) } else { 2 };
        let plain = (1..=u128::from(count)).map(|number| types.iter().map(|of| of.nth(number)).collect_vec());
        let mut lists = plain.unique().collect_vec();
        let (answers, is_every_product) = Forks::all(conditions, None, |forks| {
            let mut problem = Problem::default();
            let unknowns = types.iter().map(|of| (problem.unknown(of), of)).collect_vec();
            let mut is_answered = |question: &Term| -> Result<bool, TooHard> {
                let answers =
                    |list: &Vec<Value>| stepper.evaluate(question, state, list, forks).is_ok_and(|it| it.is_true());
                if lists.iter().any(answers) {
                    return Ok(true);
                }
                let goal = problem.reading(question, &mut |problem, leaf| match leaf {
                    Leaf::Parameter(index) => unknowns[index].0,
                    _ => problem.constant(&stepper.read(leaf, state, &[], forks).unwrap_or(Value::Int(0))),
                });
                Ok(problem.example(goal, &unknowns)?.map(|list| lists.push(list)).is_some())
            };
            let is_open = |choices: &&Vec<Term>| {
                choices.iter().map(&mut is_answered).find(|it| !matches!(it, Ok(false))).is_some_and(|it| it.is_err())
            };
            questions.iter().filter(is_open).count()
        });
        self.questions += answers.len() * questions.len();
        self.is_exact &= is_every_product && answers.iter().all(|&(open, _)| open == 0);
        let fills = if let DataChoice::Count(count @ 2..) = self.data { count } else { 0 };
        let refilled = itertools::iproduct!(&lists, 1..=u128::from(fills))
            .map(|(list, fill)| types.iter().zip(list).map(|(of, value)| of.refilled(value, fill)).collect());
        lists.iter().cloned().chain(refilled).unique().collect()
    }

    /// Each question is a list of terms, of which the first that can be true counts.
    fn questions_about(&self, rules: &[RuleId]) -> Vec<Vec<Term>> {
        let model = self.stepper.model;
        let guards = rules.iter().map(|&rule| entry_guard(model, &model.rules[rule])).collect_vec();
        let mut questions = guards.iter().map(|guard| vec![guard.clone()]).collect_vec();
        questions.push(vec![Term::Any(guards.clone()).negated()]);
        questions.extend(guards.iter().array_combinations().map(|[a, b]| vec![Term::All(vec![a.clone(), b.clone()])]));
        for (rule, guard) in rules.iter().map(|&rule| &model.rules[rule]).zip(&guards) {
            questions
                .extend(mishaps(model, rule).into_iter().map(|mishap| vec![Term::All(vec![guard.clone(), mishap])]));
            questions.extend(guard.divides_by_zero().map(|mishap| vec![mishap]));
            for selections in rule.dialogue().iter().flat_map(|dialogue| dialogue.ways()) {
                let is_made = |it: &Selection| {
                    Term::compare(
                        Comparison::Equal,
                        Term::Leaf(Leaf::Parameter(it.parameter)),
                        Term::int(it.side as i128),
                    )
                };
                questions.push(vec![Term::All(selections.iter().map(is_made).chain([guard.clone()]).collect())]);
            }
            for probe in probes(rule).into_iter().filter(|probe| probe.sides.iter().any(Term::has_parameter)) {
                let targets = if self.data == DataChoice::Boundaries { probe.edges(rule.span) } else { Vec::new() };
                questions.extend(
                    targets
                        .into_iter()
                        .map(|edge| vec![Term::All(vec![probe.is_decisive.clone(), edge.clone()]), edge]),
                );
            }
            if let (DataChoice::Count(count @ 2..), Some(data)) = (self.data, &rule.data) {
                // Values that leave different remainders are different.
                let number = data
                    .parameters
                    .iter()
                    .position(|of| matches!(of, Type::Int { .. }))
                    .map(|index| Term::Leaf(Leaf::Parameter(index)));
                let modulus = 2 * i128::from(count) + 1;
                let leaves = |(number, rest): (Term, i128)| {
                    Term::compare(
                        Comparison::Equal,
                        Term::Compute(Arithmetic::Remainder, Box::new([number, Term::int(modulus)]), rule.span),
                        Term::int(rest),
                    )
                };
                questions.extend(
                    number
                        .into_iter()
                        .cartesian_product(0..modulus)
                        .map(|class| vec![Term::All(vec![guard.clone(), leaves(class)])]),
                );
            }
        }
        questions
    }
}

/// Whether a machine's graph cannot be whole, since no few arguments stand for all.
pub fn keeps_wide_values(model: &Model, exploration: &Exploration) -> bool {
    matches!(model.control, Control::Parts)
        && !model.is_plain()
        && !Arguments::new(&Stepper::new(model), exploration).is_exact
}

/// The inputs of a machine or an entity for which a few lists of arguments stand for all.
pub fn wide_inputs(model: &Model, exploration: &Exploration) -> Vec<ActionId> {
    let sampled =
        matches!(model.control, Control::Parts).then(|| Arguments::new(&Stepper::new(model), exploration).sampled);
    let rules = model.rules.values().filter(|rule| sampled.iter().flatten().any(|&it| Some(it) == rule.trigger()));
    let inputs = rules.flat_map(|rule| model.stimuli(rule)).filter(|&input| !model.signatures[input].is_empty());
    inputs.unique().collect()
}

/// The terms of a rule whose values decide whether it fires, or whether that goes wrong.
fn checked_terms(rule: &Rule) -> impl Iterator<Item = &Term> {
    rule.data.iter().flat_map(|data| {
        let assigned = data.effects.iter().filter_map(|effect| match effect {
            Effect::Assign { value, is_safe, .. } if !is_safe || value.divides_by_zero().is_some() => Some(value),
            _ => None,
        });
        let shown = data.shown().filter(|term| term.divides_by_zero().is_some());
        let shown = shown.chain(data.unsafe_fields().map(|(term, _)| term));
        data.when.iter().map(|(term, _)| term).chain(assigned).chain(shown)
    })
}

pub(super) fn variable(model: &Model, leaf: Leaf) -> Option<VariableId> {
    if let Leaf::Variable(owner, index) = leaf {
        Some(model.parts[model.part_for(owner)?].variable(index))
    } else {
        None
    }
}

fn kept_actions(model: &Model) -> SecondaryMap<ActionId, bool> {
    let is_delivered =
        |name| model.actions.iter().any(|(action, other)| other == name && model.sources[action] == Source::Part);
    let mut flows: Vec<(Option<VariableId>, &Term, &Rule)> = Vec::new();
    for (rule, data) in model.rules.values().filter_map(|rule| Some((rule, rule.data.as_ref()?))) {
        let part = &model.parts[model.part_of(rule.take[0])];
        let sent = rule
            .interaction
            .outputs
            .iter()
            .zip(&data.arguments)
            .filter(|(name, arguments)| !arguments.is_empty() && is_delivered(*name));
        flows.extend(sent.flat_map(|(_, arguments)| arguments).map(|argument| (None, &argument.term, rule)));
        let assigned = data.effects.iter().filter_map(|effect| {
            if let Effect::Assign { variable, value, .. } = effect { Some((*variable, value)) } else { None }
        });
        flows.extend(assigned.map(|(variable, value)| (Some(part.variable(variable)), value, rule)));
    }
    let invariants = model.parts.iter().flat_map(|part| &part.invariants).map(|invariant| &invariant.term);
    let read = model.rules.values().flat_map(checked_terms).chain(invariants).flat_map(Term::leaves);
    let (mut matter, mut is_kept) =
        (read.filter_map(|leaf| variable(model, leaf)).collect::<FxHashSet<_>>(), SecondaryMap::new());
    loop {
        let reached =
            flows.extract_if(.., |(target, ..)| target.is_none_or(|target| matter.contains(&target))).collect_vec();
        if reached.is_empty() {
            return is_kept;
        }
        for (_, term, rule) in reached {
            matter.extend(term.leaves().filter_map(|leaf| variable(model, leaf)));
            rule.trigger().filter(|_| term.has_parameter()).into_iter().for_each(|action| is_kept[action] = true);
        }
    }
}
